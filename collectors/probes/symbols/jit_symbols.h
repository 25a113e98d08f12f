// The functions that a JIT compiler lists in /tmp/perf-PID.map, followed as the file grows.
#pragma once

#include "collectors/probes/symbols/function.h"

#include <sys/types.h>

typedef struct JitSymbols JitSymbols;

JitSymbols *jit_symbols_new(pid_t pid);
// Takes NULL.
void jit_symbols_free(JitSymbols *jit);

// NULL when the file does not list the address, or there is no file.
const Function *jit_symbols_find(JitSymbols *jit, FunctionSet *set, uint64_t address);
