// Block devices by name, and which of them lie on which.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "tables/disk.h"

typedef ARRAY_OF(const Reading *) DiskList;

// NULL if there is none.
const Reading *disk_named(const Sample *sample, Span name);
// "dm-0 (vg-data)", or "sda".
void append_disk_name(Buffer *text, const Reading *disk);
// Requests are counted when they complete, so a hung disk has no queue and no wait.
bool completes_nothing(const Reading *disk);

// The caller frees the items of these lists.
// Its members, paths or holder.
DiskList disks_right_below(const Reading *disk);
// The same at any depth.
DiskList disks_below(const Reading *disk);
DiskList disks_above(const Reading *disk);

bool disk_list_has(const DiskList *list, const Reading *disk);

// A rate of a device; 0 where that is unknown.
double bytes_at(const Reading *disk, const Field *rate);
// Of the devices below, the one that carries the most. NULL for none.
const Reading *fullest_below(const Reading *disk, const Field *rate);
