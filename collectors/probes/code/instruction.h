// What has to be known of a machine instruction in order to put breakpoints around it.
#pragma once

#include "base/span.h"

typedef enum InstructionSet { X86_64, X86_32, ARM_64 } InstructionSet;

typedef enum ControlFlow {
    FLOW_ONWARD,
    FLOW_CALL,
    FLOW_BRANCH, // onward, or to its target
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
} ControlFlow;

typedef struct Instruction {
    uint64_t address;
    uint8_t bytes;
    ControlFlow flow;
    uint64_t target;    // 0 where a register or memory holds it
    uint64_t reference; // memory that it addresses by its own position; 0 for none
    bool only_points;   // it takes that address, and reads nothing there

    bool takes_breakpoint; // the kernel runs it faithfully under a uprobe
    bool can_be_passed;    // a breakpoint on the next one finds the same frame
    bool is_padding;
    bool has_lock_prefix; // which code may jump over
    bool sums_registers;  // as the last step before a jump by a table of offsets does
    bool is_switch;       // a jump that is marked as one within its function
} Instruction;

enum { LONGEST_INSTRUCTION_BYTES = 15 };

// The instruction at the start of `code`. False if there is none, or none that a program would run.
bool instruction_decode_arm(Span code, uint64_t address, Instruction *instruction);
bool instruction_decode_x86(Span code, uint64_t address, InstructionSet set,
                            Instruction *instruction);

static inline uint64_t instruction_end(const Instruction *instruction)
{
    return instruction->address + instruction->bytes;
}
