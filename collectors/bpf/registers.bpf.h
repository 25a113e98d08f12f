// The registers of a task's program.
#pragma once

#include "collectors/bpf/program.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct vm_struct___stack {
    unsigned int nr_pages;
};

struct task_struct___stack {
    void *stack;
    struct vm_struct___stack *stack_vm_area; // only with CONFIG_VMAP_STACK
};

struct pt_regs___whole {
    unsigned long sp;
};

#pragma clang attribute pop

// The pt_regs with which a task entered the kernel. They end its kernel stack.
static __always_inline const struct pt_regs___whole *entry_registers_of(const void *any_task)
{
    enum { USUAL_STACK_BYTES = 16 << 10 };
    if (surroundings.has_task_helpers) {
        return (const void *)bpf_task_pt_regs((void *)any_task);
    }
    const struct task_struct___stack *task = any_task;
    const __u64 bytes = bpf_core_field_exists(task->stack_vm_area)
                            ? BPF_CORE_READ(task, stack_vm_area, nr_pages) * surroundings.page_bytes
                            : USUAL_STACK_BYTES;
    return BPF_CORE_READ(task, stack) + bytes - bpf_core_type_size(struct pt_regs___whole);
}
