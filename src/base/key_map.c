// Open addressing with linear probing; the capacity is a power of two, at most 3/4 used.
#include "base/key_map.h"

#include "base/allocate.h"
#include "base/span.h"

#include <stdlib.h>

enum { LEAST_CAPACITY = 8 };

static size_t home_of(const KeyMap *map, Key key)
{
    uint64_t hash = (key.major ^ key.major >> 29) * 0x9e3779b97f4a7c15U + key.minor;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return (size_t)(hash >> 32) & (map->capacity - 1);
}

static KeyMapSlot *slot_for(const KeyMap *map, Key key)
{
    size_t index = home_of(map, key);
    while (map->slots[index].value != NULL && !key_equals(map->slots[index].key, key)) {
        index = (index + 1) & (map->capacity - 1);
    }
    return &map->slots[index];
}

static void resize(KeyMap *map, size_t capacity)
{
    const KeyMap old = *map;
    map->capacity = capacity;
    map->slots = allocate_zeroed(map->capacity, sizeof *map->slots);
    for (size_t index = 0; index < old.capacity; index++) {
        if (old.slots[index].value != NULL) {
            *slot_for(map, old.slots[index].key) = old.slots[index];
        }
    }
    free(old.slots);
}

void key_map_free(KeyMap *map, void (*free_value)(void *))
{
    size_t cursor = 0;
    for (void *value; free_value != NULL && (value = key_map_next(map, &cursor)) != NULL;) {
        free_value(value);
    }
    free(map->slots);
    *map = (KeyMap){};
}

void *key_map_get(const KeyMap *map, Key key)
{
    return map->count > 0 ? slot_for(map, key)->value : NULL;
}

void key_map_put(KeyMap *map, Key key, void *value)
{
    if ((map->count + 1) * 4 > map->capacity * 3) {
        resize(map, map->capacity > 0 ? map->capacity * 2 : LEAST_CAPACITY);
    }
    KeyMapSlot *slot = slot_for(map, key);
    map->count += slot->value == NULL;
    *slot = (KeyMapSlot){key, value};
}

// Moves later entries of the run back over the hole, so that lookups need no tombstones.
static void close_hole(KeyMap *map, size_t hole)
{
    const size_t mask = map->capacity - 1;
    for (size_t next = (hole + 1) & mask; map->slots[next].value != NULL;
         next = (next + 1) & mask) {
        const size_t home = home_of(map, map->slots[next].key);
        if (((next - home) & mask) >= ((next - hole) & mask)) {
            map->slots[hole] = map->slots[next];
            hole = next;
        }
    }
    map->slots[hole].value = NULL;
}

void *key_map_remove(KeyMap *map, Key key)
{
    if (map->count == 0) {
        return NULL;
    }
    KeyMapSlot *slot = slot_for(map, key);
    void *value = slot->value;
    if (value != NULL) {
        map->count--;
        close_hole(map, (size_t)(slot - map->slots));
    }
    return value;
}

void key_map_shrink(KeyMap *map)
{
    if (map->count == 0) {
        key_map_free(map, NULL);
    } else if (map->count * 8 < map->capacity) {
        resize(map, map->capacity / 2);
    }
}

void *key_map_next(const KeyMap *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value != NULL) {
            return value;
        }
    }
    return NULL;
}

void *key_map_get_or_add(KeyMap *map, Key key, size_t value_bytes)
{
    void *value = key_map_get(map, key);
    if (value == NULL) {
        value = allocate_zeroed(1, value_bytes);
        key_map_put(map, key, value);
    }
    return value;
}

uint64_t key_hash(Key key)
{
    return span_hash((Span){(const char *)&key, sizeof key});
}
