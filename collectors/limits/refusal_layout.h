// What the refusals' BPF program and usetop share.
#pragma once

#include "collectors/bpf/owner_layout.h"

enum { MOST_CALL_NUMBERS = 512, MOST_ERRORS_PER_CALL = 2 };

typedef struct RefusalKey {
    __u64 owner;
    __u32 call;
    __u32 error;
} RefusalKey;

typedef struct RefusalCount {
    OwnerProcess owner;
    __u64 calls;
} RefusalCount;
