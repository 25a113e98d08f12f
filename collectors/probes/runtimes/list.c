// The runtimes, each of which is defined in a folder of its own.
#include "collectors/probes/runtimes/runtime.h"

extern const Runtime hotspot_runtime;

const Runtime *const runtimes[] = {
    &hotspot_runtime,
    NULL,
};
