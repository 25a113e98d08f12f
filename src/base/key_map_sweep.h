// A pass over a map that may remove values on its way. Start with {&map}, and change the map in no
// other way until the pass has ended.
#pragma once

#include "base/key_map.h"

typedef struct KeyMapSweep {
    KeyMap *map;
    size_t slot; // of the latest value
    size_t slots_left;
    bool has_begun;
} KeyMapSweep;

// Each value once, then NULL. By then a map that has become mostly empty has shrunk.
void *key_map_sweep_next(KeyMapSweep *sweep);
// Removes the latest value, and returns it.
void *key_map_sweep_remove(KeyMapSweep *sweep);
