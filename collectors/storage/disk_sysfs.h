// What /sys/block says of a whole device. Each call writes to the row with the device's name.
#pragma once

#include "collectors/reading/kernel_files.h"

// Which of its error counters a device has.
typedef enum DiskErrorSource {
    DISK_COUNTS_NO_ERRORS,
    DISK_COUNTS_SCSI_ERRORS,
    DISK_COUNTS_ARRAY_ERRORS,
} DiskErrorSource;

// Whether it spins, its mapper name or backing file, and the devices below it.
void disk_read_facts(KernelFiles *files, Row *row);

DiskErrorSource disk_error_source(KernelFiles *files, const Row *row);
void disk_read_errors(KernelFiles *files, Row *row, DiskErrorSource source);
