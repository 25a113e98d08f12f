// The block devices that cgroups' I/O files list by number, and which of them lie on which.
#pragma once

#include "collectors/reading/kernel_files.h"

typedef enum DeviceRole {
    DEVICE_END,      // requests end here
    DEVICE_STACKED,  // it passes them on to those `below`
    DEVICE_UNPLACED, // it may pass them on to any other, as a loop device or a zvol does
    DEVICE_PATH,     // it only repeats a part of an NVMe disk's
} DeviceRole;

typedef struct CgroupDevice {
    DeviceRole role;
    Key name;            // {its hash}
    ARRAY_OF(Key) below; // the names of the whole devices, at any depth
} CgroupDevice;

// It starts zeroed.
typedef struct CgroupDevices {
    KeyMap by_number;
    int64_t expiry_nanoseconds;
    Buffer text;
} CgroupDevices;

void cgroup_devices_free(CgroupDevices *devices);
// Before each snapshot: numbers are used again, and volumes move.
void cgroup_devices_expire(CgroupDevices *devices, const Collection *collection);

// Looking a device up is another read, so the file that lists it needs a copy. That lasts until the
// next call.
Span cgroup_devices_keep(CgroupDevices *devices, Span text);

// `number` is "MAJOR:MINOR". The device lasts until the next snapshot.
const CgroupDevice *cgroup_device(CgroupDevices *devices, KernelFiles *files, Span number);
// Whether a file of counts has a device at which requests end.
bool lists_a_disk(CgroupDevices *devices, KernelFiles *files, Span text);
