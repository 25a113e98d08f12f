// Anything whose floor rises toward a ceiling. filesystems.c tells of space and inodes.
#include "diagnose/ceilings.h"
#include "diagnose/culprits/memory_use.h"
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/socket.h"
#include "tables/task.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

// With less than this part of the memory that it could have, a process may well level off in time.
static const double LEAST_MEMORY_FILL = 0.1;
// The same for all else, which comes and goes with the load.
static const double LEAST_FILL = 0.5;
// The same for a process that has just started, and is loading what it needs.
static const double LEAST_STARTUP_FILL = 0.8;
// Loading goes this many times faster than the least growth that is worth a note.
static const double LOADING_PACE = 8;

// Growth counts from a figure's first change, which can come a little after the watch began.
static const double LEAST_PART_OF_WATCH = 0.7;
// Growth that levels off within this time was a cache filling.
static const double TENTATIVE_SECONDS = 60;
// Growth that falls back within this time was the first tooth of a saw.
static const double FIRST_TOOTH_SECONDS = 600;
// However slow, growth gets a note if it ends within this time.
static const double HORIZON_SECONDS = 3600;

// One rise, and what the rule has made of it.
typedef struct Trend {
    const Growing *growing;
    const Reading *row;
    Ceiling ceiling;
    double seconds_left;
    bool is_starting;
    bool is_urgent;
} Trend;

typedef ARRAY_OF(Trend) Trends;

typedef struct GaugeTale {
    Kind kind;
    Gauge part;          // the gauge of processes that adds up to it; GAUGE_COUNT for none
    const char *noun;    // of what it runs out of
    const char *subject; // for one of the machine
    const char *advice;
} GaugeTale;

#define ADVICE_LEAK_OR_CACHE "A cache that fills levels off, and a leak does not."
#define ADVICE_LEAK_OR_LOAD "If it needs them all, raise the limit; otherwise look for a leak."

// clang-format off
static const GaugeTale tales[GAUGE_SPACE] = {
    [GAUGE_PROCESS_MEMORY]  = {KIND_MEMORY_GROWTH, GAUGE_COUNT, "memory", NULL, ADVICE_LEAK_OR_CACHE},
    [GAUGE_PROCESS_FILES]   = {KIND_LIMIT_GROWTH, GAUGE_COUNT, "descriptors", NULL, ADVICE_LEAK_OR_LOAD},
    [GAUGE_PROCESS_THREADS] = {KIND_LIMIT_GROWTH, GAUGE_COUNT, "threads", NULL, ADVICE_LEAK_OR_LOAD},
    [GAUGE_CGROUP_MEMORY]   = {KIND_MEMORY_GROWTH, GAUGE_PROCESS_MEMORY, "memory", NULL, ADVICE_LEAK_OR_CACHE},
    [GAUGE_CGROUP_TASKS]    = {KIND_LIMIT_GROWTH, GAUGE_PROCESS_THREADS, "tasks", NULL, ADVICE_LEAK_OR_LOAD},
    [GAUGE_KERNEL_MEMORY]   = {KIND_MEMORY_GROWTH, GAUGE_COUNT, "memory", "kernel", "See which objects grow: slabtop."},
    [GAUGE_MACHINE_MEMORY]  = {KIND_MEMORY_GROWTH, GAUGE_PROCESS_MEMORY, "memory", "memory", ADVICE_LEAK_OR_CACHE},
    [GAUGE_MACHINE_FILES]   = {KIND_LIMIT_GROWTH, GAUGE_PROCESS_FILES, "open files", "fs.file-max", ADVICE_LEAK_OR_LOAD},
    [GAUGE_MACHINE_TASKS]   = {KIND_LIMIT_GROWTH, GAUGE_PROCESS_THREADS, "tasks", "kernel.pid_max", ADVICE_LEAK_OR_LOAD},
    [GAUGE_CONNTRACK]       = {KIND_LIMIT_GROWTH, GAUGE_COUNT, "tracked connections", "nf_conntrack_max",
                               "See what fills the table: conntrack -L."},
};
// clang-format on

static bool is_process(const Reading *row)
{
    return row->now->type == &process_table;
}

bool growth_has_lasted(const Inquiry *inquiry, const Growing *growing)
{
    const double least_seconds =
        inquiry->limit->growth_seconds * (inquiry->may_end_soon ? LEAST_PART_OF_WATCH : 1);
    return growing->rise.seconds + sample_seconds(inquiry->latest) / 2 >= least_seconds;
}

