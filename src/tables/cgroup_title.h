// What people call a cgroup, which is seldom the path of a container.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"

// Its path; or, at and below a container or pod, the path from that one's name on. It also knows a
// container that is gone, by the processes that it had.
void append_cgroup_title(Buffer *title, const Sample *sample, const char *path);
// "web", or "shop/web" in a pod. False for a process outside containers.
bool append_container_title(Buffer *title, const char *container, const char *pod);
