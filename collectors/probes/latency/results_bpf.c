#include "collectors/probes/latency/state.h"

#include "base/clock.h"
#include "collectors/probes/bpf/histogram.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/ranking.h"
#include "model/format.h"
#include "tables/probes/latency.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/param.h>

static constexpr double notable_wait_seconds = 0.1;

typedef struct LatencyRows {
    Histogram all;
    RankedRows rows;
} LatencyRows;

static NumberText counted(uint64_t count)
{
    return format_quantity(UNIT_COUNT, (double)count);
}

// The columns are the pid, the tid and the name.
static void set_identity(Row *row, ColumnId first, const Identity *identity)
{
    if (identity->tid != 0) {
        row_set(row, first, identity->pid);
        row_set(row, first + 1, identity->tid);
    }
    row_set_text(row, first + 2, (Span){identity->name, sizeof identity->name});
}

static void gather_subject(const void *key, const void *value, void *context)
{
    const SubjectKey *identity = key;
    const LatencySubject *subject = value;
    LatencyRows *gathering = context;
    histogram_merge(&gathering->all, &subject->histogram);
    Row *row = row_new(&latency_table, (Key){identity->id, identity->birth});
    set_identity(row, LATENCY_PID, &subject->identity);
    histogram_fill_row(&subject->histogram, row, LATENCY_COUNT);
    ARRAY_PUSH(&gathering->rows, row);
}

static void add_subjects(const struct latency_bpf *program, LatencyRows *gathering,
                         ProbeResults *results)
{
    bpf_map_visit(program->maps.subjects, gather_subject, gathering);
    ranking_results(&gathering->rows, &latency_table, LATENCY_TOTAL, results);

    const Histogram others = program->bss->other_subjects.histogram;
    histogram_merge(&gathering->all, &others);
    if (histogram_count(&others) > 0) {
        probe_results_note(results,
                           "The table of threads had no room for %s events (it holds %s threads). "
                           "They are in the total, but in no row.",
                           counted(histogram_count(&others)).text, counted(MOST_SUBJECTS).text);
    }
}

// One value for each possible CPU.
static void *read_per_cpu(const struct bpf_map *map, uint32_t place, size_t *cpus)
{
    *cpus = (size_t)MAX(libbpf_num_possible_cpus(), 1);
    void *values = allocate_zeroed(*cpus, bpf_map__value_size(map));
    bpf_map_lookup_elem(bpf_map__fd(map), &place, values);
    return values;
}

static LatencyCounts sum_tallies(const Latency *latency)
{
    size_t cpus = 0;
    LatencyCounts *tallies = read_per_cpu(latency->program->maps.tallies, 0, &cpus);
    LatencyCounts sum = {};
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        sum.starts += tallies[cpu].starts;
        sum.ends += tallies[cpu].ends;
        sum.stray_ends += tallies[cpu].stray_ends;
        sum.unreadable += tallies[cpu].unreadable;
        sum.unseen_completions += tallies[cpu].unseen_completions;
        sum.unwatched_departures += tallies[cpu].unwatched_departures;
        sum.unwatched_ends += tallies[cpu].unwatched_ends;
        sum.crowded_out += tallies[cpu].crowded_out;
    }
    free(tallies);
    return sum;
}

static void describe_request(Buffer *text, const SlowEvent *event)
{
    static const char *const operations[] = {"read", "write", "flush", "discard"};
    const bool is_known = event->operation < LENGTH_OF(operations);
    buffer_append_string(text, is_known ? operations[event->operation] : "other");
    if (event->request_bytes > 0) {
        buffer_printf(text, " %s", format_quantity(UNIT_BYTES, event->request_bytes).text);
    }
}

static void fill_slow_event(Row *row, const Latency *latency, const SlowEvent *event)
{
    row_set(row, SLOW_EVENT_DURATION, event->nanoseconds);
    row_set_signed(row, SLOW_EVENT_START, (int64_t)event->start - latency->start_nanoseconds);
    set_identity(row, SLOW_EVENT_PID, &event->identity);
    Buffer text = {};
    if (latency->settings->kind == LATENCY_OF_DISKS) {
        describe_request(&text, event);
    }
    for (size_t index = 0; index < MOST_TEXTS; index++) {
        const char *part = event->text.parts[index];
        buffer_append(&text, " ", text.length > 0 && part[0] != '\0');
        buffer_append(&text, part, strnlen(part, TEXT_BYTES));
    }
    if (text.length > 0) {
        row_set_text(row, SLOW_EVENT_TEXT, buffer_span(&text));
    }
    buffer_free(&text);
}

static int by_falling_duration(const void *left, const void *right)
{
    return COMPARE(((const SlowEvent *)right)->nanoseconds, ((const SlowEvent *)left)->nanoseconds);
}

static void add_slowest(const Latency *latency, ProbeResults *results)
{
    const size_t wanted = (size_t)latency->settings->slowest;
    ARRAY_OF(SlowEvent) slowest = {};
    for (uint32_t place = 0; place < wanted; place++) {
        size_t cpus = 0;
        SlowEvent *events = read_per_cpu(latency->program->maps.slow_events, place, &cpus);
        for (size_t cpu = 0; cpu < cpus; cpu++) {
            if (events[cpu].nanoseconds > 0) {
                ARRAY_PUSH(&slowest, events[cpu]);
            }
        }
        free(events);
        ARRAY_SORT(&slowest, by_falling_duration);
        slowest.count = MIN(slowest.count, wanted);
    }
    Table *table = probe_results_table(results, &slow_event_table);
    for (size_t index = 0; index < slowest.count; index++) {
        fill_slow_event(table_append(table), latency, &slowest.items[index]);
    }
    free(slowest.items);
}

