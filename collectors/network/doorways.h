// The links of usetop's own namespace that lead into others. Such a link tells its far side only by
// an nsid, which is a number that one namespace has for another.
#pragma once

#include "collectors/reading/netlink.h"
#include "collectors/reading/network_visit.h"

// The rows of a netns table, which may be NULL, by {nsid}.
KeyMap networks_by_nsid(const Table *networks);
// Names the far side in a kept row of the net table.
void doorway_label(Row **link, const KeyMap *networks);

// The nsid of a row of the netns table, which any user may ask for. Negative if it has none.
int32_t doorway_ask_nsid(Netlink *requests, KernelFiles *files, const Row *netns);
