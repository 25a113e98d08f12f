#pragma once

#include "collectors/bpf/tracing.h"

extern const Tracer refusal_tracer;
