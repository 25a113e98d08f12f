#pragma once

#include "collectors/bpf/tracing.h"

extern const Tracer io_tracer;
