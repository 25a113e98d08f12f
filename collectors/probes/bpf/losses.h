// What the probes that follow the scheduler need of the kernel, and say about what they missed.
// Only with libbpf.
#pragma once

#include "collectors/probes/bpf/loader.h"
#include "collectors/probes/probe.h"

// bpf_probe_check(), and the kernel that task.bpf.h is written for.
bool bpf_task_probe_check(Error *error);

// Notes `count` events lost "because `reason`", if there are any.
void note_lost_events(ProbeResults *results, uint64_t count, const char *reason);
// The same for those that the kernel kept from the programs.
void note_missed_events(ProbeResults *results, const struct bpf_object *object);
