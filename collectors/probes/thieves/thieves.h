// Who runs on a CPU while the target wants it. Its tables are in tables/probes/thief.h.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe thieves_probe;
