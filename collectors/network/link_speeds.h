// Links' speeds. The kernel asks the driver, which can take seconds, so a worker does the asking.
#pragma once

#include "collectors/network/link_facts.h"
#include "collectors/reading/workers.h"

// It starts zeroed.
typedef struct LinkSpeeds {
    Workers *workers;
    bool is_asking; // meanwhile the driver holds the RTNL lock, which dumps need too
} LinkSpeeds;

void link_speeds_free(LinkSpeeds *speeds);

// Writes the answers that have arrived to the links' rows.
void link_speeds_take(LinkSpeeds *speeds, const LinkFacts *facts);
// Asks for the speeds that are due, and takes them if they come within a few milliseconds.
void link_speeds_ask(LinkSpeeds *speeds, const LinkFacts *facts, int64_t uptime_nanoseconds);
