// What the connects' BPF program and usetop share.
#pragma once

#include "collectors/bpf/owner_layout.h"

typedef enum ConnectOutcome {
    OUTCOME_SUCCEEDED,
    OUTCOME_REFUSED,
    OUTCOME_UNANSWERED,
    OUTCOME_UNREACHABLE,
    OUTCOME_PORTLESS,
    OUTCOME_COUNT
} ConnectOutcome;

typedef struct ConnectKey {
    __u64 owner;
    __u32 address[4];
    __u32 network; // the namespace's inode, or 0 for usetop's own
    __u16 family;
    __u16 port; // in the network's byte order
} ConnectKey;

typedef struct ConnectCounts {
    OwnerProcess owner;
    __u64 outcomes[OUTCOME_COUNT];
} ConnectCounts;
