// What fills tmpfs, shared memory and filesystems that run short, and who writes it.
#include "collectors/filesystems/large_files.h"
#include "collectors/filesystems/segments.h"
#include "collectors/filesystems/writers.h"
#include "tables/filesystem.h"

#include <stdlib.h>

typedef struct Contents {
    SuspectMounts suspects;
    LargeFiles large_files;
    FileWriters writers;
} Contents;

static void collect(void *opened, Collection *collection)
{
    Contents *state = opened;
    draft_begin(collection->draft, &large_file_table);
    const bool has_new_suspects =
        collection->is_live && suspects_refresh(&state->suspects, collection);
    segments_collect(collection, &state->suspects.ipc_members);
    if (!collection->is_live) {
        collection_partial(collection, "a sysroot has no files");
        return;
    }
    if (wants_table(collection->wants, &file_writer_table)) {
        file_writers_collect(&state->writers, &state->suspects, has_new_suspects, collection);
    } else {
        file_writers_free(&state->writers);
    }
    large_files_collect(&state->large_files, &state->suspects, collection);
}

static void *open_contents(void)
{
    return NEW(Contents);
}

static void stop(void *opened)
{
    Contents *state = opened;
    file_writers_free(&state->writers);
    large_files_free(&state->large_files);
    suspects_free(&state->suspects);
}

static void close_contents(void *opened)
{
    stop(opened);
    free(opened);
}

const Collector contents_collector = {
    .name = "contents",
    .tables = {&large_file_table, &file_writer_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_contents,
    .collect = collect,
    .stop = stop,
    .close = close_contents,
};
