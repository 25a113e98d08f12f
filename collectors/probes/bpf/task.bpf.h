// The kernel's tasks, for the probes that follow the scheduler.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"
#include "collectors/bpf/task_state.bpf.h"
#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct vm_struct {
    unsigned int nr_pages;
};

struct hlist_node {
    struct hlist_node *next;
};

struct task_struct {
    void *stack;
    struct vm_struct *stack_vm_area; // only with CONFIG_VMAP_STACK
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

struct pt_regs___whole {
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

// The pt_regs with which a task entered the kernel. They end its kernel stack.
static __always_inline const void *entry_registers_of(const struct task_struct *task)
{
    enum { USUAL_STACK_BYTES = 16 << 10 };
    if (surroundings.has_task_helpers) {
        return (const void *)bpf_task_pt_regs((struct task_struct *)task);
    }
    const __u64 bytes = bpf_core_field_exists(task->stack_vm_area)
                            ? BPF_CORE_READ(task, stack_vm_area, nr_pages) * surroundings.page_bytes
                            : USUAL_STACK_BYTES;
    return BPF_CORE_READ(task, stack) + bytes - bpf_core_type_size(struct pt_regs___whole);
}

// The array must be zeroed: a name may be followed by the rest of an earlier one.
static __always_inline void read_name(char name[16], const struct task_struct *task)
{
    bpf_core_read_str(name, sizeof task->comm, &task->comm);
}
