#include "base/pid_namespace.h"

#include <sys/stat.h>

static const ino_t initial_pid_namespace = 0xeffffffc;

uint32_t own_pid_namespace(void)
{
    struct stat status;
    const bool is_nested =
        stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != initial_pid_namespace;
    return is_nested ? (uint32_t)status.st_ino : 0;
}
