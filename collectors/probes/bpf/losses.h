// What the BPF probes say about the events that they missed. Only with libbpf.
#pragma once

#include "collectors/probes/bpf/start.h"
#include "collectors/probes/probe.h"

// Notes `count` events lost "because `reason`", if there are any. Both return the count.
uint64_t note_lost_events(ProbeResults *results, uint64_t count, const char *reason);
// The same for those that the kernel kept from the programs, because they were running already.
uint64_t note_missed_events(ProbeResults *results, const struct bpf_object *object);
