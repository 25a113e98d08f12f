// Where one process's time goes, and whom it waits for. Its tables are in tables/probes/why.h.
#pragma once

#include "collectors/probes/probe.h"

extern const Probe why_probe;
