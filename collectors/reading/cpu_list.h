// The kernel's lists of CPUs, such as "0-3,8". It writes lists of ports and of bits so too.
#pragma once

#include "base/span.h"

static inline bool cpu_list_take_range(Span *list, uint64_t *first, uint64_t *last)
{
    if (!span_take_unsigned(list, first)) {
        return false;
    }
    *last = *first;
    if (span_take_prefix(list, "-") && !span_take_unsigned(list, last)) {
        return false;
    }
    span_take_prefix(list, ",");
    return *first <= *last;
}

static inline uint64_t cpu_list_count(Span list)
{
    uint64_t count = 0;
    for (uint64_t first, last; cpu_list_take_range(&list, &first, &last);) {
        count += last - first + 1;
    }
    return count;
}
