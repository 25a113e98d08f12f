// Enough of the system call in which a thread sleeps to tell whether it is worth a closer look.
#pragma once

#include <stdint.h>

// It starts zeroed.
typedef struct CallGlimpse {
    bool is_known;
    int32_t number;
    uint32_t futex_operation; // these two mean nothing in other calls
    uint32_t futex_value;
} CallGlimpse;