// Its pace against the least that is worth a note.
static double pace_of(const Inquiry *inquiry, const Growing *growing)
{
    const Thresholds *limit = inquiry->limit;
    return growing->rise.per_second / (gauge_is_in_bytes(growing->gauge)
                                           ? limit->growth_bytes_per_s
                                           : limit->growth_count / limit->growth_seconds);
}

static bool is_urgent(const Inquiry *inquiry, const Trend *trend)
{
    const Growing *growing = trend->growing;
    const double level = gauge_level(growing->gauge, trend->row);
    const double fill = level / (level + trend->ceiling.room);
    const bool has_lasted = growth_has_lasted(inquiry, growing);
    if (!(trend->seconds_left < inquiry->limit->exhaustion_seconds)) {
        return false;
    }
    if (has_lasted && !trend->ceiling.is_machines &&
        !(trend->is_starting && pace_of(inquiry, growing) >= LOADING_PACE)) {
        return true;
    }
    const double least_fill =
        trend->is_starting ? LEAST_STARTUP_FILL
        : growing->gauge == GAUGE_PROCESS_MEMORY || growing->gauge == GAUGE_KERNEL_MEMORY
            ? LEAST_MEMORY_FILL
            : LEAST_FILL;
    // What its neighbours hold brings a cgroup as near to its limit.
    const Reading *cgroup = trend->ceiling.cgroup;
    const bool is_crowded =
        growing->gauge == GAUGE_PROCESS_MEMORY && fill >= LEAST_MEMORY_FILL &&
        reading_number(cgroup, &cgroup_held_bytes) >= LEAST_STARTUP_FILL * own_memory_limit(cgroup);
    return (fill >= least_fill || is_crowded) &&
           (has_lasted || (is_process(trend->row) && pace_of(inquiry, growing) >= 1));
}

// A watch that ends sooner than growth_seconds goes by what it has seen, if that is as much growth.
static bool is_worth_a_note(const Inquiry *inquiry, const Trend *trend)
{
    const Thresholds *limit = inquiry->limit;
    const Growing *growing = trend->growing;
    const bool can_leak = is_process(trend->row) || growing->gauge == GAUGE_KERNEL_MEMORY;
    if (growth_has_lasted(inquiry, growing)) {
        const double least_gain =
            gauge_is_in_bytes(growing->gauge) ? limit->growth_bytes : limit->growth_count;
        return (!trend->ceiling.is_machines && trend->seconds_left < HORIZON_SECONDS) ||
               (can_leak && (pace_of(inquiry, growing) >= 1 || growing->rise.gain >= least_gain));
    }
    const double watched_seconds = window_seconds_within(inquiry->window, limit->growth_seconds);
    return growing->gauge == GAUGE_PROCESS_MEMORY && inquiry->may_end_soon &&
           growing->rise.seconds >= LEAST_PART_OF_WATCH * watched_seconds &&
           pace_of(inquiry, growing) * watched_seconds >= limit->growth_seconds;
}

// Whether what has been told of its parts, as gravely, makes up most of it.
static bool is_explained(const Trend *whole, const Trends *told)
{
    const Gauge gauge = whole->growing->gauge;
    double per_second = 0;
    for (const Trend *part = told->items; part < told->items + told->count; part++) {
        const Gauge its = part->growing->gauge;
        const bool is_part = its == tales[gauge].part ||
                             (gauge == GAUGE_MACHINE_MEMORY && its == GAUGE_KERNEL_MEMORY);
        if (is_part && part->is_urgent >= whole->is_urgent &&
            (whole->ceiling.cgroup == NULL || process_is_in(part->row, whole->ceiling.cgroup))) {
            per_second += part->growing->rise.per_second;
        }
    }
    return 2 * per_second >= whole->growing->rise.per_second;
}

static Phrase grower_called(const Trend *trend)
{
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.150s",
             is_process(trend->row)                         ? task_called(trend->row).who
             : trend->ceiling.cgroup != NULL                ? cgroup_called(trend->row).text
             : trend->growing->gauge == GAUGE_KERNEL_MEMORY ? "the kernel"
                                                            : machine_called(trend->row->sample));
    return phrase;
}

static Finding begin_finding(const Trend *trend)
{
    const Gauge gauge = trend->growing->gauge;
    const Severity severity = trend->is_urgent ? SEVERITY_WARNING : SEVERITY_NOTE;
    Finding finding =
        finding_begin(tales[gauge].kind, severity,
                      is_process(trend->row) ? task_called(trend->row).who : tales[gauge].subject);
    if (!is_process(trend->row) && trend->ceiling.cgroup != NULL) {
        finding_set_cgroup(&finding, trend->row->sample, reading_text(trend->row, &cgroup_path));
    }
    if (is_process(trend->row) && gauge != GAUGE_PROCESS_MEMORY) {
        buffer_printf(&finding.subject, " %s", tales[gauge].noun);
    }
    return finding;
}

