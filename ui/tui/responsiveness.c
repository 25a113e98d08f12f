// Not mlockall: it locks all or nothing, and under a limit it makes the stack's growth or a later
// allocation fail. Pages are locked as they are first used, so none is added.
#include "ui/tui/responsiveness.h"

#include "base/allocate.h"
#include "base/heap.h"
#include "base/scheduling.h"
#include "base/span.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    RAISED_NICE = -10, // nine times the share of an ordinary thread
    SHORTEST_SLICE_NANOSECONDS = 100000,
};

static const char *heap_start;

// `ulimit -l` is charged for whole mappings, and these would leave none of it to the heap.
static bool serves_only_probes(const char *line)
{
    static const char *const libraries[] = {"/libdw",  "/libelf",  "/libbpf",  "/libz.",
                                            "/libbz2", "/liblzma", "/libZydis"};
    for (size_t index = 0; index < LENGTH_OF(libraries); index++) {
        if (strstr(line, libraries[index]) != NULL) {
            return true;
        }
    }
    return false;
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
    const char *pages = (const char *)(uintptr_t)start; // NOLINT(performance-no-int-to-ptr)
    if (strchr(line, '/') != NULL && !serves_only_probes(line)) {
        mlock2(pages, (size_t)(end - start), MLOCK_ONFAULT);
    } else if (heap_start == NULL && span_ends_with(span_trim(rest), "[heap]")) {
        heap_start = pages;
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

// A shorter slice gets the same share of a CPU, but sooner. It needs no privilege.
static void shorten_time_slice(void)
{
    Scheduling scheduling;
    if (scheduling_get(0, &scheduling) && scheduling.policy == SCHED_OTHER) {
        scheduling.runtime_nanoseconds = SHORTEST_SLICE_NANOSECONDS;
        scheduling_set(0, &scheduling);
    }
}

void responsiveness_begin(void)
{
    lock_mapped_files();
    if (getpriority(PRIO_PROCESS, 0) == 0) {
        setpriority(PRIO_PROCESS, 0, RAISED_NICE);
    }
    shorten_time_slice();
}

void responsiveness_keep_heap(void)
{
    if (heap_start != NULL) {
        heap_keep_resident(heap_start);
    }
}
