#include "collectors/filesystems/large_files.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/filesystems/walk_work.h"
#include "tables/filesystem.h"

#include <stdlib.h>

// So walking a filesystem takes at most half a percent of a CPU.
enum { REST_PER_COST = 200 };

static const int64_t patience_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
// A file can be renamed or deleted with no change in the space that is used.
static const int64_t lasting_nanoseconds = 30 * NANOSECONDS_PER_SECOND;

typedef struct WalkState {
    WalkResult result;
    int64_t asked_nanoseconds;
    int64_t renewed_nanoseconds;
    bool is_under_way;
} WalkState;

void large_files_free(LargeFiles *files)
{
    key_map_free(&files->surveys, free);
    workers_free(files->workers);
    *files = (LargeFiles){};
}

static void ask_if_due(Workers *workers, const SuspectMount *suspect, WalkState *survey,
                       int64_t now_nanoseconds)
{
    if (survey->is_under_way || now_nanoseconds - survey->asked_nanoseconds <
                                    REST_PER_COST * survey->result.cost_nanoseconds) {
        return;
    }
    const bool may_stand = survey->renewed_nanoseconds != 0 &&
                           now_nanoseconds - survey->renewed_nanoseconds < lasting_nanoseconds;
    survey->renewed_nanoseconds = may_stand ? survey->renewed_nanoseconds : now_nanoseconds;
    survey->asked_nanoseconds = now_nanoseconds;
    survey->is_under_way = true;
    workers_submit(workers, &walk_work_new(suspect, may_stand ? &survey->result : NULL)->work);
}

static void ask(LargeFiles *files, const SuspectMounts *suspects, int64_t now_nanoseconds)
{
    KeyMap surveys = {};
    for (size_t index = 0; index < suspects->list.count; index++) {
        const SuspectMount *suspect = &suspects->list.items[index];
        WalkState *survey = key_map_remove(&files->surveys, (Key){suspect->device});
        survey = survey != NULL ? survey : NEW(WalkState);
        key_map_put(&surveys, (Key){suspect->device}, survey);
        ask_if_due(files->workers, suspect, survey, now_nanoseconds);
    }
    key_map_free(&files->surveys, free);
    files->surveys = surveys;
    workers_wait(files->workers, patience_nanoseconds);
    for (WorkItem *work; (work = workers_take(files->workers)) != NULL; free(work)) {
        const WalkWork *answer = (WalkWork *)work;
        WalkState *survey = key_map_get(&files->surveys, (Key){answer->device});
        if (survey != NULL) {
            survey->result = answer->result;
            survey->is_under_way = false;
        }
    }
}

static void publish(Collection *collection, SuspectMounts *suspects, const SuspectMount *suspect,
                    const WalkResult *result)
{
    const Table *filesystems = draft_settle(collection->draft, &filesystem_table);
    const char *mount = row_text(table_find_last(filesystems, suspect->device), FILESYSTEM_MOUNT);
    for (const LargeFile *file = result->largest; file < result->largest + result->count; file++) {
        Row *row =
            draft_row(collection->draft, &large_file_table, file_key(file->device, 0, file->inode));
        char *path = format_string("%s%s", strcmp(suspect->point, "/") == 0 ? "" : suspect->point,
                                   file->path);
        const SeenFile seen = suspect_file_seen(suspects, collection, suspect, path, 0);
        row_set_string(row, LARGE_FILE_PATH, seen.path);
        row_set_string(row, LARGE_FILE_HOST_PATH, seen.path != path ? path : NULL);
        row_set_string(row, LARGE_FILE_CONTAINER, seen.container);
        free(path);
        row_set_string(row, LARGE_FILE_MOUNT, mount);
        row_set(row, LARGE_FILE_SIZE, file->sectors);
        row_set(row, LARGE_FILE_FILES, file->files);
        row_set(row, LARGE_FILE_IN_MEMORY, suspect->is_in_memory);
    }
    if (result->is_cut_short) {
        collection_partial(collection, "only %d files of a filesystem are looked at",
                           MAX_WALKED_FILES);
    }
}

void large_files_collect(LargeFiles *files, SuspectMounts *suspects, Collection *collection)
{
    files->workers = files->workers != NULL ? files->workers : workers_new();
    ask(files, suspects, collection->moment->uptime_nanoseconds);
    for (size_t index = 0; index < suspects->list.count; index++) {
        const SuspectMount *suspect = &suspects->list.items[index];
        const WalkState *survey = key_map_get(&files->surveys, (Key){suspect->device});
        publish(collection, suspects, suspect, &survey->result);
    }
}
