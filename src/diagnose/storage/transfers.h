// Paging as disk traffic. The kernel does not say which device it goes to.
#pragma once

#include "model/sample.h"

typedef struct Transfers {
    double read_bytes_per_s;
    double written_bytes_per_s;
} Transfers;

static inline double transfers_bytes_per_s(Transfers transfers)
{
    return transfers.read_bytes_per_s + transfers.written_bytes_per_s;
}

// Both leave out what stays in RAM, in zram or zswap.
Transfers stored_swapping(const Sample *sample);
Transfers stored_refaults(const Sample *sample, double refault_bytes_per_s);
