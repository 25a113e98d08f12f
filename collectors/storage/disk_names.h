// What the kernel's name for a block device says about it. This needs no /sys.
#pragma once

#include "base/buffer.h"
#include "tables/disk.h"

// For a whole device.
DiskKind disk_kind_by_name(Span name);

// With NVMe multipath, requests pass nvme0n1 and then one of its paths, such as nvme0c2n1. Given a
// path's name, appends the former.
bool disk_multipath_head_name(Span name, Buffer *head);
