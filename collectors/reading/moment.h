// When a snapshot is taken.
#pragma once

#include "collectors/collector.h"

uint64_t read_boot_id(KernelFiles *files);

Moment live_moment(uint64_t boot_id);
// From the sysroot's files alone. It cannot say its tick or page size: 100 and 4 KiB are assumed.
Moment sysroot_moment(KernelFiles *files);
// What /proc/uptime says, or -1.
int64_t read_told_uptime_nanoseconds(KernelFiles *files);
