// The culprits or the victims of a finding: a table of processes, each by its pid and start time.
#pragma once

#include "model/sample.h"

// Adds a process after the earlier ones, unless it is among them. `process` is NULL for one that
// only the kernel's log tells of, whose start time is unknown.
void parties_add(Table *parties, int32_t pid, const char *name, const Reading *process);

bool parties_include(const Table *parties, const Row *party);
bool parties_include_pid(const Table *parties, int64_t pid);
// Whether both begin with the same process, or both are empty.
bool parties_have_one_lead(const Table *left, const Table *right);

// That very process, if it is alive in the sample.
const Reading *party_process(const Row *party, const Sample *sample);
