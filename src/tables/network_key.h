// The keys of rows that belong to a network namespace, where an interface's index is unique only
// within its own. The namespace takes the top of the minor key, and usetop's own is 0.
#pragma once

#include "tables/birth.h"

// A number that usetop gives out. Rows of different namespaces never share a key.
typedef uint32_t NetworkId;

enum { OWN_NETWORK = 0, LAST_NETWORK = (1 << (64 - BIRTH_MARK_BITS)) - 1 };

// `generation` tells apart objects that have had the same id, as a birth mark does.
static inline Key network_key(NetworkId network, uint64_t id, uint64_t generation)
{
    return (Key){id, (uint64_t)network << BIRTH_MARK_BITS | (generation & BIRTH_MARK_MASK)};
}

static inline NetworkId key_network(Key key)
{
    return (NetworkId)(key.minor >> BIRTH_MARK_BITS);
}
