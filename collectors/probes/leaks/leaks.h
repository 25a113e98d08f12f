// Which stacks allocate the memory that stays. docs/probes.md tells how.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe leaks_probe;
