// Not mlockall: it locks all or nothing, and under a limit it makes the stack's growth or a later
// allocation fail. Pages are locked as they are first used, so none is added.
#include "ui/tui/stamina.h"

#include "base/span.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RAISED_NICE = -10, // nine times the share of an ordinary thread
    MAX_LOCKED_HEAP_BYTES = 64 << 20,
};

static uintptr_t heap_start;
static uintptr_t locked_heap_end;

static void lock_pages(uintptr_t start, uintptr_t end)
{
    mlock2((const void *)start, end - start, MLOCK_ONFAULT); // NOLINT(performance-no-int-to-ptr)
}

// "START-END PERMISSIONS OFFSET DEVICE INODE NAME"
static void lock_mapping(const char *line)
{
    Span rest = span_of(line);
    uint64_t start = 0;
    uint64_t end = 0;
    if (!span_take_hex(&rest, &start) || !span_take_prefix(&rest, "-") ||
        !span_take_hex(&rest, &end)) {
        return;
    }
    if (strchr(line, '/') != NULL) {
        lock_pages((uintptr_t)start, (uintptr_t)end);
    } else if (heap_start == 0 && span_ends_with(span_trim(rest), "[heap]")) {
        heap_start = (uintptr_t)start;
    }
}

static void lock_mapped_files(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps == NULL) {
        return;
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        lock_mapping(line);
    }
    free(line);
    fclose(maps);
}

void stamina_begin(void)
{
    lock_mapped_files();
    if (getpriority(PRIO_PROCESS, 0) == 0) {
        setpriority(PRIO_PROCESS, 0, RAISED_NICE);
    }
}

void stamina_keep_heap(void)
{
    const uintptr_t end = MIN((uintptr_t)sbrk(0), heap_start + MAX_LOCKED_HEAP_BYTES);
    if (heap_start != 0 && end != locked_heap_end) {
        lock_pages(heap_start, end);
        locked_heap_end = end;
    }
}
