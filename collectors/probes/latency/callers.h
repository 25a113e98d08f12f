// Callers that only show while the probe runs, since they call through a pointer. Only with
// elfutils.
#pragma once

#include "collectors/probes/latency/places.h"

// Appends the places that see a call return to this address of the process, unless `placed` has
// them. False if there can be none, as in a JIT compiler's code.
bool places_add_caller(KeyMap *placed, pid_t pid, uint64_t return_address, Places *places);
