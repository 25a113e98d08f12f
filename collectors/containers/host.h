// A privileged container that shares the host's pid namespace is there to look at the host.
//
// So usetop joins the namespaces of process 1. Only the threads that read the machine join its
// mounts: the files that the user names, for settings, output and recordings, stay the container's.
#pragma once

#include "collectors/collector.h"

// Whether the root has the file with which Docker or Podman marks a container's.
bool has_container_mark(KernelFiles *files);

// Before any thread starts. Does nothing elsewhere, and returns whether usetop is such a visitor.
bool host_visit(void);
bool host_is_visited(void);

// For the calling thread and those that it starts.
void host_join_mounts(void);
// For a child that is to run the user's command, which belongs in the container.
void host_leave(void);
