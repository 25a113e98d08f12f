// What to call a network namespace, and how to get into it.
#pragma once

#include "collectors/network/census.h"

// Sets those columns of its row in the netns table.
void network_describe(Row *row, const OtherNetwork *network, const Collection *collection);
