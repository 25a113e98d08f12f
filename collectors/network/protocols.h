// The counters of TCP and UDP in one network namespace.
#pragma once

#include "collectors/collector.h"

// Fills the blank columns of the tcp table from the `folder` that is another namespace's /proc/net.
// `before` is its last reading, and may be NULL.
void protocols_read(Collection *collection, const char *folder, Row *counters, const Row *before);
