// What seldom changes about each network interface. It is listed once, and then kept up to date
// from the kernel's notifications, because a full listing costs ten times what the counters do.
#pragma once

#include "collectors/network/links.h"
#include "collectors/reading/netlink.h"

typedef struct Link {
    Row *row; // shared with snapshots: write through row_edit
    LinkRank rank;
    uint32_t master_index;
    bool is_switched_on;
    bool has_real_speed;
    int64_t speed_read_nanoseconds; // 0 when it is due
} Link;

// It starts zeroed.
typedef struct LinkFacts {
    NetworkId network;
    Netlink *notifications;
    KeyMap links; // by {index}
    bool has_changed;
} LinkFacts;

// On failure errno says why.
bool link_facts_update(LinkFacts *facts, Netlink *requests);
// The same without notifications, for a single use.
bool link_facts_list(LinkFacts *facts, Netlink *requests);
void link_facts_free(LinkFacts *facts);
