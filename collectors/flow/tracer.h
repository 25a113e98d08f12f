// The flow table's Tracer. Without libbpf, it has no program.
#pragma once

#include "collectors/bpf/tracing.h"

extern const Tracer flow_tracer;
