// Regular files that are open for writing, or deleted and still open. A sweep of descriptors finds
// them, and each is then looked at in every snapshot, since another process may delete it.
// Where inodes run short, working directories count too: who makes many files holds none for long.
#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/filesystems/mapped_files.h"
#include "collectors/reading/descriptor_sweep.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/maps_line.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_OPEN_FILES = 5000,
    USED_PER_FREE_INODE = 9,
};

// A file that is open only for reading may be deleted while its holder sleeps.
static const int64_t sweep_lasting_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

typedef struct OpenFile {
    Key key;
    Key process;
    int descriptor;
    Key inode;         // {device, number}
    uint64_t run_time; // of its process, when the descriptor last led there
    HoldingFilesystem holder;
    bool is_writable;
    char *path;
} OpenFile;

typedef struct OpenFiles {
    DescriptorSweep sweep;
    int64_t sweep_began_nanoseconds;
    MappedFiles mappings;
    KeyMap by_key;
    KeyMap by_descriptor; // {pid, descriptor}
    Holders holders;
    // For one snapshot.
    const Collection *collection;
    KeyMap looks; // a struct statx by inode
} OpenFiles;

// Only what the kernel has cached, so that no server is asked.
static bool look_at(int directory, const char *link, struct statx *file)
{
    const unsigned wanted = STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BLOCKS | STATX_MNT_ID;
    return statx(directory, link, AT_STATX_DONT_SYNC, wanted, file) == 0;
}

static Key key_of(uint64_t pid, const struct statx *file)
{
    return file_key(device_of(file), pid, file->stx_ino);
}

static bool is_in_a_filesystem(Span path)
{
    return span_starts_with(path, "/") && !span_starts_with(path, "/proc/") &&
           !span_starts_with(path, "/sys/");
}

static const Row *filesystem_on(const OpenFiles *state, dev_t device)
{
    return table_find_last(state->holders.filesystems, device);
}

static bool is_short_of_inodes(const Row *filesystem)
{
    return row_number(filesystem, FILESYSTEM_INODES_USED) >
           USED_PER_FREE_INODE * row_number(filesystem, FILESYSTEM_INODES_FREE);
}

static bool is_any_short_of_inodes(const Table *filesystems)
{
    for (size_t index = 0; index < table_count(filesystems); index++) {
        if (is_short_of_inodes(filesystems->rows.items[index])) {
            return true;
        }
    }
    return false;
}

// Daemons sit in the root directory only to be out of the way.
static bool may_tell(Descriptor *descriptor, bool is_writable, struct statx *file)
{
    const Span path = target_of_descriptor(descriptor);
    if (descriptor->number == AT_FDCWD) {
        return path.length > 1 && look_at(descriptor->directory, descriptor->link, file);
    }
    return (is_writable || span_ends_with(path, " (deleted)")) &&
           look_at(descriptor->directory, descriptor->link, file) && S_ISREG(file->stx_mode);
}

static bool visit(void *context, Descriptor *descriptor)
{
    OpenFiles *state = context;
    const Row *process = descriptor->process;
    const int number = descriptor->number;
    const Key place = {process->key.major, (uint64_t)number};
    if (key_map_get(&state->by_descriptor, place) != NULL ||
        !is_in_a_filesystem(target_of_descriptor(descriptor))) {
        return true;
    }
    const bool is_directory = number == AT_FDCWD;
    const bool is_writable =
        !is_directory && descriptor_has_mode(descriptor->directory, descriptor->link, S_IWUSR);
    struct statx file;
    if (!may_tell(descriptor, is_writable, &file)) {
        return true;
    }
    OpenFile *known = key_map_get(&state->by_key, key_of(place.major, &file));
    if (known != NULL) {
        known->is_writable |= is_writable;
        return true;
    }
    const HoldingFilesystem holder =
        holder_of(&state->holders, state->collection, living_id_of(process), number, &file);
    if (!is_directory || is_short_of_inodes(filesystem_on(state, holder.device))) {
        OpenFile *found = NEW(OpenFile);
        *found = (OpenFile){key_of(place.major, &file),
                            process->key,
                            number,
                            {device_of(&file), file.stx_ino},
                            row_number(process, TASK_RUN_TIME),
                            holder,
                            is_writable,
                            format_string("%s%s", descriptor->target, is_directory ? "/" : "")};
        key_map_put(&state->by_key, found->key, found);
        key_map_put(&state->by_descriptor, place, found);
    }
    return state->by_key.count < MAX_OPEN_FILES;
}

