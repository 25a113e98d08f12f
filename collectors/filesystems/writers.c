#include "collectors/filesystems/writers.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/filesystems/file_keys.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_FOLLOWED_FILES = 4096,
    REVIEWS_PER_SNAPSHOT = 512,
    MAX_ANCESTORS = 32,
    // One command that has ended is no fault of the shell that ran it.
    LEAST_ENDED_WRITERS = 3,
};

typedef struct FileWriter {
    Row *row; // a copy of it is published
    Key process;
    dev_t device;
    bool writes_itself;
    size_t ended_children;
    int last_child;
} FileWriter;

struct WrittenFile {
    Key key;
    FileHandle handle;
    Key writer; // the last
    uint64_t sectors;
    uint64_t charged_sectors; // to that writer
    bool is_charged_as_new;
};

// The top directories are open only during a snapshot, so that they keep no mount busy.
typedef struct WriterPass {
    FileWriters *state;
    SuspectMounts *suspects;
    Collection *collection;
    const Table *processes;
    KeyMap tops; // a descriptor by {device}
} WriterPass;

static void free_writer(void *writer)
{
    row_release(((FileWriter *)writer)->row);
    free(writer);
}

void file_writers_free(FileWriters *writers)
{
    closings_free(&writers->closings);
    key_map_free(&writers->writers, free_writer);
    key_map_free(&writers->files, free);
    free(writers->review_queue.items);
    *writers = (FileWriters){};
}

static int top_of(WriterPass *pass, dev_t device)
{
    int *top = key_map_get(&pass->tops, (Key){device});
    if (top == NULL) {
        const SuspectMount *suspect = suspect_on(pass->suspects, device);
        top = NEW(int);
        *top = suspect != NULL ? suspect_open(suspect->path, device) : -1;
        key_map_put(&pass->tops, (Key){device}, top);
    }
    return *top;
}

static void close_top(void *top)
{
    if (*(int *)top >= 0) {
        close(*(int *)top);
    }
    free(top);
}

// The process itself while it lives, or else its nearest ancestor that does.
static const Row *lasting_process(const Table *processes, int pid)
{
    const Row *process = table_find_last(processes, (uint64_t)pid);
    for (int depth = 0; row_number(process, TASK_EXITED) != 0; depth++) {
        process = depth < MAX_ANCESTORS
                      ? table_find_last(processes, row_number(process, TASK_PARENT))
                      : NULL;
    }
    return process;
}

