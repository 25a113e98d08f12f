// The heaviest source line of each of many things, such as functions. It starts zeroed.
#pragma once

#include "base/key_map.h"

typedef struct LineTally {
    KeyMap weights; // by a thing's hash and a line
    KeyMap leaders; // by thing
} LineTally;

void line_tally_free(LineTally *tally);
// Ignores line 0.
void line_tally_add(LineTally *tally, Key thing, uint32_t line, uint64_t weight);
// 0 where there is none.
uint32_t line_tally_heaviest(const LineTally *tally, Key thing);
