// The limit table. Most of what it holds changes slowly and some is expensive, so each source rests
// in proportion to its cost, and its rows stand meanwhile. A sign or a near limit shortens the
// rest.
#include "base/clock.h"
#include "collectors/limits/survey.h"
#include "tables/finding.h"

#include <math.h>
#include <stdlib.h>

// Each name stands for `const LimitSource NAME_limits`. Those that find holders come last.
// clang-format off
#define ALL_SOURCES(SOURCE) \
    SOURCE(mirrored) SOURCE(machine) SOURCE(mount) SOURCE(ipc) SOURCE(network) SOURCE(port) \
    SOURCE(half_open) SOURCE(resource) SOURCE(mapping) SOURCE(descriptor)
// clang-format on

#define DECLARATION(name) extern const LimitSource name##_limits;
ALL_SOURCES(DECLARATION)

#define ADDRESS(name) &name##_limits,
static const LimitSource *const sources[] = {ALL_SOURCES(ADDRESS)};

static const double THOROUGH_REST_PER_COST = 50;
static const double URGENT_REST_PER_COST = 1000;
static const double BACKLOG_REST_PER_COST = 8000;
// A sign counts when it rises so far above its earlier peaks, which fade with each reading.
static const double RISE_OF_A_SIGN = 1.25;
static const double FADING_OF_A_SIGN = 0.9;

typedef struct PacedSource {
    void *state;
    Survey last;
    bool was_read;
    double since_seconds; // the uptime of the last reading, or of the first round
    double cost_seconds;
    double peak_sign;
} PacedSource;

typedef struct Headroom {
    PacedSource paced[LENGTH_OF(sources)];
} Headroom;

static bool has_risen(const PacedSource *paced, uint64_t sign)
{
    return (double)sign > RISE_OF_A_SIGN * paced->peak_sign;
}

static double rest_seconds(const LimitSource *source, const PacedSource *paced,
                           const Survey *survey, uint64_t sign)
{
    if (survey->is_thorough) {
        return THOROUGH_REST_PER_COST * paced->cost_seconds;
    }
    if (!paced->was_read) {
        return source->first_rest_seconds;
    }
    double rest_per_cost = 1e6 / source->microseconds_per_s;
    if (paced->last.is_near || has_risen(paced, sign)) {
        rest_per_cost = URGENT_REST_PER_COST;
    } else if (paced->last.has_backlog) {
        rest_per_cost = BACKLOG_REST_PER_COST;
    }
    return fmin(rest_per_cost * paced->cost_seconds, source->longest_rest_seconds);
}

static void free_rows(Survey *survey)
{
    for (size_t index = 0; index < survey->rows.count; index++) {
        row_release(survey->rows.items[index]);
    }
    free(survey->rows.items);
}

// A check has to know now, and so has whoever asks for the table itself and not for findings.
static bool must_be_thorough(const Collection *collection)
{
    return !collection->is_live || wants_detail(collection->wants, DETAIL_OPEN_FILES) ||
           !wants_table(collection->wants, &finding_table);
}

static void read_if_due(const LimitSource *source, PacedSource *paced, Collection *collection)
{
    const double now = seconds_from_nanoseconds(collection->moment->uptime_nanoseconds);
    const uint64_t sign = source->sign != NULL ? source->sign(collection) : 0;
    Survey survey = {
        collection,
        collection->files,
        .is_thorough = must_be_thorough(collection),
        .is_pressed = !paced->was_read || paced->last.has_backlog || has_risen(paced, sign),
        .was_near = paced->last.is_near,
    };
    paced->since_seconds = paced->since_seconds > 0 ? paced->since_seconds : now;
    if (collection->is_live &&
        now - paced->since_seconds < rest_seconds(source, paced, &survey, sign)) {
        return;
    }
    const int64_t start = clock_thread_cpu_nanoseconds();
    source->read(paced->state, &survey);
    const int64_t cost = clock_thread_cpu_nanoseconds() - start + survey.worker_nanoseconds;
    free_rows(&paced->last);
    *paced = (PacedSource){paced->state,
                           survey,
                           true,
                           now,
                           seconds_from_nanoseconds(cost),
                           fmax((double)sign, FADING_OF_A_SIGN * paced->peak_sign)};
}

static void collect(void *state, Collection *collection)
{
    Headroom *headroom = state;
    draft_begin(collection->draft, &limit_table);
    draft_begin(collection->draft, &limit_holder_table);
    for (size_t index = 0; index < LENGTH_OF(sources); index++) {
        PacedSource *paced = &headroom->paced[index];
        read_if_due(sources[index], paced, collection);
        for (size_t place = 0; place < paced->last.rows.count; place++) {
            draft_put(collection->draft, paced->last.rows.items[place]);
        }
    }
}

static void *open_headroom(void)
{
    Headroom *headroom = NEW(Headroom);
    for (size_t index = 0; index < LENGTH_OF(sources); index++) {
        if (sources[index]->state_bytes > 0) {
            headroom->paced[index].state = allocate_zeroed(1, sources[index]->state_bytes);
        }
    }
    return headroom;
}

static void close_headroom(void *state)
{
    Headroom *headroom = state;
    for (size_t index = 0; index < LENGTH_OF(sources); index++) {
        if (sources[index]->clear != NULL) {
            sources[index]->clear(headroom->paced[index].state);
        }
        free(headroom->paced[index].state);
        free_rows(&headroom->paced[index].last);
    }
    free(headroom);
}

const Collector headroom_collector = {
    .name = "headroom",
    .tables = {&limit_table, &limit_holder_table},
    .is_slow_to_start = true,
    .open = open_headroom,
    .collect = collect,
    .close = close_headroom,
};
