// One stack as functions, built from the innermost frame outwards.
#pragma once

#include "collectors/probes/symbols/symbolizer.h"

enum { MAX_STACK_FRAMES = 512 };

typedef struct Stack {
    const Function *frames[MAX_STACK_FRAMES];
    size_t count;
} Stack;

// Adds the next outer frame. The last should be the task's name (FRAME_OF_TASK), for which the
// functions below always leave room.
void stack_add(Stack *stack, const Function *function);

// Add addresses as the kernel and BPF list them: innermost first, up to `count` or the first 0.
void stack_add_kernel(Stack *stack, Symbolizer *symbolizer, const uint64_t addresses[],
                      size_t count);
void stack_add_user(Stack *stack, Symbolizer *symbolizer, pid_t pid, const uint64_t addresses[],
                    size_t count);

// Is told of each frame's instruction, also of a last one that lies in no code.
typedef struct FrameVisitor {
    void (*see)(void *context, uint64_t pc, const CodeSite *site);
    void *context;
} FrameVisitor;

// What stands in for the outer frames of a stack that has lost them.
const Function *stack_cut_label(Symbolizer *symbolizer);

// Adds a thread's user frames by unwinding, which needs no frame pointers. Where it cannot reach
// the outermost frame, it adds the cut label and returns false. `witness` may be NULL.
bool stack_unwind(Stack *stack, Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding,
                  const FrameVisitor *visitor);

// How unwinding leaves a frame at this site. False where that has no plain form.
bool stack_plain_rule(const CodeSite *site, PlainRule *plain);
