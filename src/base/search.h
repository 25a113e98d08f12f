// Binary search for a place, where bsearch finds only an equal item.
#pragma once

#include <stddef.h>

// How many of the sorted items come before `sought`. Inlined, it costs no call for each step.
[[gnu::always_inline]] static inline size_t
count_before(const void *items, size_t count, size_t item_bytes, const void *sought,
             bool (*is_before)(const void *item, const void *sought))
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (is_before((const char *)items + middle * item_bytes, sought)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
