#include "collectors/filesystems/mapped_files.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/filesystems/mapping_work.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <stdlib.h>

enum { MOST_LOOKS_PER_SNAPSHOT = 256 };

static const int64_t patience_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
// Another process may delete a file while the one that maps it sleeps.
static const int64_t lasting_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct MappingLook {
    const Row *process;        // valid during a snapshot
    uint64_t shared_pages;     // the process's, at the last look
    int64_t asked_nanoseconds; // 0 before the first
    bool is_under_way;
    ARRAY_OF(MappedFile) files;
} MappingLook;

typedef ARRAY_OF(MappingLook *) MappingQueue;

static void free_look(void *look)
{
    free(((MappingLook *)look)->files.items);
    free(look);
}

void mapped_files_free(MappedFiles *mappings)
{
    key_map_free(&mappings->looks, free_look);
    workers_free(mappings->workers);
    *mappings = (MappedFiles){};
}

// A mapping that is made, filled or given up shows in the process's resident file pages.
static bool is_due(const MappingLook *look, int64_t now_nanoseconds)
{
    return !look->is_under_way &&
           (look->asked_nanoseconds == 0 ||
            look->shared_pages != row_number(look->process, TASK_SHARED) ||
            now_nanoseconds - look->asked_nanoseconds >= lasting_nanoseconds);
}

// Whoever has waited longest, and then whoever maps most.
static int compare_turns(const void *left, const void *right)
{
    const MappingLook *first = *(MappingLook *const *)left;
    const MappingLook *second = *(MappingLook *const *)right;
    const int order = COMPARE(first->asked_nanoseconds, second->asked_nanoseconds);
    return order != 0 ? order
                      : COMPARE(row_number(second->process, TASK_SHARED),
                                row_number(first->process, TASK_SHARED));
}

// Forgets the processes that have ended, and returns the looks that are due.
static MappingQueue follow_processes(MappedFiles *mappings, const Collection *collection)
{
    const Table *processes = draft_settle(collection->draft, &process_table);
    KeyMap looks = {};
    MappingQueue due = {};
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        if (row_number(process, TASK_VIRTUAL) == 0) {
            continue;
        }
        MappingLook *look = key_map_remove(&mappings->looks, process->key);
        look = look != NULL ? look : NEW(MappingLook);
        look->process = process;
        key_map_put(&looks, process->key, look);
        if (is_due(look, collection->moment->uptime_nanoseconds)) {
            ARRAY_PUSH(&due, look);
        }
    }
    key_map_free(&mappings->looks, free_look);
    mappings->looks = looks;
    return due;
}

static void ask(MappedFiles *mappings, const Collection *collection)
{
    MappingQueue due = follow_processes(mappings, collection);
    ARRAY_SORT(&due, compare_turns);
    for (size_t index = 0; index < due.count && index < MOST_LOOKS_PER_SNAPSHOT; index++) {
        MappingLook *look = due.items[index];
        look->shared_pages = row_number(look->process, TASK_SHARED);
        look->asked_nanoseconds = collection->moment->uptime_nanoseconds;
        look->is_under_way = true;
        MappingWork *question = mapping_work_new(look->process->key, living_id_of(look->process));
        workers_submit(mappings->workers, &question->work);
    }
    free(due.items);
    workers_wait(mappings->workers, patience_nanoseconds);
}

static void take_answers(const MappedFiles *mappings)
{
    for (WorkItem *work; (work = workers_take(mappings->workers)) != NULL; free(work)) {
        const MappingWork *answer = (MappingWork *)work;
        MappingLook *look = key_map_get(&mappings->looks, answer->process);
        if (look != NULL) {
            look->is_under_way = false;
            look->files.count = 0;
            for (size_t index = 0; index < answer->count; index++) {
                ARRAY_PUSH(&look->files, answer->files[index]);
            }
        }
    }
}

// What a descriptor tells of the same file is fresher.
static void publish(Holders *holders, Collection *collection, const Row *process,
                    const MappedFile *file)
{
    const uint64_t pid = process->key.major;
    const HoldingFilesystem holder =
        holder_of_mapping(holders, collection, living_id_of(process), file->mount_device);
    Row *row =
        draft_row(collection->draft, &open_file_table, file_key(file->device, pid, file->inode));
    if (!row_knows(row, OPEN_FILE_PID)) {
        describe_holding(row, holders, process, holder);
        row_set_string(row, OPEN_FILE_PATH, file->path);
        row_set(row, OPEN_FILE_DELETED, file->is_deleted);
        if (file->knows_size) {
            row_set(row, OPEN_FILE_SIZE, file->sectors);
        }
    }
    row_set(row, OPEN_FILE_WRITABLE, row_number(row, OPEN_FILE_WRITABLE) != 0 || file->is_writable);
    row_set(row, OPEN_FILE_MAPPED, file->mapped_bytes);
}

void mapped_files_collect(MappedFiles *mappings, Holders *holders, Collection *collection)
{
    mappings->workers = mappings->workers != NULL ? mappings->workers : workers_new();
    ask(mappings, collection);
    take_answers(mappings);
    size_t cursor = 0;
    for (const MappingLook *look; (look = key_map_next(&mappings->looks, &cursor)) != NULL;) {
        for (size_t index = 0; index < look->files.count; index++) {
            publish(holders, collection, look->process, &look->files.items[index]);
        }
    }
}
