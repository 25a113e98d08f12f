// Starting a BPF program that includes probe.bpf.h, and reading its maps. Only with libbpf.
#pragma once

// Skeletons name these types without including them.
#include "collectors/bpf/skeleton.h"
#include "collectors/probes/bpf/histogram_layout.h"
#include "collectors/probes/bpf/target_layout.h"
#include "collectors/probes/target.h"

// Call it before the skeleton's __open(). It says which privilege or kernel feature is missing.
bool bpf_probe_check(Error *error);
// The same for a program that includes task.bpf.h, which needs a newer kernel.
bool bpf_task_probe_check(Error *error);

bool bpf_kernel_is_before(unsigned major, unsigned minor, unsigned patch);
// Whether a program can be told which of its attachments it runs for.
bool bpf_kernel_has_cookies(void);

// Loads an opened skeleton (pass its `skeleton` member), attaches the programs whose section names
// say where, and aims them at the target. The skeleton's __destroy() undoes it, also after failure.
bool bpf_probe_start(struct bpf_object_skeleton *skeleton, const ProbeTarget *target, Error *error);

// Calls `visit` for each entry of a hash map that is not per-CPU.
void bpf_map_visit(const struct bpf_map *map,
                   void (*visit)(const void *key, const void *value, void *context), void *context);

// Runs an iterator over tasks that writes nothing.
bool bpf_iterator_run(const struct bpf_link *link, Error *error);
// Runs an iterator until it has written `bytes`. False if it ends before.
bool bpf_iterator_read(int iterator, void *out, size_t bytes);
