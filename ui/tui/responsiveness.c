// Not mlockall: it locks all or nothing, and under a limit it makes the stack's growth or a later
// allocation fail. Pages are locked as they are first used, so none is added. But `ulimit -l` is
// charged for all that is asked for, used or not, so under it the pages that matter most go first.
#include "ui/tui/responsiveness.h"

#include "base/allocate.h"
#include "base/heap.h"
#include "base/privileges.h"
#include "base/scheduling.h"
#include "base/span.h"
#include "collectors/reading/maps_line.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RAISED_NICE = -10, // nine times the share of an ordinary thread
    SHORTEST_SLICE_NANOSECONDS = 100000,
    HEAP_PART_OF_LIMIT = 4,      // a quarter is kept from the files
    MOST_PAGES_OF_A_FILE = 4096, // beyond which is only a whole archive of locales
};

static const uint64_t page_is_present = 1ULL << 63;

typedef struct PageRange {
    const char *start;
    size_t bytes;
} PageRange;

static const char *heap_start;
static bool awaits_first_frame;

// The dashboard answers without these.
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

static bool parse_mapping(const char *text, PageRange *mapping)
{
    MapsLine line;
    if (!maps_line_parse(span_of(text), &line)) {
        return false;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    *mapping = (PageRange){(const char *)(uintptr_t)line.start, (size_t)(line.end - line.start)};
    return true;
}

static void lock_whole(PageRange mapping)
{
    mlock2(mapping.start, mapping.bytes, MLOCK_ONFAULT);
}

static void lock_used_pages(PageRange mapping)
{
    const size_t page_bytes = (size_t)getpagesize();
    const off_t offset = (off_t)((uintptr_t)mapping.start / page_bytes * sizeof(uint64_t));
    uint64_t pages[MOST_PAGES_OF_A_FILE];
    const size_t wanted = MIN(mapping.bytes / page_bytes, LENGTH_OF(pages));
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0) {
        return;
    }
    const ssize_t read_bytes = pread(pagemap, pages, wanted * sizeof *pages, offset);
    close(pagemap);
    const size_t count = (size_t)MAX(read_bytes, 0) / sizeof *pages;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && (pages[end] & page_is_present) != 0) {
            end++;
        }
        if (end > first) {
            lock_whole((PageRange){mapping.start + first * page_bytes, (end - first) * page_bytes});
        }
    }
}

// The program comes before its libraries. Locking changes the list, so all of it is read first.
static void lock_mapped_files(void (*lock)(PageRange))
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps == NULL) {
        return;
    }
    ARRAY_OF(PageRange) files = {};
    char *line = NULL;
    PageRange mapping;
    for (size_t capacity = 0;
         getline(&line, &capacity, maps) > 0 && parse_mapping(line, &mapping);) {
        if (strchr(line, '/') != NULL && !serves_only_probes(line)) {
            ARRAY_PUSH(&files, mapping);
        } else if (heap_start == NULL && strstr(line, "[heap]") != NULL) {
            heap_start = mapping.start;
        }
    }
    free(line);
    fclose(maps);
    for (size_t index = 0; index < files.count; index++) {
        lock(files.items[index]);
    }
    free(files.items);
}

// What a whole refresh has used, and then as much of the rest as fits. Meanwhile an untouched
// mapping holds the heap's part of the limit.
static void lock_within_limit(size_t limit_bytes)
{
    const size_t held_bytes = limit_bytes / HEAP_PART_OF_LIMIT;
    char *held = mmap(NULL, held_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (held != MAP_FAILED) {
        lock_whole((PageRange){held, held_bytes});
        lock_mapped_files(lock_used_pages);
        lock_mapped_files(lock_whole);
        munmap(held, held_bytes);
    }
}

// SIZE_MAX where there is none.
static size_t lock_limit_bytes(void)
{
    struct rlimit limit;
    const bool is_limited =
        !privileges_have(CAP_IPC_LOCK) && getrlimit(RLIMIT_MEMLOCK, &limit) == 0;
    return is_limited ? (size_t)MIN(limit.rlim_cur, SIZE_MAX) : SIZE_MAX;
}

// A shorter slice gets the same share of a CPU, but sooner. It needs no privilege.
static void shorten_time_slice(void)
{
    Scheduling scheduling;
    if (scheduling_get(0, &scheduling) && scheduling.policy == SCHED_OTHER) {
        scheduling.runtime_nanoseconds = SHORTEST_SLICE_NANOSECONDS;
        scheduling_set(&scheduling);
    }
}

void responsiveness_begin(void)
{
    awaits_first_frame = lock_limit_bytes() != SIZE_MAX;
    if (!awaits_first_frame) {
        lock_mapped_files(lock_whole);
    }
    if (getpriority(PRIO_PROCESS, 0) == 0) {
        setpriority(PRIO_PROCESS, 0, RAISED_NICE);
    }
    shorten_time_slice();
}

void responsiveness_keep_memory(void)
{
    if (awaits_first_frame) {
        awaits_first_frame = false;
        lock_within_limit(lock_limit_bytes());
    }
    if (heap_start != NULL) {
        heap_keep_resident(heap_start);
    }
}
