// The runtimes, each of which is defined in a folder of its own.
#include "collectors/probes/runtimes/runtime.h"

const Runtime *const runtimes[] = {
    NULL,
};
