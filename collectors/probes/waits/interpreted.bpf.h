// Makes an interpreter's frames part of each stack. Include it before stacks.bpf.h.
#pragma once

#include "collectors/probes/runtimes/captures/capture.bpf.h"

#define STACKS_ARE_INTERPRETED

// 0 outside an interpreter, whose native frames say nothing of where its program is.
__noinline __u64 hash_interpreted(__u64 stack_pointer)
{
    const ProgramKey program = current_program();
    const FrameWalk *frames = walk_current(&program, stack_pointer, true);
    return frames != NULL ? mix(frames->hash, frames->capture.head.flags) : 0;
}

__noinline int send_interpreted(__u64 stack_pointer, __u64 now)
{
    const ProgramKey program = current_program();
    FrameWalk *frames = walk_current(&program, stack_pointer, false);
    return frames != NULL && send_capture(frames, now);
}
