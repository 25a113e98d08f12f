// A cgroup's I/O is counted at every device that it passes, so those that pass it on
// (device-mapper, md and loop devices) must be left out.
#pragma once

#include "base/buffer.h"
#include "base/key_map.h"
#include "collectors/reading/kernel_files.h"

// It starts zeroed.
typedef struct CgroupDevices {
    KeyMap kinds_by_number;
    Buffer all_lines; // a copy, since looking a device up is another read
    Buffer lines;
} CgroupDevices;

void cgroup_devices_free(CgroupDevices *devices);

// `text` without the lines that start with such a device's "MAJOR:MINOR". It lasts until the
// next call.
Span without_upper_devices(CgroupDevices *devices, KernelFiles *files, Span text);
