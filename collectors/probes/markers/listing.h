// The markers of a program and its libraries, as a marker table.
#pragma once

#include "collectors/probes/probe.h"

// Of the file or command `path` or, where that is NULL, of the target.
bool markers_list(const ProbeTarget *target, const char *path, ProbeResults *results, Error *error);
