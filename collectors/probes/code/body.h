// The instructions of one function and of its split-off parts. Only with elfutils.
//
// They are found by following the flow from the entry. Code that only a jump table or an exception
// leads to is then read from the gaps. Whatever casts doubt on where an instruction starts, or on
// whether it is one, fails the whole function: a breakpoint in data would change the program.
#pragma once

#include "collectors/probes/code/code.h"

typedef enum StepKind {
    STEP_RETURN,
    STEP_CALL,
    STEP_TAIL_CALL,   // a jump to the entry of a function in this file, which may be this one
    STEP_UNKNOWN_JUMP // a jump that may leave the function for anywhere
} StepKind;

typedef struct CodeStep {
    StepKind kind;
    Instruction instruction;
    bool is_in_part; // which other functions may share
} CodeStep;

typedef ARRAY_OF(CodeStep) Steps;

// Appends the calls and the ways out. After a failure the error completes "it cannot be read: ".
bool body_read(const Code *code, uint64_t entry, Steps *steps, Error *error);
