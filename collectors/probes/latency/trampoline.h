// Stands in for cookies where the kernel has none. Only with libbpf.
#pragma once

#include "collectors/probes/latency/state.h"

// Loads a tiny program that tells `program` the cookie, and then runs it. Returns a descriptor that
// the caller closes, or a negative number with errno.
int trampoline_load(const struct latency_bpf *all, const struct bpf_program *program,
                    uint32_t cookie);
