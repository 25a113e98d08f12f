// How the loader tells a BPF program what to watch. Ids are those of usetop's pid namespace.
#pragma once

#include <linux/types.h>

enum {
    TARGET_MOST_PIDS = 4 << 20, // the kernel's own limit
    TARGET_PIDS_PER_PAGE = 4096,
};

typedef struct TargetSettings {
    __u32 pid; // 0 for the whole machine
    __u32 tid; // 0 for all threads and descendants
} TargetSettings;

// A byte for each pid, set for the target and its descendants. Such a map is never full, and a fork
// overwrites what an earlier owner of the pid left.
typedef struct TargetPage {
    __u8 is_followed[TARGET_PIDS_PER_PAGE];
} TargetPage;
