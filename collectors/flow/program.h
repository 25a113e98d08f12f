// Loading and attaching the flow program. Only with libbpf.
#pragma once

#include "collectors/bpf/loader.h"
#include "collectors/collector.h"
#include "collectors/flow/rows.h"

typedef struct FlowProgram {
    struct flow_bpf *skeleton;
    bool sees_all_cgroups;
    bool sees_udp_reads;
    SheetReader reader;
} FlowProgram;

// NULL on failure, where errno gives the cause too.
FlowProgram *flow_program_start(Collection *collection, Error *error);
void flow_program_stop(FlowProgram *program);
