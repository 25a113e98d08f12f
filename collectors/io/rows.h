// Turns what the kernel has counted in one interval into rows of the io table.
#pragma once

#include "collectors/bpf/tracing.h"
#include "collectors/io/file_names.h"

typedef struct IoEntry {
    OwnerProcess owner;
    IoDevice device;
    uint64_t file;
    IoDevice opened_device; // for raw I/O
    bool is_passed_on;
    IoAmounts amounts;
} IoEntry;

typedef ARRAY_OF(IoEntry) IoEntries;

static inline bool is_raw_device(uint64_t file)
{
    return file >= IO_FIRST_RAW_DEVICE && file < IO_FIRST_FILE_ID;
}

// Only the heaviest files get rows of their own. It sorts the entries.
void io_rows_add(Tracing *tracing, IoEntries *entries, FileNames *names,
                 const Collection *collection);
