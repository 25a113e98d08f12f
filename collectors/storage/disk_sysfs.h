// What /sys/block says of a whole device. A row says which by its name, and takes the answer.
#pragma once

#include "collectors/reading/kernel_files.h"

// Which of its error counters a device has.
typedef enum DiskErrorSource {
    DISK_COUNTS_NO_ERRORS,
    DISK_COUNTS_SCSI_ERRORS,
    DISK_COUNTS_ARRAY_ERRORS,
} DiskErrorSource;

// Appends the names of the devices right below one, with a space between them.
void disk_list_members(KernelFiles *files, const char *name, Buffer *members);

// Whether it spins or is empty, its mapper name or backing file, and the devices below it.
void disk_read_facts(KernelFiles *files, Row *row);
// Whether a path of a multipath device is offline.
void disk_read_path_state(KernelFiles *files, Row *row);

DiskErrorSource disk_error_source(KernelFiles *files, const Row *row);
void disk_read_errors(KernelFiles *files, Row *row, DiskErrorSource source);
