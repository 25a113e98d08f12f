// The process that a runtime leaves beside each container: conmon, or containerd's shim. It tells
// where the runtime keeps its files, whatever its settings and mount namespace.
#pragma once

#include "collectors/containers/places.h"
#include "collectors/reading/kernel_files.h"

enum { MOST_ANCESTORS_TO_SUPERVISOR = 32 };

// Whose supervisor a process of that name is: Podman's (CRI-O's too), containerd's or nobody's.
ContainerRuntime supervisor_runtime(Span name);
// The word after an option in a command line whose words end at `separator`. Empty if none.
Span supervisor_option(Span command, char separator, const char *option);
// The nearest one among a process and its ancestors, or 0.
int32_t find_supervisor(KernelFiles *files, int32_t pid, ContainerRuntime *runtime);
