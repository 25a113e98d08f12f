// Allocation that cannot fail, and growing arrays.
#pragma once

#include <stddef.h>

// Each ends the program with a message when memory runs out. Release with free().
void *allocate(size_t bytes) __attribute__((malloc, returns_nonnull));
void *allocate_zeroed(size_t count, size_t item_bytes) __attribute__((malloc, returns_nonnull));
void *reallocate(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));
char *copy_string(const char *string) __attribute__((malloc, returns_nonnull));
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
// The same ending for what a library allocates.
void *allocation_checked(void *memory) __attribute__((returns_nonnull));

#define NEW(Type) ((Type *)allocate_zeroed(1, sizeof(Type)))
#define LENGTH_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

// A growing array. It starts zeroed, and free(array.items) releases it.
#define ARRAY_OF(Type)   \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define ARRAY_RESERVE(array, wanted) \
    ((array)->items =                \
         array_grow((array)->items, &(array)->capacity, wanted, sizeof(*(array)->items)))

#define ARRAY_PUSH(array, ...) \
    (ARRAY_RESERVE(array, (array)->count + 1), (array)->items[(array)->count++] = (__VA_ARGS__))

#define ARRAY_SORT(array, compare) \
    sort_items((array)->items, (array)->count, sizeof(*(array)->items), compare)

static inline void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
    if (wanted <= *capacity) {
        return items;
    }
    *capacity = wanted > *capacity * 2 ? wanted : *capacity * 2;
    return reallocate(items, *capacity, item_bytes);
}

// Frees an array that was itself allocated, such as a value of a map.
void array_free(void *array);

// qsort that also takes an array which was never allocated.
void sort_items(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *));

// -1, 0 or 1, for comparison functions.
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
