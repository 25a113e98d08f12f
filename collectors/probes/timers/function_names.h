// The names and roles of timers' functions, for a kernel whose BPF programs cannot name them.
#pragma once

#include "base/error.h"
#include "collectors/probes/symbols/kernel_symbols.h"

// Reads the symbols, and enters the functions that have roles in the map `callbacks`.
bool function_roles_enter(KernelSymbols *kernel, int callbacks, Error *error);
// As the kernel would print it: "name" or "name [module]".
void function_name_write(const KernelSymbols *kernel, uint64_t address, char *name, size_t room);
