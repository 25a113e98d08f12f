// Multipath devices, and which of their paths are down.
#pragma once

#include "diagnose/storage/stack.h"

bool has_multipath(const Sample *sample);
// Takes NULL.
bool is_path(const Reading *disk);

// Whether a kernel message says that multipath has given up a path.
bool tells_of_failing_path(const Reading *message);
// That path, if it does and the device is there; else NULL.
const Reading *path_given_up_by(const Reading *message);
// Whether anything says that a path is down, or went down in the last `seconds`.
bool is_any_path_in_doubt(const Sample *sample, double seconds);
// Whether it is a multipath device that has no path left. The log is trusted for `seconds`.
bool has_lost_all_paths(const Reading *disk, double seconds);
