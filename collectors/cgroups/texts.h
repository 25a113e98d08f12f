// The texts of a cgroup's files, of v1 and v2.
#pragma once

#include "model/row.h"

// The unit of CPU quotas and limits.
enum { PARTS_PER_CPU = 1000000 };

// `column` is where the value goes, or the first of several. A file of named values ignores it.
typedef void CgroupParser(Row *row, ColumnId column, Span text);

// Takes what a file of I/O counts or limits says of its next device, from the "MAJOR:MINOR" on.
// Line ends do not part them: some kernels write none after a device without counts.
bool take_device_text(Span *rest, Span *number, Span *text);

CgroupParser parse_cgroup_number;
CgroupParser parse_cgroup_limit;
CgroupParser parse_cpu_stat;
CgroupParser parse_cgroup_nanoseconds;
CgroupParser parse_cgroup_period;
CgroupParser parse_cpu_max;
CgroupParser parse_cpuset;
CgroupParser parse_memory_stat;
CgroupParser parse_v1_memory_stat;
CgroupParser parse_inherited_limit;
CgroupParser parse_memory_events;
CgroupParser parse_own_ooms;
CgroupParser parse_pids_events;
CgroupParser parse_io_stat;
CgroupParser parse_blkio;
CgroupParser parse_io_max;
CgroupParser parse_blkio_limit;
CgroupParser parse_pressure;
