#include "base/allocate.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CACHED_BYTES = 1024 };

void *allocation_checked(void *memory)
{
    if (memory == NULL) {
        fputs("usetop: out of memory\n", stderr);
        abort(); // A signal, so that the dashboard's handler restores the terminal.
    }
    return memory;
}

void *allocate(size_t bytes)
{
    return allocation_checked(malloc(bytes > 0 ? bytes : 1));
}

void *allocate_zeroed(size_t count, size_t item_bytes)
{
    // calloc passes by glibc's cache of small blocks, and compilers make it of malloc and memset.
    size_t bytes = 0;
    if (!ckd_mul(&bytes, count, item_bytes) && bytes <= MOST_CACHED_BYTES) {
        void *memory = allocate(bytes);
        explicit_bzero(memory, bytes);
        return memory;
    }
    return allocation_checked(calloc(count > 0 ? count : 1, item_bytes));
}

void *reallocate(void *items, size_t count, size_t item_bytes)
{
    return allocation_checked(reallocarray(items, count > 0 ? count : 1, item_bytes));
}

char *copy_string(const char *string)
{
    return allocation_checked(strdup(string));
}

char *format_string(const char *format, ...)
{
    char *string = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return allocation_checked(length < 0 ? NULL : string);
}

void sort_items(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, item_bytes, compare);
    }
}

void array_free(void *array)
{
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    free(items);
    free(array);
}
