// What a cgroup's path says about containers and pods.
#pragma once

#include "base/buffer.h"

enum { CONTAINER_ID_LENGTH = 64, SHORT_ID_LENGTH = 12, SHORT_POD_UID_LENGTH = 8 };

typedef enum ContainerRuntime {
    CONTAINER_RUNTIME_UNSAID, // a bare id
    CONTAINER_RUNTIME_DOCKER,
    CONTAINER_RUNTIME_PODMAN,
    CONTAINER_RUNTIME_CONTAINERD,
    CONTAINER_RUNTIME_CRI_O,
    CONTAINER_RUNTIME_LXC,
    CONTAINER_RUNTIME_NSPAWN,
} ContainerRuntime;

typedef struct ContainerId {
    ContainerRuntime runtime;
    Span text; // LXC's is the name, and systemd-nspawn's the unit; empty for none
} ContainerId;

// The spans point into the path.
typedef struct ContainerPlace {
    ContainerId container; // the innermost around the cgroup
    Span pod_id;           // the same; systemd's slices have underscores for its dashes
    bool is_container_in_pod;
    // What the last part of the path stands for.
    bool is_container;
    bool is_pod;
    ContainerId monitored; // the container whose conmon it holds
} ContainerPlace;

ContainerPlace container_place_of(Span path);

// Appends what stands for a name until that is read.
void container_append_plain_name(Buffer *name, ContainerId id);
// systemd writes the dashes within a name as "\x2d".
void append_unescaped_unit(Buffer *name, Span unit);
