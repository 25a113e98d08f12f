// Sets of one table's columns.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Over three times what the widest table has. Each 64 cost every row a word.
enum { MAX_COLUMNS = 192 };

typedef uint8_t ColumnId;

typedef struct ColumnSet {
    uint64_t words[MAX_COLUMNS / 64];
} ColumnSet;

// Takes the lowest column out of a set. False once it is empty.
static inline bool column_set_take(ColumnSet *rest, ColumnId *column)
{
    // Unrolled, so that the set can live in registers.
#pragma GCC unroll 4
    for (size_t word = 0; word < MAX_COLUMNS / 64; word++) {
        if (rest->words[word] != 0) {
            *column = (ColumnId)(word * 64 + (size_t)__builtin_ctzll(rest->words[word]));
            rest->words[word] &= rest->words[word] - 1;
            return true;
        }
    }
    return false;
}
