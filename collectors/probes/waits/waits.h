// Where threads block, and on which locks. Its tables are in tables/probes/wait.h, and it fills the
// frame table too.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe waits_probe;
