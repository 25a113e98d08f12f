// Recognises the runtimes in each process, and passes its frames to them.
#pragma once

#include "collectors/probes/runtimes/runtime.h"

// As Runtime.step and Runtime.weave, for whichever runtimes the process has.
UnwindStep runtimes_step(Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding, Stack *stack);
void runtimes_weave(Symbolizer *symbolizer, pid_t pid, NativeFrames *native, Stack *stack);
