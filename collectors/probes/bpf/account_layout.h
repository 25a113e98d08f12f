// The scheduler's own account of a task.
#pragma once

#include <linux/types.h>

// As in /proc/PID/schedstat.
typedef struct Account {
    __u64 running_nanoseconds;
    __u64 waiting_nanoseconds;
    __u64 turns;
} Account;
