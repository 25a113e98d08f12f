// From addresses and registers to a stack of functions. All leave room for the task's name.
#pragma once

#include "collectors/probes/symbols/symbolizer.h"

// Add addresses as the kernel and BPF list them: innermost first, up to `count` or the first 0.
void stack_add_kernel(Stack *stack, Symbolizer *symbolizer, const uint64_t addresses[],
                      size_t count);
void stack_add_user(Stack *stack, Symbolizer *symbolizer, pid_t pid, const uint64_t addresses[],
                    size_t count);

// The innermost function at an instruction, also in a runtime's generated code. Never NULL.
const Function *stack_function_at(Symbolizer *symbolizer, pid_t pid, uint64_t address);

// Is told of each frame's instruction, also of a last one that lies in no code, but not of those
// that a runtime steps over.
typedef struct FrameVisitor {
    void (*see)(void *context, uint64_t pc, const CodeSite *site);
    void *context;
} FrameVisitor;

// What stands in for the outer frames of a stack that has lost them.
const Function *stack_cut_label(Symbolizer *symbolizer);

// Adds a thread's user frames by unwinding, which needs no frame pointers. Where it cannot reach
// the outermost frame, it adds the cut label and returns false. `visitor` may be NULL.
bool stack_unwind(Stack *stack, Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding,
                  const FrameVisitor *visitor);

// The innermost frame of a runtime that is not of its standard library, or else the innermost that
// is. NULL where all are native.
const Function *stack_program_frame(const Function *const frames[], size_t count);

// How unwinding leaves a frame at this site. False where that has no plain form.
bool stack_plain_rule(const CodeSite *site, PlainRule *plain);
