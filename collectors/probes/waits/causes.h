// What a blocked thread waits for, judged by its stack.
#pragma once

#include "collectors/probes/stacks/stack.h"
#include "collectors/probes/waits/layout.h"
#include "tables/probes/wait.h"
#include "tables/probes/why.h"

typedef struct Cause {
    WaitClass class;
    const char *reason; // lives as long as the stack's functions
    Activity activity;
} Cause;

// These reasons are compared by address.
extern const char reason_mutex[];
extern const char reason_monitor[];
extern const char reason_semaphore[];
extern const char reason_database_lock[];
extern const char reason_gil[];
extern const char reason_gvl[];
extern const char reason_poll[];

// What it means to sleep in this function of the kernel, or NULL.
const Cause *cause_in_kernel(const char *symbol);
// What a futex is for, by the user's frames. NULL if they do not tell.
const Cause *cause_of_futex_frames(const Function *const frames[], size_t count);

// `stack` has the kernel's frames and then the user's.
Cause cause_of(const Stack *stack, const StackSample *stack_sample);

// Whether a kernel function is only the scheduler's way off the CPU, or the probe's own.
bool is_scheduler_frame(const Function *function);
