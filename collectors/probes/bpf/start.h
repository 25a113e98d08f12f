// Starting a BPF program that includes probe.bpf.h. Only with libbpf.
#pragma once

// Skeletons name these types without including them.
#include "collectors/bpf/loader.h"
#include "collectors/probes/bpf/histogram_layout.h"
#include "collectors/probes/bpf/target_layout.h"
#include "collectors/probes/target.h"

// As bpf_load, and aims the programs at the target.
bool bpf_probe_start(struct bpf_object_skeleton *skeleton, const ProbeTarget *target, Error *error);
