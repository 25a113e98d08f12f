// The containers that tasks and cgroups are in, and their names. A name can come late or change,
// so those who label rows do that again whenever the revision has risen.
#pragma once

#include "collectors/collector.h"
#include "collectors/containers/places.h"

// NULL stands for none. The texts are valid until containers_settle.
typedef struct ContainerLabel {
    const char *id;
    const char *name; // or else the short id
    bool has_name;
    const char *pod_id;
    const char *pod; // the same
    bool has_pod_name;
    const char *pod_namespace;
    bool needs_member; // a process of it would help to find the name

    // What the cgroup itself stands for.
    bool is_container;
    bool is_pod;
    const char *monitored; // the name of the container whose conmon it holds
} ContainerLabel;

Containers *containers_new(void);
void containers_free(Containers *containers);

// `member` is a process in that cgroup, or 0.
ContainerLabel containers_label_cgroup(Containers *containers, Span path, int32_t member);
// For a process whose cgroup tells nothing, but whose supervisor does.
ContainerLabel containers_label_supervised(Containers *containers, ContainerId id, Span path,
                                           int32_t supervisor);

// Looks up what is new or due, waits a moment for the new, and returns the revision.
uint64_t containers_settle(Containers *containers, const Collection *collection);
