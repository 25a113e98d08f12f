// The file gives no sizes, so a function reaches to the next symbol. Without the privilege every
// address reads as 0.
#include "collectors/probes/symbols/kernel_symbols.h"

#include <stdio.h>

// An address further than this from any symbol is in code that the file does not list.
enum { MAX_FUNCTION_BYTES = 256 << 10 };

void kernel_symbols_free(KernelSymbols *kernel)
{
    kernel_lookup_close(kernel->lookup);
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

// What the file hides from this user is not asked for in another way.
static bool shows_addresses(void)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    uint64_t address = 0;
    for (char line[1024]; file != NULL && fgets(line, sizeof line, file) != NULL;) {
        Span rest = span_of(line);
        if (span_take_hex(&rest, &address) && span_starts_with(rest, " T ")) {
            break;
        }
    }
    if (file != NULL) {
        fclose(file);
    }
    return address != 0;
}

bool kernel_symbols_prepare(KernelSymbols *kernel)
{
    if (!kernel->is_read) {
        const bool is_shown = shows_addresses();
        kernel->lookup = is_shown ? kernel_lookup_open() : NULL;
        kernel->is_read = !is_shown || kernel->lookup != NULL;
    }
    return kernel->lookup != NULL || kernel_symbols_read(kernel);
}

static const char *name_at(const KernelSymbols *kernel, uint64_t address)
{
    if (kernel->lookup != NULL) {
        return kernel_lookup_name(kernel->lookup, address);
    }
    const Symbol *symbol = symbol_table_find(&kernel->table, address);
    const bool is_inside = symbol != NULL && address - symbol->start <= MAX_FUNCTION_BYTES;
    return is_inside ? symbol_name(&kernel->table, symbol) : NULL;
}

static const Function *name_address(KernelSymbols *kernel, FunctionSet *set, uint64_t address)
{
    const char *name = name_at(kernel, address);
    if (name == NULL) {
        return function_named(set, FRAME_OF_KERNEL, "[kernel]", span_of("[unknown]"));
    }
    const size_t length = strcspn(name, "\t ");
    const char *module = name[length] != '\0' ? name + length + 1 : "[kernel]";
    return function_named(set, FRAME_OF_KERNEL, module, (Span){name, length});
}

const Function *kernel_symbols_find(KernelSymbols *kernel, FunctionSet *set, uint64_t address)
{
    const Function *function = key_map_get(&kernel->functions, (Key){address});
    if (function == NULL) {
        kernel_symbols_prepare(kernel);
        function = name_address(kernel, set, address);
        key_map_put(&kernel->functions, (Key){address}, (void *)function);
    }
    return function;
}
