// Named ranges of addresses. A table starts zeroed, is filled, is sorted once, and is then
// searched.
#pragma once

#include "base/buffer.h"

typedef struct Symbol {
    uint64_t start;
    uint32_t bytes; // 0 when unknown: it then reaches to the next symbol
    uint32_t name;  // an offset into the table's names
} Symbol;

typedef struct SymbolTable {
    ARRAY_OF(Symbol) symbols;
    Buffer names;
} SymbolTable;

void symbol_table_free(SymbolTable *table);

// The name may be empty, for a function that is only known to start there.
void symbol_table_add(SymbolTable *table, uint64_t start, uint64_t bytes, Span name);
// Of several symbols at one address, the one with the plainest name stays.
void symbol_table_sort(SymbolTable *table);

// NULL when no symbol covers the address.
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
const char *symbol_name(const SymbolTable *table, const Symbol *symbol);
