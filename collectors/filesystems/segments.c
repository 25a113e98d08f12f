// /proc/sysvipc/shm lists the segments of the IPC namespace in which it is opened, for any user.
// Entering another takes CAP_SYS_ADMIN.
#include "collectors/filesystems/segments.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/reading/kernel_files.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// The numbers that follow the key.
enum {
    AT_ID = 0,
    AT_CREATOR = 3,
    AT_CHANGE_TIME = 12,
    AT_RESIDENT = 13,
    AT_SWAP = 14,
    NUMBER_COUNT
};

// Both times are rounded to the second.
enum { CLOCK_SLACK_SECONDS = 2 };

// A process that started after the segment was made has only inherited the id.
static bool is_creator_alive(const Collection *collection, const uint64_t numbers[])
{
    const Moment *now = collection->moment;
    const Row *process =
        table_find_last(draft_settle(collection->draft, &process_table), numbers[AT_CREATOR]);
    const int64_t boot_seconds =
        (now->wall_nanoseconds - now->uptime_nanoseconds) / NANOSECONDS_PER_SECOND;
    return process != NULL && row_number(process, TASK_EXITED) == 0 &&
           (uint64_t)boot_seconds + process->key.minor / now->ticks_per_second <=
               numbers[AT_CHANGE_TIME] + CLOCK_SLACK_SECONDS;
}

// `member` stands for the namespace.
static void add_segment(Collection *collection, int member, const uint64_t numbers[])
{
    const uint64_t creator = is_creator_alive(collection, numbers) ? numbers[AT_CREATOR] : 0;
    Row *row =
        draft_row(collection->draft, &large_file_table, file_key(0, (uint64_t)member, creator));
    row_add(row, LARGE_FILE_SIZE,
            numbers[AT_RESIDENT] / SECTOR_BYTES + numbers[AT_SWAP] / SECTOR_BYTES);
    row_add(row, LARGE_FILE_FILES, 1);
    row_set(row, LARGE_FILE_IN_MEMORY, true);
    if (creator != 0) {
        row_set(row, LARGE_FILE_CREATOR, creator);
    }
    char *name = row_number(row, LARGE_FILE_FILES) == 1
                     ? format_string("System V segment %" PRIu64, numbers[AT_ID])
                     : copy_string("System V segments");
    row_set_string(row, LARGE_FILE_PATH, name);
    free(name);
}

static void read_segments(Collection *collection, int member)
{
    Span text;
    if (!kernel_read(collection->files, &text, "proc/sysvipc/shm")) {
        return;
    }
    for (Span line; span_take_line(&text, &line);) {
        int64_t key = 0;
        uint64_t numbers[NUMBER_COUNT];
        if (span_take_signed(&line, &key) &&
            span_take_numbers(&line, numbers, NUMBER_COUNT) == NUMBER_COUNT &&
            numbers[AT_RESIDENT] + numbers[AT_SWAP] > 0) {
            add_segment(collection, member, numbers);
        }
    }
}

// Only this thread goes there, and only once it is sure of the way back.
static void read_elsewhere(Collection *collection, int home, int member)
{
    const int there = kernel_open(collection->files, "proc/%d/ns/ipc", member);
    if (there < 0) {
        return;
    }
    if (setns(home, CLONE_NEWIPC) == 0 && setns(there, CLONE_NEWIPC) == 0) {
        read_segments(collection, member);
        setns(home, CLONE_NEWIPC);
    }
    close(there);
}

void segments_collect(Collection *collection, const NamespaceMembers *others)
{
    read_segments(collection, 0);
    const int home =
        others->count > 0 ? kernel_open(collection->files, "proc/thread-self/ns/ipc") : -1;
    if (home >= 0) {
        for (size_t index = 0; index < others->count; index++) {
            read_elsewhere(collection, home, others->items[index]);
        }
        close(home);
    }
}
