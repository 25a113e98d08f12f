// The numbers by which BPF programs tell of interrupts.
#pragma once

// The interrupts of x86 that have no handler, and so no name, in the kernel.
typedef enum Vector {
    VECTOR_TIMER,
    VECTOR_RESCHEDULE,
    VECTOR_CALL,
    VECTOR_WORK,
} Vector;

enum { SOFTIRQ_NET_RX = 3 };
