// A process as BPF programs know it. Ids are those of usetop's pid namespace.
#pragma once

#include <linux/types.h>

// The pid takes the low bits of a process's id, and its start in ticks the rest. One word is
// written at once, so programs that race to name an owner cannot make up a third.
enum { OWNER_PID_BITS = 22 };

typedef struct OwnerProcess {
    __u64 id; // 0 where the process is unknown, or outside the namespace
    __u32 parent;
    __u32 padding;
    char name[16];
} OwnerProcess;

// bpf_load() fills it in.
typedef struct Surroundings {
    __u32 pid_namespace; // its inode; 0 for the initial one
    __u32 nanoseconds_per_tick;
    __u32 page_bytes;
    __u32 has_task_helpers; // bpf_get_current_task_btf() and bpf_task_pt_regs(), in any program
} Surroundings;
