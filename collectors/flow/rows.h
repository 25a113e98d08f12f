// From the flow program's entries to rows.
#pragma once

#include "collectors/bpf/tracing.h"
#include "collectors/flow/layout.h"

// `own_network` is the inode of usetop's network namespace.
void flow_rows_add(Tracing *tracing, const FlowKey *key, const FlowEntry *entry,
                   uint32_t own_network);
