// The two ways to learn how connects end: BPF, and else the notices of closed sockets.
#pragma once

#include "collectors/bpf/tracing.h"
#include "collectors/connects/layout.h"

extern const Tracer connect_bpf_tracer;
extern const Tracer connect_closes_tracer;

void connects_add(Tracing *tracing, const ConnectKey *key, const ConnectCounts *counts);
