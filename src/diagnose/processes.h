// What a task is, and how it is related to others.
#pragma once

#include "model/sample.h"

// 0 where it is unknown.
int64_t parent_pid(const Reading *process);

// These return NULL where there is none.
const Reading *process_with_pid(const Sample *sample, double pid);
const Reading *parent_of(const Reading *process);
// The nearest ancestor that has not ended.
const Reading *lasting_ancestor(const Reading *process);
const Reading *process_of(const Reading *task);
// The same for a row of any table that names a process, such as a socket.
const Reading *process_of_row(const Reading *row);

bool has_rows_of_processes(const TableType *table);

// The memory that it owns, in RAM and, as far as that is known, in swap.
double process_footprint(const Reading *process);

// Whether its command line names that mount or a path in it, as in "tar -C /data/spool".
bool is_told_of(const Reading *process, const char *mount);
// Whether it belongs to the usetop that took the snapshot.
bool is_usetop(const Reading *task);
// Whether it is an ancestor of that usetop, and so a person's shell or a harness.
bool has_started_usetop(const Reading *process);
bool has_ended(const Reading *task);
bool awaits_reaping(const Row *process);
// It has not ended, and is no zombie either.
bool is_alive(const Reading *process);
bool is_kernel_task(const Reading *task);
