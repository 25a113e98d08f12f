// The kernel's tasks, for the probes that follow the scheduler. They need Linux 5.18.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"
#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct thread_info {
    __u32 cpu;
};

struct hlist_node {
    struct hlist_node *next;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned int __state;
    unsigned int flags;
    unsigned in_iowait : 1;
    int pid;
    int tgid;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct hlist_node pid_links[1];
    unsigned long nvcsw;
    __u64 start_time;
    __u64 self_exec_id;
    char comm[16];
};

#pragma clang attribute pop

enum {
    STATE_RUNNABLE = 0,
    STATE_UNINTERRUPTIBLE = 0x2,
    STATE_DEAD = 0x80,
    STATE_NO_LOAD = 0x400,
    FLAG_KERNEL_THREAD = 0x200000,
};

// The array must be zeroed: a name may be followed by the rest of an earlier one.
static __always_inline void read_name(char name[16], const struct task_struct *task)
{
    bpf_core_read_str(name, sizeof task->comm, &task->comm);
}