static void note_silence(const Latency *latency, const LatencyCounts *tally, ProbeResults *results)
{
    const LatencySettings *settings = latency->settings;
    const char *const *names = settings->names;
    if (settings->kind == LATENCY_OF_DISKS) {
        probe_results_note(results, "No request was issued and completed.");
    } else if (settings->kind == LATENCY_OF_RUN_QUEUE) {
        probe_results_note(results, "No thread was woken or preempted and then ran.");
    } else if (settings->kind == LATENCY_OF_FUNCTION) {
        probe_results_note(results,
                           tally->starts == 0 ? "%s was never called." : "%s never returned.",
                           names[EDGE_START]);
    } else if (tally->starts == 0 && tally->ends == 0) {
        probe_results_note(results, "%s and %s never fired.", names[EDGE_START], names[EDGE_END]);
    } else if (tally->starts == 0 || tally->ends == 0) {
        probe_results_note(results, "%s never fired.",
                           names[tally->starts == 0 ? EDGE_START : EDGE_END]);
    } else {
        probe_results_note(results, "Both markers fired, but no end belonged to a start.");
    }
}

static void add_pairing(const LatencyCounts *tally, Row *total, ProbeResults *results)
{
    const uint64_t paired = tally->ends - MIN(tally->ends, tally->stray_ends);
    const uint64_t open = tally->starts - MIN(tally->starts, paired);
    row_set(total, OVERALL_UNMATCHED_STARTS, open);
    row_set(total, OVERALL_UNMATCHED_ENDS, tally->stray_ends);
    if (open > MOST_OPEN_EVENTS && tally->stray_ends > 0) {
        probe_results_note(results,
                           "The table of open starts holds %s, and drops the oldest when it is "
                           "full. Ends without a start may belong to those.",
                           counted(MOST_OPEN_EVENTS).text);
    }
}

static void count_open_request(const void *, const void *, void *total)
{
    row_add(total, OVERALL_UNMATCHED_STARTS, 1);
}

typedef struct OpenWaits {
    uint64_t count;
    uint64_t earliest_start;
} OpenWaits;

static void count_open_wait(const void *, const void *value, void *context)
{
    const uint64_t since = ((const Runner *)value)->waits_since;
    OpenWaits *open = context;
    if (since != 0) {
        open->count++;
        open->earliest_start = MIN(open->earliest_start, since);
    }
}

// The worst waits of a starved thread are those that have not ended.
static void add_open_waits(const Latency *latency, Row *total, ProbeResults *results)
{
    const int64_t now = clock_monotonic_nanoseconds();
    OpenWaits open = {0, (uint64_t)now};
    bpf_map_visit(latency->program->maps.runners, count_open_wait, &open);
    row_set(total, OVERALL_UNMATCHED_STARTS, open.count);
    const double seconds = seconds_from_nanoseconds(now - (int64_t)open.earliest_start);
    if (seconds >= notable_wait_seconds) {
        probe_results_note(results, "A thread has waited %s for a CPU, and is still waiting.",
                           format_quantity(UNIT_SECONDS, seconds).text);
    }
}

static uint64_t note_losses(const Latency *latency, const LatencyCounts *tally,
                            ProbeResults *results)
{
    uint64_t lost = note_missed_events(results, latency->program->obj);
    lost += note_lost_events(results, tally->crowded_out, "the table of open events was full");
    lost += note_lost_events(results, tally->unseen_completions,
                             "the kernel did not report a completion");
    lost += note_lost_events(
        results,
        tally->unwatched_departures - MIN(tally->unwatched_departures, tally->unwatched_ends),
        "the function ended in a jump to other code before its caller had a breakpoint");
    return lost +
           note_lost_events(results, tally->unreadable, "an argument to match was not in memory");
}

void latency_results(void *state, ProbeResults *results)
{
    const Latency *latency = state;
    // A command asks once. Its figures must agree, however busy the target still is.
    latency->program->bss->is_armed = results->is_preview;
    LatencyRows gathering = {};
    add_subjects(latency->program, &gathering, results);
    add_slowest(latency, results);
    const LatencyCounts tally = sum_tallies(latency);
    latency->program->bss->is_armed = true;

    Row *total = table_append(probe_results_table(results, &latency_total_table));
    histogram_fill_row(&gathering.all, total, OVERALL_COUNT);
    if (histogram_count(&gathering.all) == 0) {
        note_silence(latency, &tally, results);
    }
    if (latency_is_of_pairs(latency->settings)) {
        add_pairing(&tally, total, results);
    } else if (latency->settings->kind == LATENCY_OF_DISKS) {
        row_set(total, OVERALL_UNMATCHED_STARTS, 0);
        bpf_map_visit(latency->program->maps.requests, count_open_request, total);
    } else {
        add_open_waits(latency, total, results);
    }
    row_set(total, OVERALL_LOST, note_losses(latency, &tally, results));
    if (latency->uprobes.is_on_whole_files && latency->target.pid != 0) {
        probe_results_note(
            results,
            "This kernel cannot hand uprobes on, so following children takes breakpoints in "
            "every process that runs this code; --no-children spares them.");
    }
    if (latency->settings->kind == LATENCY_OF_DISKS && latency->target.pid != 0) {
        probe_results_note(results, "Writes that the kernel makes later, from the page cache, are "
                                    "not the target's own, and are left out.");
    }
}
