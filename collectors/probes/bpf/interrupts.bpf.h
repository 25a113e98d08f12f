// Tells a program when interrupts and softirqs take a CPU and give it back.
#pragma once

#include "collectors/probes/bpf/interrupt_layout.h"
#include "collectors/probes/bpf/probe.bpf.h"

struct irqaction {
    const char *name;
} __attribute__((preserve_access_index));

// The program defines these. An interrupt without a name is a Vector.
static __always_inline int change_irq(bool is_entry, __u32 number, const char *name);
static __always_inline int change_softirq(bool is_entry, __u32 number);

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(enter_irq, __u32 number, const struct irqaction *action)
{
    return change_irq(true, number, BPF_CORE_READ(action, name));
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(leave_irq)
{
    return change_irq(false, 0, NULL);
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(enter_softirq, __u32 number)
{
    return change_softirq(true, number);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(leave_softirq)
{
    return change_softirq(false, 0);
}

#ifdef __TARGET_ARCH_x86

#define FOLLOW_VECTOR(name, vector)            \
    SEC("tp_btf/" #name "_entry")              \
    int BPF_PROG(enter_##name)                 \
    {                                          \
        return change_irq(true, vector, NULL); \
    }                                          \
    SEC("tp_btf/" #name "_exit")               \
    int BPF_PROG(leave_##name)                 \
    {                                          \
        return change_irq(false, 0, NULL);     \
    }

FOLLOW_VECTOR(local_timer, VECTOR_TIMER)
FOLLOW_VECTOR(reschedule, VECTOR_RESCHEDULE)
FOLLOW_VECTOR(call_function, VECTOR_CALL)
FOLLOW_VECTOR(call_function_single, VECTOR_CALL)

#endif
