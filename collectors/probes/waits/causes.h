// What a blocked thread waits for, judged by its stack.
#pragma once

#include "collectors/probes/stacks/stack.h"
#include "collectors/probes/waits/layout.h"
#include "tables/probes/wait.h"

typedef struct Cause {
    WaitClass class;
    const char *reason; // lives as long as the stack's functions
} Cause;

// These two reasons are compared by address.
extern const char reason_mutex[];
extern const char reason_poll[];

// `stack` has the kernel's frames and then the user's.
Cause cause_of(const Stack *stack, const StackSample *stack_sample);

// Whether a kernel function is only the scheduler's way off the CPU, or the probe's own.
bool is_scheduler_frame(const Function *function);
