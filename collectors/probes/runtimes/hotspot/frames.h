// Steps from a frame of generated code to its caller.
//
// HotSpot describes its frames only at calls, while a sample can come at any instruction. So each
// kind of code has a few places where its caller may be, and one counts only if it holds an address
// that can be returned to.
#pragma once

#include "collectors/probes/runtimes/hotspot/cache.h"

// As Runtime.step, for a pc in the JVM's generated code. It also tells what that code is.
UnwindStep java_step(JavaCache *cache, const RuntimeHost *host, Unwinding *unwinding, Stack *stack,
                     JavaPlace *place);
