// Nothing but the lines of /proc/PID/maps counts a process's mappings, and reading those takes its
// mmap_lock, so workers do it. One with fewer pages than half of the limit is passed over.
// The same lines show the rings of asynchronous I/O, which have two events for each slot.
#include "base/clock.h"
#include "collectors/limits/rotation.h"
#include "collectors/reading/maps_line.h"
#include "collectors/reading/workers.h"
#include "tables/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { RING_BYTES_PER_SLOT = 64 };

static const int64_t usual_patience_nanoseconds = 5 * NANOSECONDS_PER_MILLISECOND;
static const int64_t thorough_patience_nanoseconds = 500 * NANOSECONDS_PER_MILLISECOND;

typedef struct MapsCount {
    uint64_t mappings;
    uint64_t aio_slots;
} MapsCount;

typedef struct MapsWork {
    WorkItem item;
    int descriptor;
    Key process;
    MapsCount count;
    int64_t cpu_nanoseconds;
} MapsWork;

typedef struct MappingsLook {
    Turn turn;
    bool is_awaited;
    MapsCount count;
} MappingsLook;

typedef struct MappingLimits {
    Rotation rotation;
    Workers *workers;
    uint64_t most;
    const Row *aio; // if its holders are wanted
    int64_t deadline_nanoseconds;
} MappingLimits;

static void count_lines(WorkItem *item)
{
    MapsWork *work = (MapsWork *)item;
    const int64_t start = clock_thread_cpu_nanoseconds();
    FILE *maps = allocation_checked(fdopen(work->descriptor, "r"));
    work->descriptor = -1;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, maps)) > 0;) {
        const Span text = {line, (size_t)length};
        work->count.mappings++;
        MapsLine ring;
        if (span_ends_with(text, " /[aio] (deleted)\n") && maps_line_parse(text, &ring)) {
            work->count.aio_slots += (ring.end - ring.start) / RING_BYTES_PER_SLOT;
        }
    }
    free(line);
    fclose(maps);
    work->cpu_nanoseconds = clock_thread_cpu_nanoseconds() - start;
}

static void discard_work(WorkItem *item)
{
    const MapsWork *work = (MapsWork *)item;
    if (work->descriptor >= 0) {
        close(work->descriptor);
    }
    free(item);
}

static int compare_with_turn(const void *key, const void *turn)
{
    return key_compare(*(const Key *)key, (*(Turn *const *)turn)->key);
}

static void take_counts(MappingLimits *state, Survey *survey)
{
    for (MapsWork *work; (work = (MapsWork *)workers_take(state->workers)) != NULL; free(work)) {
        Turn **found = bsearch(&work->process, state->rotation.items, state->rotation.count,
                               sizeof(Turn *), compare_with_turn);
        survey->worker_nanoseconds += work->cpu_nanoseconds;
        if (found != NULL) {
            MappingsLook *look = (MappingsLook *)*found;
            look->count = work->count;
            look->is_awaited = false;
            look->turn.is_near = is_near_limit(MOST_MAPPINGS, work->count.mappings, state->most);
        }
    }
}

static void look_at(Turn *turn, Survey *survey, void *context)
{
    MappingLimits *state = context;
    MappingsLook *look = (MappingsLook *)turn;
    const uint64_t pages = row_number(turn->process, TASK_VIRTUAL) * BYTES_PER_KIB /
                           MAX(survey->collection->moment->page_bytes, 1);
    if (look->is_awaited) {
        return;
    }
    const int descriptor =
        is_half_used(pages, state->most) || state->aio != NULL
            ? kernel_open(survey->files, "proc/%d/maps", living_id_of(turn->process))
            : -1;
    if (descriptor < 0) {
        look->count = (MapsCount){};
        turn->is_near = false;
        return;
    }
    MapsWork *work = NEW(MapsWork);
    *work = (MapsWork){{count_lines, discard_work}, descriptor, turn->key};
    look->is_awaited = true;
    workers_submit(state->workers, &work->item);
    workers_wait(state->workers,
                 MAX(state->deadline_nanoseconds - clock_monotonic_nanoseconds(), 0));
    take_counts(state, survey);
    survey->is_out_of_time |= look->is_awaited;
}

static void read_mappings(void *opened, Survey *survey)
{
    MappingLimits *state = opened;
    state->workers = state->workers != NULL ? state->workers : workers_new();
    state->most = survey_setting(survey, "vm/max_map_count", 0);
    const Row *aio = half_used_limit(survey->collection, MOST_AIO_REQUESTS);
    rotation_update(&state->rotation, survey, sizeof(MappingsLook));
    for (size_t index = 0; aio != NULL && state->aio == NULL && index < state->rotation.count;
         index++) {
        state->rotation.items[index]->was_seen = false;
    }
    state->aio = aio;
    state->deadline_nanoseconds =
        clock_monotonic_nanoseconds() +
        (survey->is_thorough ? thorough_patience_nanoseconds : usual_patience_nanoseconds);
    if (state->rotation.count > 0) {
        take_counts(state, survey);
    }
    rotation_take_turns(&state->rotation, survey, look_at, state);
    for (size_t index = 0; index < state->rotation.count; index++) {
        const MappingsLook *look = (const MappingsLook *)state->rotation.items[index];
        const Row *process = look->turn.process;
        survey_add_process(survey, MOST_MAPPINGS, process, MIN(look->count.mappings, state->most),
                           state->most);
        survey_add_holder(survey, aio, process, look->count.aio_slots);
        survey->has_backlog |= look->is_awaited;
    }
}

static uint64_t wants_aio_holders(const Collection *collection)
{
    return half_used_limit(collection, MOST_AIO_REQUESTS) != NULL;
}

static void clear_mappings(void *opened)
{
    MappingLimits *state = opened;
    rotation_free(&state->rotation);
    workers_free(state->workers);
}

const LimitSource mapping_limits = {
    read_mappings,
    wants_aio_holders,
    .microseconds_per_s = 15,
    .longest_rest_seconds = 15,
    .first_rest_seconds = 3,
    .state_bytes = sizeof(MappingLimits),
    .clear = clear_mappings,
};
