// The load that an md array makes by itself, when it is checked or rebuilt.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/storage/stack.h"

// The array, in this device's stack, that is being checked or rebuilt. NULL for none.
const Reading *syncing_array_around(const Reading *disk);
// Whether that work is most of the load on the array's members.
bool is_mostly_syncing(const Reading *disk);
// Ends the summary with that work.
void describe_sync(Finding *finding, const Reading *array, bool is_most);
