// One look at a part of one process. Any of its reads can hang, so it runs on a worker.
#pragma once

#include "collectors/reading/kernel_files.h"
#include "tables/inspection.h"

typedef struct InspectionRead {
    KernelFiles *files;
    int32_t pid;
    int32_t living_id;    // see living_id_of
    int32_t tid;          // that id, in place of a main thread that has exited
    Row *detail;          // the cells that this part knows
    ARRAY_OF(Row *) rows; // of the other tables
} InspectionRead;

// The parts. One that hangs does not hold up the others.
void look_at_state(InspectionRead *look);
void look_at_mappings(InspectionRead *look);
void look_at_descriptors(InspectionRead *look);

// After look_at_descriptors has counted them.
void look_at_limits(InspectionRead *look);
// Gives the descriptor rows in `by_inode` their protocol and addresses, and takes them out of it.
void describe_sockets(const InspectionRead *look, KeyMap *by_inode);

Row *look_add_row(InspectionRead *look, const TableType *table, uint64_t number);
// Puts errno, in words, into a column of the detail.
void look_note_problem(InspectionRead *look, ColumnId column);
