// A task's state and CPU, which have moved between kernels. The task must come with its type.
#pragma once

#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct thread_info___state {
    __u32 cpu;
};

struct task_struct___state {
    struct thread_info___state thread_info;
    volatile unsigned int __state;
};

// Before Linux 5.14 and 5.16.
struct task_struct___old_state {
    volatile long state;
    unsigned int cpu;
};

#pragma clang attribute pop

enum {
    STATE_RUNNABLE = 0,
    STATE_UNINTERRUPTIBLE = 0x2,
    STATE_DEAD = 0x80,
    STATE_NO_LOAD = 0x400,
};

static __always_inline __u32 state_of(const void *task)
{
    const struct task_struct___state *known = task;
    if (bpf_core_field_exists(known->__state)) {
        return known->__state;
    }
    return (__u32)((const struct task_struct___old_state *)task)->state;
}

static __always_inline __u32 cpu_of(const void *task)
{
    const struct task_struct___old_state *old = task;
    return bpf_core_field_exists(old->cpu)
               ? old->cpu
               : ((const struct task_struct___state *)task)->thread_info.cpu;
}
