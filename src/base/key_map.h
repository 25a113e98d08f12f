// Identities, and a hash map from them to pointers. A map starts zeroed.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Key {
    uint64_t major;
    uint64_t minor;
} Key;

static inline int key_compare(Key left, Key right)
{
    if (left.major != right.major) {
        return left.major < right.major ? -1 : 1;
    }
    return (left.minor > right.minor) - (left.minor < right.minor);
}

static inline bool key_equals(Key left, Key right)
{
    return left.major == right.major && left.minor == right.minor;
}

// Recordings hold it, so it never changes.
uint64_t key_hash(Key key);

typedef struct KeyMapSlot {
    Key key;
    void *value; // NULL in a free slot
} KeyMapSlot;

typedef struct KeyMap {
    KeyMapSlot *slots;
    size_t capacity;
    size_t count;
} KeyMap;

// Calls `free_value`, unless it is NULL, on every value, and leaves the map empty.
void key_map_free(KeyMap *map, void (*free_value)(void *));

// NULL when absent.
void *key_map_get(const KeyMap *map, Key key);
// The same, and where it is absent puts a new, zeroed value of so many bytes there.
void *key_map_get_or_add(KeyMap *map, Key key, size_t value_bytes);
void key_map_put(KeyMap *map, Key key, void *value);
// Returns the value that it removed, or NULL.
void *key_map_remove(KeyMap *map, Key key);
// Gives back the room of a map that is mostly empty.
void key_map_shrink(KeyMap *map);

// Each value in turn, then NULL. Start with a cursor of 0, and leave the map alone meanwhile.
void *key_map_next(const KeyMap *map, size_t *cursor);
