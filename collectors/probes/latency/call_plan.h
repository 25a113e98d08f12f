// Where breakpoints see a function's calls begin and end. Only with elfutils.
//
// No return address is ever replaced, as a return probe would do: unwinders, garbage collectors and
// coroutines read and move them. calls.bpf.h says what each role does.
#pragma once

#include "collectors/probes/code/callers.h"
#include "collectors/probes/latency/places.h"

typedef struct Breakpoint {
    uint64_t address;
    unsigned roles;
} Breakpoint;

// For one file. It starts zeroed.
typedef struct CallPlan {
    ARRAY_OF(Breakpoint) breakpoints;
    bool has_departures; // so it needs the places to which the function returns
} CallPlan;

// Adds a function, and those that it ends in by tail calls. After a failure the error says why.
bool call_plan_add_function(CallPlan *plan, const Code *code, uint64_t entry, Error *error);
// Adds the place to which this call returns. False if it cannot take a breakpoint.
bool call_plan_add_caller(CallPlan *plan, const Code *code, const Instruction *call);

// The breakpoint as a place, with all but its file and its texts.
UprobePlace call_plan_place(const Code *code, const Breakpoint *breakpoint);
// Where the function's arguments are at its entry, written as a marker's are.
const char *call_plan_arguments(const Code *code);
