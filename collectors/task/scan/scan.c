#include "collectors/task/scan/scan.h"

#include "base/clock.h"
#include "base/scheduling.h"

#include <sched.h>

int32_t next_task_id(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        Span name = span_of(entry->d_name);
        uint64_t id = 0;
        if (span_take_unsigned(&name, &id) && name.length == 0 && id > 0 && id <= INT32_MAX) {
            return (int32_t)id;
        }
    }
    return 0;
}

bool read_cpu_clock(int32_t pid, uint64_t *nanoseconds)
{
    // What clock_getcpuclockid computes, without the system call that it adds to check the pid.
    enum { SCHEDULER_CLOCK = 2 };
    const clockid_t clock = (clockid_t)(~(uint32_t)pid << 3 | SCHEDULER_CLOCK);
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) {
        return false;
    }
    *nanoseconds = (uint64_t)nanoseconds_from_timespec(time);
    return true;
}

bool has_same_priority(const Row *thread)
{
    Scheduling asked;
    if (!scheduling_get((int32_t)row_signed(thread, TASK_TID), &asked)) {
        return false;
    }
    enum { PRIORITY_OF_NICE_0 = 20 };
    if (asked.real_time_priority > 0) {
        return row_signed(thread, TASK_PRIORITY) == -1 - (int64_t)asked.real_time_priority;
    }
    return asked.policy != SCHED_DEADLINE && row_signed(thread, TASK_NICE) == asked.nice &&
           row_signed(thread, TASK_PRIORITY) == PRIORITY_OF_NICE_0 + asked.nice;
}

void scan_drop_unmeasured_delays(const Scan *scan, TaskFacts *facts)
{
    const uint64_t delay = facts_get(facts, TASK_BLOCK_DELAY) |
                           facts_get(facts, TASK_SWAPIN_DELAY) |
                           facts_get(facts, TASK_RECLAIM_DELAY);
    if (delay == 0 && facts->start_ticks < scan->delays_since_ticks) {
        facts->known &= ~DELAY_COLUMNS;
    }
}
