// Turns what the kernel has counted in one interval into rows of the io table.
#pragma once

#include "collectors/bpf/tracing.h"
#include "collectors/io/file_names.h"

typedef struct IoEntry {
    OwnerProcess owner;
    IoDevice device;
    uint64_t file;
    bool is_passed_on;
    IoAmounts amounts;
} IoEntry;

typedef ARRAY_OF(IoEntry) IoEntries;

// Only the heaviest files get rows of their own. It sorts the entries.
void io_rows_add(Tracing *tracing, IoEntries *entries, FileNames *names, KernelFiles *files);
