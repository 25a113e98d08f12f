// How HotSpot's generated code uses the processor. Registers go by their DWARF numbers.
//
// On x86-64 every instruction of a prologue and an epilogue is told apart. On arm64 a stack that is
// caught in a prologue is cut.
#pragma once

#include "collectors/probes/runtimes/hotspot/reader.h"

typedef enum JavaFrameState {
    JAVA_FRAME_WHOLE,
    JAVA_FRAME_ABSENT,        // the return address is on top of the stack, or in a register
    JAVA_FRAME_POINTER_SAVED, // only the caller's frame pointer lies below the return address
    JAVA_FRAME_EMPTY,         // it has its size, but the caller's frame pointer is not yet in it
    JAVA_FRAME_MAY_BE_GONE,   // the interpreter is returning from it
    JAVA_FRAME_UNKNOWN,
} JavaFrameState;

// Slots are bytes from an interpreted frame's pointer.
enum { SLOT_OF_CALLER_STACK = -8, SLOT_OF_METHOD = -24 };

#if defined __x86_64__
enum {
    SLOT_OF_BYTECODE = -64,
    REGISTER_PARKED_RETURN = 0, // while arguments are moved about
    REGISTER_METHOD = 3,        // at the interpreter's entry
    REGISTER_CALLER_STACK = 13, // at the same
    REGISTER_BYTECODE = 13,
    REGISTER_LEAVING_STACK = 3, // the caller's, as the interpreter returns
    REGISTER_LEAVING_RETURN = 13,
};
#elif defined __aarch64__
enum {
    SLOT_OF_BYTECODE = -72,
    REGISTER_PARKED_RETURN = 30,
    REGISTER_METHOD = 12,
    REGISTER_CALLER_STACK = 31,
    REGISTER_BYTECODE = 22,
    REGISTER_LEAVING_STACK = 31,
    REGISTER_LEAVING_RETURN = 32,
};
#else // No runtime is attached.
enum {
    SLOT_OF_BYTECODE,
    REGISTER_PARKED_RETURN = 0,
    REGISTER_METHOD = 0,
    REGISTER_CALLER_STACK = 0,
    REGISTER_BYTECODE = 0,
    REGISTER_LEAVING_STACK = 0,
    REGISTER_LEAVING_RETURN = 0,
};
#endif

// Of compiled code or a stub, which says that its frame is whole from `frame_complete` on.
JavaFrameState machine_frame_state(VmReader *reader, uint64_t pc, uint64_t frame_complete);
// Of one of the interpreter's method entries.
JavaFrameState machine_entry_state(VmReader *reader, VmRange entry, uint64_t pc);

// Whether a call returns to `pc`. `callee` is 0 where the instructions do not give it.
bool machine_follows_call(VmReader *reader, uint64_t pc, uint64_t *callee);
// Whether the instruction asks for a pending safepoint, as one in each loop does.
bool machine_is_poll(VmReader *reader, uint64_t pc);

// Moves `pc` past its instruction, and gives where that jumps to, or 0. False where it cannot be
// decoded.
bool machine_pass_instruction(VmReader *reader, uint64_t *pc, uint64_t *jump_target);
