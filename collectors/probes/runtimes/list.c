// The runtimes, each of which is defined in a folder of its own.
#include "collectors/probes/runtimes/runtime.h"

extern const Runtime hotspot_runtime;
extern const Runtime python_runtime;
extern const Runtime ruby_runtime;

const Runtime *const runtimes[] = {
    &hotspot_runtime,
    &python_runtime,
    &ruby_runtime,
    NULL,
};