// NULL if the descriptor no longer leads to it. Workers share their logs, and one that has not run
// still holds what it held, so another's look at the file serves it too.
static const struct statx *look_again(OpenFiles *state, OpenFile *open_file, const Row *process)
{
    const struct statx *shared = key_map_get(&state->looks, open_file->inode);
    if (shared != NULL && row_knows(process, TASK_RUN_TIME) &&
        row_number(process, TASK_RUN_TIME) == open_file->run_time) {
        return shared;
    }
    char link[64];
    if (open_file->descriptor == AT_FDCWD) {
        snprintf(link, sizeof link, "proc/%d/cwd", living_id_of(process));
    } else {
        snprintf(link, sizeof link, "proc/%d/fd/%d", living_id_of(process), open_file->descriptor);
    }
    struct statx file;
    if (!look_at(kernel_root(state->collection->files), link, &file) ||
        !key_equals(key_of(process->key.major, &file), open_file->key)) {
        return NULL;
    }
    open_file->run_time = row_number(process, TASK_RUN_TIME);
    struct statx *kept = key_map_get_or_add(&state->looks, open_file->inode, sizeof *kept);
    *kept = file;
    return kept;
}

// Returns false if it is no longer open.
static bool publish(OpenFiles *state, Collection *collection, OpenFile *open_file)
{
    const Row *process = draft_peek(collection->draft, &process_table, open_file->process);
    const struct statx *file = process != NULL ? look_again(state, open_file, process) : NULL;
    if (file == NULL) {
        return false;
    }
    Span path = span_of(open_file->path);
    if (file->stx_nlink == 0) {
        take_deleted_mark(&path);
    }
    Row *row = draft_row(collection->draft, &open_file_table, open_file->key);
    describe_holding(row, &state->holders, process, open_file->holder);
    row_set(row, OPEN_FILE_WRITABLE, open_file->is_writable);
    row_set_text(row, OPEN_FILE_PATH, path);
    row_set(row, OPEN_FILE_SIZE, file->stx_blocks);
    row_set(row, OPEN_FILE_DELETED, file->stx_nlink == 0);
    return true;
}

static void free_open_file(void *value)
{
    free(((OpenFile *)value)->path);
    free(value);
}

// Those that are not in the draft yet.
static void publish_all(OpenFiles *state, Collection *collection)
{
    KeyMapSweep sweep = {&state->by_key};
    for (OpenFile *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        if (draft_peek(collection->draft, &open_file_table, each->key) == NULL &&
            !publish(state, collection, each)) {
            key_map_remove(&state->by_descriptor,
                           (Key){each->process.major, (uint64_t)each->descriptor});
            free_open_file(key_map_sweep_remove(&sweep));
        }
    }
}

static void collect(void *opened, Collection *collection)
{
    OpenFiles *state = opened;
    const Table *filesystems = draft_settle(collection->draft, &filesystem_table);
    holders_begin(&state->holders, filesystems);
    state->collection = collection;
    state->sweep.includes_working_directories = is_any_short_of_inodes(filesystems);
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (now - state->sweep_began_nanoseconds >= sweep_lasting_nanoseconds) {
        descriptor_sweep_free(&state->sweep);
        state->sweep_began_nanoseconds = now;
    }
    draft_begin(collection->draft, &open_file_table);
    publish_all(state, collection);
    if (state->by_key.count < MAX_OPEN_FILES) {
        sweep_descriptors(&state->sweep, collection, INT64_MAX, visit, state);
        publish_all(state, collection);
    } else {
        collection_partial(collection, "only the first %d files are followed", MAX_OPEN_FILES);
    }
    key_map_free(&state->looks, free);
    if (wants_detail(collection->wants, DETAIL_MAPPED_FILES)) {
        mapped_files_collect(&state->mappings, &state->holders, collection);
    } else {
        mapped_files_free(&state->mappings);
    }
}

// The next search looks at every process again.
static void stop(void *opened)
{
    OpenFiles *state = opened;
    descriptor_sweep_free(&state->sweep);
    mapped_files_free(&state->mappings);
}

static void *open_state(void)
{
    return NEW(OpenFiles);
}

static void close_state(void *opened)
{
    OpenFiles *state = opened;
    stop(state);
    holders_free(&state->holders);
    key_map_free(&state->by_descriptor, NULL);
    key_map_free(&state->by_key, free_open_file);
    free(state);
}

const Collector open_files_collector = {
    .name = "open_files",
    .tables = {&open_file_table},
    .owns_tables = true,
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_state,
    .collect = collect,
    .stop = stop,
    .close = close_state,
};
