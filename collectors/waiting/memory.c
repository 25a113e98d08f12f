#include "collectors/waiting/memory.h"

#include "collectors/waiting/reader.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_REMEMBERED_PROCESSES = 4096, MOST_TITLE_BYTES = 400, REACH_REST_PER_COST = 200 };

typedef struct Reach {
    Pace pace;
    bool is_open;
} Reach;

// Only a writer that waits for the lock, or holds it, keeps readers out. Fork is among the unknown.
static bool may_hold_up_readers(KernelFiles *files, WatchedTask task)
{
    ThreadState thread;
    if (!thread_state_read_without_account(files, task, &thread) || thread.letter != 'D') {
        return false;
    }
    Span channel = span_of("");
    thread_file_read(files, task, "wchan", &channel);
    return thread.call == CALL_MAPS_MEMORY || strstr(channel.bytes, "mmap") != NULL ||
           strstr(channel.bytes, "vma") != NULL;
}

// Whether its memory, mappings and command line can be read without waiting.
static bool memory_is_within_reach(WaitReader *reader, pid_t pid)
{
    if (reader->memories.count > MOST_REMEMBERED_PROCESSES) {
        key_map_free(&reader->memories, free);
    }
    Reach *reach = key_map_get_or_add(&reader->memories, (Key){(uint64_t)pid}, sizeof *reach);
    if (pace_begin(&reach->pace)) {
        PidList tids = {};
        threads_of(reader->files, pid, &tids);
        reach->is_open = true;
        for (size_t index = 0; reach->is_open && index < tids.count; index++) {
            reach->is_open =
                !may_hold_up_readers(reader->files, (WatchedTask){pid, tids.items[index]});
        }
        free(tids.items);
        pace_end(&reach->pace, reach->is_open ? REACH_REST_PER_COST : reader->effort.rest_per_cost);
    }
    return reach->is_open;
}

size_t memory_read(WaitReader *reader, WatchedTask task, uint64_t address, void *bytes,
                   size_t count)
{
    const int descriptor =
        memory_is_within_reach(reader, task.pid)
            ? kernel_open(reader->files, "proc/%d/task/%d/mem", task.pid, task.tid)
            : -1;
    if (descriptor < 0) {
        return 0;
    }
    const ssize_t length = pread(descriptor, bytes, count, (off_t)address);
    close(descriptor);
    return (size_t)MAX(length, 0);
}

void title_read(WaitReader *reader, pid_t pid, Buffer *title)
{
    title->length = 0;
    Span text;
    if (!memory_is_within_reach(reader, pid) ||
        !thread_file_read(reader->files, (WatchedTask){pid, pid}, "cmdline", &text)) {
        return;
    }
    text.length = MIN(text.length, MOST_TITLE_BYTES);
    for (Span word; span_take_until(&text, '\0', &word);) {
        word = span_trim(word);
        buffer_append(title, " ", title->length > 0 && word.length > 0);
        buffer_append(title, word.bytes, word.length);
    }
}
