// Every collector, in the order in which they run.
#pragma once

#include "collectors/collector.h"

extern const Collector *const all_collectors[];
extern const size_t all_collectors_count;
