// Recognises the runtimes in each process, and passes its frames to them.
#pragma once

#include "collectors/probes/runtimes/runtime.h"

// As Runtime.step and Runtime.weave, for whichever runtimes the process has.
UnwindStep runtimes_step(Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding, Stack *stack);
void runtimes_weave(Symbolizer *symbolizer, pid_t pid, NativeFrames *native, Stack *stack);

// Whether the process has a runtime that names the code which it generates.
bool runtimes_can_step(Symbolizer *symbolizer, pid_t pid);
// Whether the process has an interpreter whose frames can be found.
bool runtimes_have_view(Symbolizer *symbolizer, pid_t pid);
// How they are found, once for each program that the process runs. Otherwise NULL.
const struct InterpreterView *runtimes_new_view(Symbolizer *symbolizer, pid_t pid);
