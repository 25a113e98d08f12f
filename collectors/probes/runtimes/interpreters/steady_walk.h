// A thread that runs on while its frames are read can return and call again in the middle of the
// walk, which then joins one call's function to another's caller.
#pragma once

#include "collectors/probes/runtimes/interpreters/walk.h"

// Walks until two walks in a row agree, a few times at most. The last one stays in `walk`.
void walk_until_steady(int memory, FrameWalk *walk, void (*walk_once)(FrameWalk *walk));
