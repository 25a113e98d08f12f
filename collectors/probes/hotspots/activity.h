// What the kernel was doing, from the names of the functions on its stack.
#pragma once

#include "collectors/probes/stacks/stack.h"
#include "tables/probes/hotspot.h"

typedef struct Spot {
    CpuActivity activity;
    const char *system_call;  // NULL outside one, and in the code that all of them share
    const Function *function; // NULL where it has no name
} Spot;

// The texts live as long as the stack's functions.
Spot kernel_spot(const Stack *stack);
