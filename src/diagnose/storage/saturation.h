// When a disk counts as busy, and when as saturated.
#pragma once

#include "diagnose/storage/sources.h"

// Less I/O pressure than this is found on any working machine.
constexpr double ANY_IO_STALL_PCT = 5;
// One request at a time makes a queue of 1; more than this means that some wait for others.
constexpr double ANY_QUEUE = 1.5;

// Partitions, disks in memory and empty drives cannot.
bool disk_can_saturate(const Reading *disk);
// For the latest reading: whether it has been busy or hung over the recent past.
bool disk_is_busy(const Inquiry *inquiry, const Reading *disk);
// For one of the recent readings of all `busy` disks: a note if it keeps up.
Severity saturation_severity(const Inquiry *inquiry, const DiskList *busy, const Reading *disk);

typedef enum Strain {
    STRAIN_NONE,
    STRAIN_BUSY,
    STRAIN_SATURATED,
} Strain;

// The worst state of the disks of whose recent load these make up the most.
Strain strain_from(const Inquiry *inquiry, Transfers transfers);
