// The helper's side of uprobes.h. Only with libbpf.
#pragma once

#include "collectors/probes/target.h"

typedef enum OrderKind {
    ORDER_PROGRAM, // with its descriptor: the program for the coming places of this cookie
    ORDER_PLACE,   // with the handle of its file
    ORDER_ATTACH,
    ORDER_RENEW,
    ORDER_PREPARE, // attaches the programs, but puts no breakpoint anywhere
    ORDER_LIFT,
    ORDER_CUTOFF, // with its descriptor
} OrderKind;

typedef struct HolderOrder {
    OrderKind kind;
    uint32_t cookie;
    uint64_t offset;
    uint64_t semaphore_offset;
    ProbeTarget target;
    bool leaves_children;
} HolderOrder;

typedef struct HolderAnswer {
    bool is_done;
    bool is_on_whole_files;
    Error error;
} HolderAnswer;

void holder_serve(int channel);
