// A light sample of the CPUs for the rules. It copies no stacks, and names the code of only a few
// processes. It watches the whole machine where that is permitted, and otherwise its target.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe hotspots_probe;