// Until it has lasted, nothing tells a leak from the first tooth of a saw.
static void describe_rise(Finding *finding, const Trend *trend)
{
    const Growing *growing = trend->growing;
    const bool is_steady = growing->rise.seconds >= TENTATIVE_SECONDS;
    Buffer *summary = &finding->summary;
    buffer_printf(summary, "%s ", grower_called(trend).text);
    if (gauge_is_in_bytes(growing->gauge)) {
        buffer_printf(summary, is_steady ? "grows steadily, by %s" : "has grown by %s",
                      QUANTITY(UNIT_BYTES_PER_SECOND, growing->rise.per_second));
    } else {
        buffer_printf(summary, "%s %s at %s", is_steady ? "steadily gains" : "has gained",
                      tales[growing->gauge].noun,
                      QUANTITY(UNIT_PER_SECOND, growing->rise.per_second));
    }
    if (!is_steady) {
        buffer_printf(summary, " for %s", QUANTITY(UNIT_SECONDS, round(growing->rise.seconds)));
    }
    buffer_append_byte(summary, '.');
}

static void foretell(Finding *finding, const Trend *trend)
{
    const Sample *sample = trend->row->sample;
    const Growing *growing = trend->growing;
    const double swap_room =
        gauge_is_in_bytes(growing->gauge) ? sample_number(sample, &memory_swap_free_bytes) : 0;
    if (growing->gauge == GAUGE_PROCESS_MEMORY && trend->is_urgent && swap_room > 0 &&
        reading_number(trend->row, &task_swap_bytes) > trend->ceiling.room) {
        buffer_printf(&finding->summary,
                      " %s of it has gone to swap, which at this rate is full in %s.",
                      FIGURE(trend->row, task_swap_bytes),
                      QUANTITY(UNIT_SECONDS, swap_room / growing->rise.per_second));
        return;
    }
    const Reading *cgroup = trend->ceiling.cgroup;
    const bool is_its_own = cgroup != NULL
                                ? cgroup == trend->row
                                : growing->gauge != GAUGE_KERNEL_MEMORY &&
                                      is_process(trend->row) != trend->ceiling.is_machines;
    buffer_printf(&finding->summary, " At this rate %s ",
                  is_its_own       ? "it"
                  : cgroup != NULL ? cgroup_called(cgroup).text
                                   : machine_called(sample));
    if (trend->ceiling.is_machines && swap_room > 0) {
        buffer_append_string(&finding->summary, "has to swap");
    } else {
        buffer_printf(&finding->summary, "runs out of %s", tales[growing->gauge].noun);
    }
    buffer_printf(&finding->summary, " in %s.", QUANTITY(UNIT_SECONDS, trend->seconds_left));
}

// The commonest leak of descriptors is a connection that only its peer has closed.
static void tell_of_half_closed(const Inquiry *inquiry, Finding *finding, const Trend *trend)
{
    call_for(inquiry, STEP_OVERVIEW, sockets_request());
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    double count = 0;
    for (const Reading *socket = sockets->items; socket < sockets->items + sockets->count;
         socket++) {
        count += row_number(socket->now, SOCKET_STATE) == TCP_CLOSE_WAIT &&
                 row_number(socket->now, SOCKET_PID) == trend->row->now->key.major;
    }
    if (2 * count >= trend->growing->rise.gain) {
        buffer_printf(&finding->summary,
                      " %s of them are sockets in CLOSE_WAIT, which only their peers have closed.",
                      QUANTITY(UNIT_COUNT, count));
    }
    finding_suggest(finding, "See what they are: ls -l /proc/PID/fd.");
}

// Processes that pile up are the doing of whoever starts them.
static void blame_parents(const Inquiry *inquiry, Finding *finding, const Trend *trend)
{
    const Readings *processes = sample_table(inquiry->latest, &process_table);
    Tally parents = {};
    for (const Reading *process = processes->items; process < processes->items + processes->count;
         process++) {
        if (reading_number(process, &task_age_seconds) <= trend->growing->rise.seconds &&
            !has_ended(process) && parent_pid(process) > 1 &&
            (trend->ceiling.cgroup == NULL || process_is_in(process, trend->ceiling.cgroup))) {
            tally_add(&parents, parent_of(process), reading_number(process, &task_threads));
        }
    }
    if (2 * parents.total < trend->growing->rise.gain) {
        tally_free(&parents);
    }
    blame_by_name(finding, &parents, "The parent of most is");
}