// Short-lived processes that are alike share one row, so most of their ids lead nowhere. They are
// put down to whoever starts writers there, if only one does.
static FileWriter *only_spawner(const FileWriters *state, dev_t device)
{
    FileWriter *found = NULL;
    size_t count = 0;
    size_t cursor = 0;
    for (FileWriter *each; (each = key_map_next(&state->writers, &cursor)) != NULL;) {
        if (each->device == device && each->ended_children > 0) {
            found = each;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static FileWriter *obtain_writer(const WriterPass *pass, const Closing *closing, const Row *process)
{
    const Key key = file_key(closing->file.device, process->key.major, process->key.minor);
    FileWriter *writer = key_map_get(&pass->state->writers, key);
    if (writer == NULL) {
        writer = NEW(FileWriter);
        *writer =
            (FileWriter){row_new(&file_writer_table, key), process->key, closing->file.device};
        row_set(writer->row, FILE_WRITER_PID, process->key.major);
        row_set(writer->row, FILE_WRITER_ADDED, 0);
        row_set(writer->row, FILE_WRITER_NEW_FILES, 0);
        row_set(writer->row, FILE_WRITER_IN_MEMORY,
                suspect_on(pass->suspects, writer->device)->is_in_memory);
        row_set_signed(writer->row, FILE_WRITER_SINCE,
                       closing->watched_since->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND);
        key_map_put(&pass->state->writers, key, writer);
    }
    return writer;
}

static FileWriter *writer_of(const WriterPass *pass, const Closing *closing)
{
    const Row *process = lasting_process(pass->processes, closing->pid);
    FileWriter *writer = process != NULL ? obtain_writer(pass, closing, process)
                                         : only_spawner(pass->state, closing->file.device);
    if (writer != NULL && writer->process.major == (uint64_t)closing->pid) {
        writer->writes_itself = true;
    } else if (writer != NULL && writer->last_child != closing->pid) {
        writer->last_child = closing->pid;
        writer->ended_children++;
    }
    return writer;
}

static void subtract(Row *row, ColumnId column, uint64_t amount)
{
    row_set(row, column, row_number(row, column) - MIN(amount, row_number(row, column)));
}

// Takes what the file has lost off its writer.
static void shrink(const FileWriters *state, WrittenFile *file, uint64_t sectors, bool is_deleted)
{
    const uint64_t lost = MIN(file->charged_sectors, file->sectors - MIN(sectors, file->sectors));
    FileWriter *writer = key_map_get(&state->writers, file->writer);
    if (writer != NULL) {
        subtract(writer->row, FILE_WRITER_ADDED, lost);
        subtract(writer->row, FILE_WRITER_NEW_FILES, is_deleted && file->is_charged_as_new);
    }
    file->charged_sectors -= lost;
    file->sectors = MIN(sectors, file->sectors);
}

static bool is_born_since(const struct statx *status, const Moment *since)
{
    const struct timespec birth = {(time_t)status->stx_btime.tv_sec,
                                   (long)status->stx_btime.tv_nsec};
    return (status->stx_mask & STATX_BTIME) != 0 &&
           nanoseconds_from_timespec(birth) >= since->wall_nanoseconds;
}

// Of a file that is older than the watch, only what it gains from now on is known.
static void charge(FileWriters *state, FileWriter *writer, const Closing *closing,
                   const struct statx *status)
{
    const Key key = {closing->file.device, status->stx_ino};
    WrittenFile *known = key_map_get(&state->files, key);
    if (known != NULL &&
        memcmp(known->handle.bytes, closing->file.bytes, sizeof closing->file.bytes) != 0) {
        shrink(state, known, 0, true); // Its inode has gone to another file.
        *known = (WrittenFile){key, closing->file, writer->row->key, .is_charged_as_new = true};
        row_add(writer->row, FILE_WRITER_NEW_FILES, 1);
    }
    WrittenFile first = {key, closing->file, writer->row->key};
    WrittenFile *file = known != NULL ? known : &first;
    if (known == NULL) {
        first.is_charged_as_new = is_born_since(status, closing->watched_since);
        first.sectors = first.is_charged_as_new ? 0 : status->stx_blocks;
        row_add(writer->row, FILE_WRITER_NEW_FILES, first.is_charged_as_new);
    }
    shrink(state, file, status->stx_blocks, false);
    const uint64_t gain = status->stx_blocks - file->sectors;
    if (gain > 0 && !key_equals(file->writer, writer->row->key)) {
        *file = (WrittenFile){key, closing->file, writer->row->key};
    }
    file->sectors = status->stx_blocks;
    file->charged_sectors += gain;
    row_add(writer->row, FILE_WRITER_ADDED, gain);
    if (known == NULL && state->files.count < MAX_FOLLOWED_FILES) {
        known = NEW(WrittenFile);
        *known = first;
        key_map_put(&state->files, key, known);
    }
}

static void set_path(const WriterPass *pass, FileWriter *writer, const char *path)
{
    const SuspectMount *suspect = suspect_on(pass->suspects, writer->device);
    const char *seen = path != NULL ? suspect_file_seen(pass->suspects, pass->collection, suspect,
                                                        path, (int32_t)writer->process.major)
                                          .path
                                    : NULL;
    row_set_string(writer->row, FILE_WRITER_PATH, seen);
    row_set_string(writer->row, FILE_WRITER_HOST_PATH, seen != path ? path : NULL);
}

static void take_closings(WriterPass *pass)
{
    ClosingList closings = closings_take(&pass->state->closings);
    for (size_t index = 0; index < closings.count; index++) {
        const Closing *closing = &closings.items[index];
        struct statx status;
        char *path = NULL;
        if (look_at_handle(top_of(pass, closing->file.device), &closing->file, &status, &path)) {
            FileWriter *writer = writer_of(pass, closing);
            if (writer != NULL) {
                charge(pass->state, writer, closing, &status);
                set_path(pass, writer, path);
            }
        }
        free(path);
    }
    free(closings.items);
}

// No event tells who deletes a file, so they are looked at in turn.
static void review_files(WriterPass *pass)
{
    FileWriters *state = pass->state;
    if (state->review_queue.count == 0) {
        size_t cursor = 0;
        for (WrittenFile *file; (file = key_map_next(&state->files, &cursor)) != NULL;) {
            ARRAY_PUSH(&state->review_queue, file);
        }
    }
    for (int count = 0; count < REVIEWS_PER_SNAPSHOT && state->review_queue.count > 0; count++) {
        WrittenFile *file = state->review_queue.items[--state->review_queue.count];
        struct statx status;
        const bool exists =
            look_at_handle(top_of(pass, file->handle.device), &file->handle, &status, NULL);
        shrink(state, file, exists ? status.stx_blocks : 0, !exists);
        if (!exists) {
            free(key_map_remove(&state->files, file->key));
        }
    }
}

static void publish(const WriterPass *pass)
{
    Draft *draft = pass->collection->draft;
    const Table *filesystems = draft_settle(draft, &filesystem_table);
    KeyMapSweep sweep = {&pass->state->writers};
    for (FileWriter *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        const Row *process = table_find(pass->processes, each->process);
        if (process == NULL) {
            free_writer(key_map_sweep_remove(&sweep));
            continue;
        }
        row_set_string(each->row, FILE_WRITER_NAME, row_text(process, TASK_NAME));
        row_set_string(each->row, FILE_WRITER_MOUNT,
                       row_text(table_find_last(filesystems, each->device), FILESYSTEM_MOUNT));
        if (each->writes_itself || each->ended_children >= LEAST_ENDED_WRITERS) {
            draft_put_copy(draft, each->row);
        }
    }
}

void file_writers_collect(FileWriters *writers, SuspectMounts *suspects, bool has_new_suspects,
                          Collection *collection)
{
    if (has_new_suspects || writers->closings.descriptor == 0) {
        closings_watch(&writers->closings, suspects, collection->moment);
    }
    if (writers->closings.watches.count == 0 && writers->closings.error_number != 0) {
        collection_partial(collection, "fanotify: %s", strerror(writers->closings.error_number));
        collection_advise_root(collection, "run as root", "add CAP_SYS_ADMIN");
        return;
    }
    draft_begin(collection->draft, &file_writer_table);
    WriterPass pass = {writers, suspects, collection,
                       draft_settle(collection->draft, &process_table)};
    review_files(&pass);
    take_closings(&pass);
    publish(&pass);
    key_map_free(&pass.tops, close_top);
}
