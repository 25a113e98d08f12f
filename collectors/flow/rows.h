// From the flow program's sheets to rows.
#pragma once

#include "collectors/bpf/tracing.h"
#include "collectors/flow/layout.h"

// It starts zeroed, but for the network.
typedef struct SheetReader {
    uint32_t own_network;           // the inode of usetop's network namespace
    FlowCounts taken[FLOW_ENTRIES]; // from the sheet that is not in use
} SheetReader;

// Adds what the sheet has counted to the rows, as far as they do not have it yet. A packet that was
// under way at a swap still goes to the old sheet, so each is read twice.
void sheet_take(SheetReader *reader, const FlowSheet *sheet, Tracing *tracing);
void sheet_clear(SheetReader *reader, FlowSheet *sheet);
