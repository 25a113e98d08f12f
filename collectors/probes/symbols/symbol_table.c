#include "collectors/probes/symbols/symbol_table.h"

#include "base/search.h"

#include <stdlib.h>

// Whole tables hold some tens of megabytes of names, but a damaged one can repeat a long name.
enum { MAX_NAMES_BYTES = 512 << 20 };

void symbol_table_free(SymbolTable *table)
{
    free(table->symbols.items);
    buffer_free(&table->names);
}

void symbol_table_add(SymbolTable *table, uint64_t start, uint64_t bytes, Span name)
{
    if (bytes > UINT32_MAX || table->names.length + name.length > MAX_NAMES_BYTES) {
        return;
    }
    ARRAY_PUSH(&table->symbols, (Symbol){start, (uint32_t)bytes, (uint32_t)table->names.length});
    buffer_append(&table->names, name.bytes, name.length);
    buffer_append_byte(&table->names, '\0');
}

const char *symbol_name(const SymbolTable *table, const Symbol *symbol)
{
    return table->names.bytes + symbol->name;
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const Symbol *)left)->start, ((const Symbol *)right)->start);
}

// Lower is better: "malloc" before "__libc_malloc", and any name before none.
static size_t obscurity(const SymbolTable *table, const Symbol *symbol)
{
    const char *name = symbol_name(table, symbol);
    if (name[0] == '\0') {
        return SIZE_MAX;
    }
    const bool is_old_version = strchr(name, '@') != NULL && strstr(name, "@@") == NULL;
    return ((size_t)is_old_version << 24) + (strspn(name, "_") << 16) + strcspn(name, "@");
}

// Nearly every function is also listed without a name, and those cost no look at the other's.
static bool is_plainer(const SymbolTable *table, const Symbol *symbol, const Symbol *other)
{
    return symbol_name(table, symbol)[0] != '\0' &&
           obscurity(table, symbol) < obscurity(table, other);
}

static bool is_sorted(const SymbolTable *table)
{
    for (size_t index = 1; index < table->symbols.count; index++) {
        if (table->symbols.items[index - 1].start > table->symbols.items[index].start) {
            return false;
        }
    }
    return true;
}

void symbol_table_sort(SymbolTable *table)
{
    if (!is_sorted(table)) {
        ARRAY_SORT(&table->symbols, compare_starts);
    }
    Symbol *symbols = table->symbols.items;
    size_t kept = 0;
    for (size_t index = 0; index < table->symbols.count; index++) {
        const Symbol *next = &symbols[index];
        Symbol *last = kept > 0 ? &symbols[kept - 1] : NULL;
        if (last == NULL || next->start - last->start >= (last->bytes > 0 ? last->bytes : 1)) {
            symbols[kept++] = *next;
        } else if (next->start == last->start) {
            last->name = is_plainer(table, next, last) ? next->name : last->name;
            last->bytes = next->bytes > last->bytes ? next->bytes : last->bytes;
        }
    }
    table->symbols.count = kept;
}

static bool starts_by(const void *symbol, const void *address)
{
    return ((const Symbol *)symbol)->start <= *(const uint64_t *)address;
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    const size_t started = count_before(table->symbols.items, table->symbols.count, sizeof(Symbol),
                                        &address, starts_by);
    if (started == 0) {
        return NULL;
    }
    const Symbol *symbol = &table->symbols.items[started - 1];
    return symbol->bytes == 0 || address - symbol->start < symbol->bytes ? symbol : NULL;
}
