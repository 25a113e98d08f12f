// The user's stack of a thread that sleeps, and the one frame of a stack that tells most.
#pragma once

#include "collectors/probes/stacks/stack.h"
#include "collectors/waiting/wait.h"

// Only the stack pointer and the pc are known, so a stack may end early. False if none is.
bool sleeper_stack_read(WaitReader *reader, Symbolizer *symbolizer, const ThreadState *thread,
                        Stack *stack);
// The program's own frame in a runtime, or else the innermost function with a name that is not just
// a way to wait. NULL for an empty stack.
const Function *telling_frame(const Stack *stack);
