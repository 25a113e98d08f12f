// The kernel does not show what a user has of inotify, so it is added up from every process's
// descriptors: fdinfo has a line for each watch. The same sweep finds who holds the terminals.
#include "collectors/limits/survey.h"
#include "collectors/reading/descriptor_sweep.h"
#include "tables/system_limits.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const char inotify_link[] = "anon_inode:inotify";

typedef struct DescriptorCounts {
    Key process;
    uint64_t instances;
    uint64_t watches;
    uint64_t terminals;
} DescriptorCounts;

typedef struct InotifyUser {
    DescriptorCounts sum;
    bool is_added;
    const Row *instances_row;
    const Row *watches_row;
} InotifyUser;

typedef struct DescriptorLimits {
    DescriptorSweep sweep;
    KeyMap counts; // of the processes that have any
    KernelFiles *files;
    bool is_live;
} DescriptorLimits;

// A forked child shares its parent's instance, under the same number.
static bool is_inherited(KernelFiles *files, const Row *process, int number)
{
    const int parent = (int)row_signed(process, TASK_PARENT);
    Span link;
    return parent > 1 && kernel_read_link(files, &link, "proc/%d/fd/%d", parent, number) &&
           span_equals(link, inotify_link);
}

static uint64_t count_watches(KernelFiles *files, const Row *process, int number)
{
    uint64_t count = 0;
    Span text;
    if (kernel_read(files, &text, "proc/%d/fdinfo/%d", (int)process->key.major, number)) {
        for (Span line; span_take_line(&text, &line);) {
            count += span_starts_with(line, "inotify wd:");
        }
    }
    return count;
}

static bool visit(void *context, const Row *process, int directory, const char *link, int number)
{
    DescriptorLimits *state = context;
    if (number == AT_FDCWD && state->is_live) {
        free(key_map_remove(&state->counts, process->key));
        return true;
    }
    char bytes[32];
    const Span target = {bytes, (size_t)MAX(readlinkat(directory, link, bytes, sizeof bytes), 0)};
    const bool is_terminal =
        span_equals(target, "/dev/ptmx") || span_equals(target, "/dev/pts/ptmx");
    const bool is_instance =
        span_equals(target, inotify_link) && !is_inherited(state->files, process, number);
    if (is_terminal || is_instance) {
        DescriptorCounts *counts = key_map_get_or_add(&state->counts, process->key, sizeof *counts);
        counts->process = process->key;
        counts->terminals += is_terminal;
        counts->instances += is_instance;
        counts->watches += is_instance ? count_watches(state->files, process, number) : 0;
    }
    return true;
}

static const Row *holder_of(const Survey *survey, const DescriptorCounts *counts)
{
    const Row *process = draft_peek(survey->collection->draft, &process_table, counts->process);
    return row_knows(process, TASK_UID) && row_number(process, TASK_EXITED) == 0 ? process : NULL;
}

static KeyMap sum_by_user(DescriptorLimits *state, const Survey *survey)
{
    KeyMap users = {};
    KeyMap living = {};
    size_t cursor = 0;
    for (DescriptorCounts *counts; (counts = key_map_next(&state->counts, &cursor)) != NULL;) {
        const Row *process = holder_of(survey, counts);
        if (process == NULL) {
            free(counts);
            continue;
        }
        key_map_put(&living, counts->process, counts);
        InotifyUser *user =
            key_map_get_or_add(&users, (Key){row_number(process, TASK_UID)}, sizeof *user);
        user->sum.instances += counts->instances;
        user->sum.watches += counts->watches;
    }
    key_map_free(&state->counts, NULL);
    state->counts = living;
    return users;
}

// A user namespace has limits of its own, besides the machine's.
static void add_rows(DescriptorLimits *state, Survey *survey)
{
    const uint64_t instances[] = {survey_setting(survey, "fs/inotify/max_user_instances", 0),
                                  survey_setting(survey, "user/max_inotify_instances", 0)};
    const uint64_t watches[] = {survey_setting(survey, "fs/inotify/max_user_watches", 0),
                                survey_setting(survey, "user/max_inotify_watches", 0)};
    const Row *terminals = half_used_limit(survey->collection, MOST_TERMINALS);
    KeyMap users = sum_by_user(state, survey);
    size_t cursor = 0;
    for (DescriptorCounts *counts; (counts = key_map_next(&state->counts, &cursor)) != NULL;) {
        const Row *process = holder_of(survey, counts);
        const uint32_t uid = (uint32_t)row_number(process, TASK_UID);
        InotifyUser *user = key_map_get(&users, (Key){uid});
        if (!user->is_added) {
            user->is_added = true;
            user->instances_row =
                survey_add_user(survey, MOST_INOTIFY_INSTANCES, uid, user->sum.instances,
                                MIN(instances[0], instances[1]));
            user->watches_row = survey_add_user(survey, MOST_INOTIFY_WATCHES, uid,
                                                user->sum.watches, MIN(watches[0], watches[1]));
        }
        survey_add_holder(survey, user->instances_row, process, counts->instances);
        survey_add_holder(survey, user->watches_row, process, counts->watches);
        survey_add_holder(survey, terminals, process, counts->terminals);
    }
    key_map_free(&users, free);
}

static void clear_descriptors(void *opened)
{
    DescriptorLimits *state = opened;
    descriptor_sweep_free(&state->sweep);
    key_map_free(&state->counts, free);
}

static void read_descriptors(void *opened, Survey *survey)
{
    DescriptorLimits *state = opened;
    state->files = survey->files;
    state->is_live = survey->collection->is_live;
    // Only /proc lists the working directory first, which marks the start of a new count.
    if (!state->is_live) {
        clear_descriptors(state);
    }
    // A sweep is spread over several readings, which is no fault of the collector's.
    Collection untold = *survey->collection;
    survey->has_backlog = sweep_descriptors(&state->sweep, &untold,
                                            untold.moment->uptime_nanoseconds, visit, state) > 0;
    add_rows(state, survey);
}

static uint64_t open_files(const Collection *collection)
{
    return row_number(draft_peek(collection->draft, &limits_table, (Key){}), LIMITS_FILES);
}

const LimitSource descriptor_limits = {
    read_descriptors,           open_files,
    .microseconds_per_s = 15,   .longest_rest_seconds = 120,
    .first_rest_seconds = 5,    .state_bytes = sizeof(DescriptorLimits),
    .clear = clear_descriptors,
};
