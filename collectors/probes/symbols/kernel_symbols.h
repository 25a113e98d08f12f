// The kernel's functions, from /proc/kallsyms.
#pragma once

#include "collectors/probes/symbols/function.h"
#include "collectors/probes/symbols/kernel_lookup.h"
#include "collectors/probes/symbols/symbol_table.h"

// It starts zeroed.
typedef struct KernelSymbols {
    SymbolTable table;    // names are as the file has them: "symbol" or "symbol\t[module]"
    KeyMap functions;     // by address
    KernelLookup *lookup; // in place of the table
    bool is_read;
} KernelSymbols;

void kernel_symbols_free(KernelSymbols *kernel);

// Reads the file, once. False when it hides the addresses from this user.
bool kernel_symbols_read(KernelSymbols *kernel);
// The same, but where the kernel can name single addresses, only the file's beginning is read.
bool kernel_symbols_prepare(KernelSymbols *kernel);
const Function *kernel_symbols_find(KernelSymbols *kernel, FunctionSet *set, uint64_t address);
