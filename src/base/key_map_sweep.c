// A removal moves later entries of the same run back. The pass begins at a free slot, so no run
// straddles its two ends, and what moves has never been seen yet.
#include "base/key_map_sweep.h"

enum { MOST_SLOTS_PER_VALUE = 8 };

static void begin(KeyMapSweep *sweep)
{
    const KeyMap *map = sweep->map;
    while (map->count > 0 && map->slots[sweep->slot].value != nullptr) {
        sweep->slot++;
    }
    sweep->slots_left = map->capacity;
    sweep->has_begun = true;
}

static void shrink(KeyMap *map)
{
    KeyMap smaller = {};
    for (size_t index = 0; index < map->capacity; index++) {
        if (map->slots[index].value != nullptr) {
            key_map_put(&smaller, map->slots[index].key, map->slots[index].value);
        }
    }
    key_map_free(map, nullptr);
    *map = smaller;
}

void *key_map_sweep_next(KeyMapSweep *sweep)
{
    KeyMap *map = sweep->map;
    if (!sweep->has_begun) {
        begin(sweep);
    }
    while (sweep->slots_left > 0) {
        sweep->slots_left--;
        sweep->slot = (sweep->slot + 1) & (map->capacity - 1);
        if (map->slots[sweep->slot].value != nullptr) {
            return map->slots[sweep->slot].value;
        }
    }
    if (map->capacity > map->count * MOST_SLOTS_PER_VALUE) {
        shrink(map);
    }
    return nullptr;
}

void *key_map_sweep_remove(KeyMapSweep *sweep)
{
    void *value = key_map_remove(sweep->map, sweep->map->slots[sweep->slot].key);
    sweep->slot = (sweep->slot - 1) & (sweep->map->capacity - 1);
    sweep->slots_left++;
    return value;
}
