// All about tasks that is not a counter: user, command line, cgroup, open files, wait channel and
// affinity. File capabilities do not serve these.
#pragma once

#include "collectors/task/scan/names.h"

// Reads them where they are due, for the tasks that changed in this round. Names are only asked
// for.
void describe_tasks(Scan *scan, Names *names);
// False unless its /proc/PID/cgroup differs from what its row has.
bool read_changed_cgroups(const Scan *scan, const Process *process, Span *lines);
// Whether describe_tasks reads the cgroup of a process whose row changes in this round.
bool is_cgroup_due(const Scan *scan, const Process *process);
