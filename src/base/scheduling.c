#include "base/scheduling.h"

#include <sys/syscall.h>
#include <unistd.h>

bool scheduling_get(int32_t tid, Scheduling *scheduling)
{
    *scheduling = (Scheduling){};
    return syscall(SYS_sched_getattr, tid, scheduling, sizeof *scheduling, 0) == 0;
}

bool scheduling_set(const Scheduling *scheduling)
{
    return syscall(SYS_sched_setattr, 0, scheduling, 0) == 0;
}
