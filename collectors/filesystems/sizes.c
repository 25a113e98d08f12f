#include "collectors/filesystems/sizes.h"

#include "base/clock.h"
#include "tables/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>

static const int64_t patience_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;
// Asking these costs a message to a server or a daemon.
static const int64_t remote_period_milliseconds = 10000;

// Of those in memory, while the machine's shared memory stands still: only empty files, or a swap
// of space between two of them, can have changed any.
enum { MOST_ASKED_WITHOUT_CAUSE = 200 };

typedef struct SizeRound {
    const KeyMap *filesystems;
    Workers *workers;
    int64_t now_milliseconds;
    uint64_t number;
    uint64_t rounds_between_turns; // for those in memory
    size_t unasked_count;
} SizeRound;

static void take_figures(Filesystem *filesystem, const SizeWork *answer)
{
    size_work_fill(answer, filesystem->row);
    if (filesystem->is_remote) {
        row_set_signed(filesystem->row, FILESYSTEM_ASKED_AT, filesystem->asked_milliseconds);
    }
    const bool is_read_only = (answer->size.f_flags & ST_RDONLY) != 0;
    filesystem->health.has_changed |= is_read_only && !filesystem->health.is_listed_read_only;
}

// Any other error, such as a stale handle or a dead daemon, leaves it marked as silent.
static void take_answer(Filesystem *filesystem, const SizeWork *answer)
{
    row_edit(&filesystem->row);
    const int error = answer->error_number;
    const bool is_refused = error == EACCES || error == EPERM;
    const bool is_absent = error == ENOENT || error == ENOSYS;
    filesystem->is_forbidden = is_refused && !filesystem->is_fuse;
    // Another user's FUSE mount is closed even to root.
    filesystem->has_no_size =
        error == 0 ? answer->size.f_blocks == 0 : is_absent || (is_refused && filesystem->is_fuse);
    filesystem->health.refuses_access = answer->is_shut_down;
    const bool is_failure = error != 0 && !is_refused && !is_absent;
    row_set_string(filesystem->row, FILESYSTEM_REFUSAL, is_failure ? strerror(error) : NULL);
    if (!is_failure) {
        row_forget(filesystem->row, FILESYSTEM_SILENT_SINCE);
    }
    if (error == 0) {
        take_figures(filesystem, answer);
    }
}

// For want of a thread or a process. That says nothing about the filesystem.
static void note_unasked(SizeRound *round, Filesystem *filesystem)
{
    row_forget(row_edit(&filesystem->row), FILESYSTEM_SILENT_SINCE);
    round->unasked_count++;
}

static void take_answers(SizeRound *round, bool are_late)
{
    for (WorkItem *work; (work = workers_take(round->workers)) != NULL; free(work)) {
        const SizeWork *answer = (const SizeWork *)work;
        Filesystem *filesystem = key_map_get(round->filesystems, (Key){answer->key.major});
        if (filesystem == NULL || filesystem->question != answer) {
            continue;
        }
        filesystem->question = NULL;
        filesystem->is_slow = are_late && filesystem->is_remote;
        if (answer->has_begun) {
            take_answer(filesystem, answer);
        } else {
            note_unasked(round, filesystem);
        }
    }
}

static Hazard hazard_for(const Filesystem *filesystem)
{
    if (filesystem->is_fuse) {
        return HAZARD_MAY_NEVER_END;
    }
    const bool is_xfs = strcmp(row_text(filesystem->row, FILESYSTEM_TYPE), "xfs") == 0;
    return is_xfs ? HAZARD_MAY_BE_SHUT_DOWN : HAZARD_NONE;
}

// The first time, even a prompt one may have to read a directory's permissions or a quota.
static void ask(SizeRound *round, Filesystem *filesystem)
{
    Row *row = row_edit(&filesystem->row);
    const bool answers_at_once = filesystem->is_prompt && filesystem->asked_milliseconds > 0;
    filesystem->asked_milliseconds = round->now_milliseconds;
    if (!row_knows(row, FILESYSTEM_SILENT_SINCE)) {
        row_set_signed(row, FILESYSTEM_SILENT_SINCE, round->now_milliseconds);
    }
    SizeWork *request =
        size_work_new(row->key, row_text(row, FILESYSTEM_MOUNT), hazard_for(filesystem));
    if (answers_at_once) {
        request->work.run(&request->work);
        take_answer(filesystem, request);
        free(request);
    } else {
        filesystem->question = request;
        workers_submit(round->workers, &request->work);
    }
}

// One whose last answer was an error is asked again at once, so that a single error soon passes.
static bool is_resting(const SizeRound *round, const Filesystem *filesystem)
{
    if (filesystem->asked_milliseconds == 0 || row_knows(filesystem->row, FILESYSTEM_REFUSAL)) {
        return false;
    }
    if (filesystem->is_in_memory) {
        return !filesystem->has_moved &&
               (filesystem->row->key.major + round->number) % round->rounds_between_turns != 0;
    }
    return filesystem->is_remote &&
           round->now_milliseconds - filesystem->asked_milliseconds < remote_period_milliseconds;
}

static void ask_those(SizeRound *round, bool are_slow)
{
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(round->filesystems, &cursor)) != NULL;) {
        if (each->question == NULL && each->is_slow == are_slow && !is_resting(round, each)) {
            ask(round, each);
        }
    }
}

// A question that has waited since an earlier round has not been put yet, so the silence begins
// anew.
static void mark_queued_unasked(SizeRound *round)
{
    size_t cursor = 0;
    for (Filesystem *each; (each = key_map_next(round->filesystems, &cursor)) != NULL;) {
        if (each->question != NULL && !each->question->has_begun) {
            row_set_signed(row_edit(&each->row), FILESYSTEM_SILENT_SINCE, round->now_milliseconds);
            round->unasked_count++;
        }
    }
}

static bool may_shared_memory_have_moved(SizeAsker *asker, const Draft *draft)
{
    const Row *memory = draft_peek(draft, &memory_table, (Key){});
    const uint64_t before_kib = asker->shared_kib;
    asker->shared_kib = row_number(memory, MEMORY_SHARED);
    return !row_knows(memory, MEMORY_SHARED) || asker->shared_kib != before_kib;
}

size_t ask_for_sizes(SizeAsker *asker, const KeyMap *filesystems, const Collection *collection)
{
    Workers *workers = asker->workers;
    SizeRound round = {
        .filesystems = filesystems,
        .workers = workers,
        .now_milliseconds = collection->moment->uptime_nanoseconds / NANOSECONDS_PER_MILLISECOND,
        .number = asker->round++,
        .rounds_between_turns = may_shared_memory_have_moved(asker, collection->draft)
                                    ? 1
                                    : filesystems->count / MOST_ASKED_WITHOUT_CAUSE + 1,
    };
    take_answers(&round, true);
    mark_queued_unasked(&round);
    ask_those(&round, false);
    workers_wait(workers, patience_nanoseconds);
    take_answers(&round, false);
    ask_those(&round, true);
    workers_start_all(workers);
    return round.unasked_count;
}
