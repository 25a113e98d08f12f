// HotSpot's interpreter, which it generates at its start as a queue of pieces called codelets.
#pragma once

#include "collectors/probes/runtimes/hotspot/machine.h"

// Fills in the interpreter's ranges. False until all of it is there.
bool interpreter_describe(VmReader *reader, VmDescription *description);

// Of the frame of the method that the interpreter runs at this instruction.
JavaFrameState interpreter_frame_state(VmReader *reader, uint64_t pc);