static void name_culprits(const Inquiry *inquiry, Finding *finding, const Trend *trend)
{
    const Rise rise = trend->growing->rise;
    blame_process(finding, is_process(trend->row) ? trend->row : NULL);
    switch (trend->growing->gauge) {
    case GAUGE_PROCESS_MEMORY:
        finding_cite(finding, "resident", trend->row, &task_res_bytes);
        finding_suggest(finding, "See what grows: pmap -x PID.");
        break;
    case GAUGE_PROCESS_FILES:
        tell_of_half_closed(inquiry, finding, trend);
        break;
    case GAUGE_CGROUP_MEMORY:
    case GAUGE_MACHINE_MEMORY: {
        const double seconds =
            window_seconds_within(inquiry->window, fmin(rise.seconds, TENTATIVE_SECONDS));
        blame_rise(inquiry, finding, memory_use_of(inquiry->latest, trend->ceiling.cgroup, false),
                   seconds, rise.per_second * seconds / 2);
        break;
    }
    case GAUGE_CGROUP_TASKS:
    case GAUGE_MACHINE_TASKS:
        blame_parents(inquiry, finding, trend);
        break;
    default:
        break;
    }
}

static void report(const Inquiry *inquiry, const Trend *trend)
{
    const Growing *growing = trend->growing;
    const Unit unit = gauge_is_in_bytes(growing->gauge) ? UNIT_BYTES : UNIT_COUNT;
    Finding finding = begin_finding(trend);
    finding.magnitude = growing->rise.per_second;
    finding.is_tentative = growing->rise.seconds < TENTATIVE_SECONDS || growing->has_fallen;
    describe_rise(&finding, trend);
    if (growing->has_fallen) {
        buffer_append_string(&finding.summary, " It has fallen back.");
    } else if (trend->is_starting && !trend->is_urgent) {
        buffer_append_string(&finding.summary, " It has only just started.");
    } else if (!isnan(trend->seconds_left)) {
        foretell(&finding, trend);
    }
    name_culprits(inquiry, &finding, trend);
    if (finding.kind == KIND_MEMORY_GROWTH && !growing->has_fallen) {
        finding.next_step = NEXT_LEAKS;
    }
    finding_cite_number(&finding, unit == UNIT_BYTES ? "its own" : "in use", unit,
                        gauge_level(growing->gauge, trend->row));
    finding_cite_number(&finding, "growing for", UNIT_SECONDS, growing->rise.seconds);
    finding_cite_number(&finding, "room left", unit, trend->ceiling.room);
    finding_cite(&finding, "running for", is_process(trend->row) ? trend->row : NULL,
                 &task_age_seconds);
    finding_advise(&finding, tales[growing->gauge].advice);
    finding_report(inquiry, &finding);
}

// A finding that is no longer tentative needs a last word to be taken back.
static bool is_due(const Inquiry *inquiry, const Growing *growing, const Reading *row)
{
    const double seconds = growing->rise.seconds;
    return growing->gauge < LENGTH_OF(tales) && row != NULL &&
           (!is_process(row) || (!has_ended(row) && !is_usetop(row))) &&
           (!growing->has_fallen ||
            (seconds >= TENTATIVE_SECONDS && seconds < FIRST_TOOTH_SECONDS &&
             episodes_have(inquiry->episodes, tales[growing->gauge].kind)));
}

void judge_growth(const Inquiry *inquiry)
{
    Trends told = {};
    for (size_t index = 0; index < inquiry->growth->growing.count; index++) {
        Trend trend = {&inquiry->growth->growing.items[index]};
        trend.row = growing_row(trend.growing, inquiry->latest);
        if (!is_due(inquiry, trend.growing, trend.row)) {
            continue;
        }
        trend.ceiling = ceiling_over(trend.growing->gauge, trend.row);
        trend.seconds_left = trend.ceiling.room / trend.growing->rise.per_second;
        trend.is_starting = is_process(trend.row) && reading_number(trend.row, &task_age_seconds) <
                                                         inquiry->limit->startup_seconds;
        trend.is_urgent = !trend.growing->has_fallen && is_urgent(inquiry, &trend);
        if ((trend.is_urgent || trend.growing->has_fallen || is_worth_a_note(inquiry, &trend)) &&
            !is_explained(&trend, &told)) {
            report(inquiry, &trend);
            ARRAY_PUSH(&told, trend);
        }
    }
    free(told.items);
}
