// The file gives no sizes, so a function reaches to the next symbol. Without the privilege every
// address reads as 0.
#include "collectors/probes/symbols/kernel_symbols.h"

#include <stdio.h>
#include <stdlib.h>

// An address further than this from any symbol is in code that the file does not list.
enum { MAX_FUNCTION_BYTES = 256 << 10 };

void kernel_symbols_free(KernelSymbols *kernel)
{
    symbol_table_free(&kernel->table);
    key_map_free(&kernel->functions, NULL);
}

static void read_line(SymbolTable *table, Span line)
{
    uint64_t address = 0;
    Span type;
    if (!span_take_hex(&line, &address) || address == 0 || !span_take_word(&line, &type) ||
        strchr("tTwW", type.bytes[0]) == NULL) {
        return;
    }
    line = span_trim(line);
    // Half of the symbols mark the padding before a function, where nothing runs.
    if (!span_starts_with(line, "__pfx_")) {
        symbol_table_add(table, address, 0, line);
    }
}

bool kernel_symbols_read(KernelSymbols *kernel)
{
    FILE *file = kernel->is_read ? NULL : fopen("/proc/kallsyms", "re");
    kernel->is_read = true;
    if (file != NULL) {
        char block[1 << 16];
        setvbuf(file, block, _IOFBF, sizeof block);
        for (char line[1024]; fgets_unlocked(line, sizeof line, file) != NULL;) {
            read_line(&kernel->table, span_of(line));
        }
        fclose(file);
        symbol_table_sort(&kernel->table);
    }
    return kernel->table.symbols.count > 0;
}

static const Function *name_address(KernelSymbols *kernel, FunctionSet *set, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(&kernel->table, address);
    if (symbol == NULL || address - symbol->start > MAX_FUNCTION_BYTES) {
        return function_named(set, FRAME_OF_KERNEL, "[kernel]", span_of("[unknown]"));
    }
    const char *name = symbol_name(&kernel->table, symbol);
    const size_t length = strcspn(name, "\t");
    const char *module = name[length] == '\t' ? name + length + 1 : "[kernel]";
    return function_named(set, FRAME_OF_KERNEL, module, (Span){name, length});
}

const Function *kernel_symbols_find(KernelSymbols *kernel, FunctionSet *set, uint64_t address)
{
    const Function *function = key_map_get(&kernel->functions, (Key){address});
    if (function == NULL) {
        kernel_symbols_read(kernel);
        function = name_address(kernel, set, address);
        key_map_put(&kernel->functions, (Key){address}, (void *)function);
    }
    return function;
}
