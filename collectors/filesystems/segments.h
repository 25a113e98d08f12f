// System V shared memory, which outlives its users and shows in no filesystem.
#pragma once

#include "collectors/collector.h"

// Adds a row to the large_file table for the segments of each creator.
void segments_collect(Collection *collection);
