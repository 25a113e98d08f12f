// The kernel's tasks, for the probes that follow the scheduler.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"
#include "collectors/bpf/registers.bpf.h"
#include "collectors/bpf/task_state.bpf.h"
#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hlist_node {
    struct hlist_node *next;
};

struct task_struct {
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

enum { FLAG_KERNEL_THREAD = 0x200000 };

COUNT_ARGUMENTS(sched_switch);

// At sched_switch. Where that does not pass it, a waker may have changed it to that of waking.
static __always_inline __u32 state_at_switch(const void *arguments,
                                             const struct task_struct *previous)
{
    return sched_switch_arguments > 3 ? (__u32)ARGUMENT_AT(arguments, 3) : state_of(previous);
}

// The array must be zeroed: a name may be followed by the rest of an earlier one.
static __always_inline void read_name(char name[16], const struct task_struct *task)
{
    bpf_core_read_str(name, sizeof task->comm, &task->comm);
}
