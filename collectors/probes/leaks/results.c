#include "collectors/probes/leaks/heap_trace.h"

#include "collectors/probes/leaks/verdict.h"
#include "collectors/probes/ranking.h"
#include "collectors/probes/stacks/call_tree.h"
#include "model/format.h"
#include "tables/probes/leak.h"

#include <stdlib.h>

// A program's start, and a page or two, look like growth in a shorter run.
static const double shortest_run_seconds = 1;
static const double LEAST_GROWTH_BYTES = 32 << 10;
// The cost is only known roughly, so a watch that seems to take half of the target's time
// may have taken nearly all.
static const double COST_MARGIN = 2;

static double growth_of(const ByteLevel *level, double seconds)
{
    const double rise = level_steady_rise(level, (Stretch){0, seconds});
    return rise * seconds >= LEAST_GROWTH_BYTES ? rise : 0;
}

static double watched_seconds(const HeapTrace *trace, double seconds)
{
    return trace->watched_seconds +
           (trace->blocks.is_watching ? seconds - trace->blocks.watch_from_seconds : 0);
}

// Blocks that are never written take no RAM. Only glibc maps memory finely enough to show them.
static double heap_growth(const HeapTrace *trace, double seconds, double mapped_bytes_per_s)
{
    const double own = growth_of(&trace->family.own_bytes, seconds);
    const double data = growth_of(&trace->family.data_bytes, seconds);
    const bool goes_by_data = is_glibc(trace->allocators.file_name) && data > 1.5 * own;
    const double rest = (goes_by_data ? data : own) - mapped_bytes_per_s;
    return rest * seconds >= LEAST_GROWTH_BYTES ? rest : 0;
}

static double most_slowdown(const HeapTrace *trace, double seconds)
{
    const double own_seconds =
        watched_seconds(trace, seconds) * (1 - trace->queued_seconds / seconds);
    const double left = 1 - COST_MARGIN * trace->watched_spent_seconds / own_seconds;
    return own_seconds > 0 && left > 0 ? 1 / left : INFINITY;
}

static LeakList find_leaks(HeapTrace *trace, double seconds)
{
    LeakList leaks = {};
    if (seconds < shortest_run_seconds) {
        return leaks;
    }
    LeakEvidence evidence = {seconds, growth_of(&trace->family.own_bytes, seconds),
                             .knows_freed_sizes = true};
    verdict_find(&trace->mappings, &evidence, &leaks);
    if (!verdict_is_measured(&trace->blocks, seconds)) {
        verdict_find(&trace->large_blocks, &evidence, &leaks);
    }
    evidence.growth_bytes_per_s = heap_growth(trace, seconds, leaks_bytes_per_s(&leaks));
    evidence.most_slowdown = most_slowdown(trace, seconds);
    evidence.knows_freed_sizes = is_glibc(trace->allocators.file_name);
    verdict_find(&trace->blocks, &evidence, &leaks);
    return leaks;
}

static Row *new_leak_row(const Leak *leak, Key key)
{
    const Site *site = leak->site->site;
    const size_t caller = site_caller(site);
    Row *row = row_new(&leak_table, key);
    row_set_string(row, LEAK_SYMBOL, site->frames[caller]->symbol);
    row_set_string(row, LEAK_OBJECT, site->frames[caller]->object);
    row_set_string(row, LEAK_CALL, caller > 0 ? site->frames[caller - 1]->symbol : NULL);
    Buffer stack = {};
    site_append_frames(site, caller, &stack);
    row_set_string(row, LEAK_STACK, buffer_string(&stack));
    buffer_free(&stack);
    return row;
}

static Key caller_key(const Leak *leak)
{
    const Site *site = leak->site->site;
    return (Key){(uintptr_t)site->frames[site_caller(site)]};
}

static int compare_by_caller(const void *left, const void *right)
{
    const int order = key_compare(caller_key(left), caller_key(right));
    return order != 0
               ? order
               : COMPARE(((const Leak *)right)->bytes_per_s, ((const Leak *)left)->bytes_per_s);
}

// One row for the stacks of a caller, of which the heaviest comes first. Returns the next caller's.
static const Leak *add_caller(RankedRows *rows, const Leak *first, const Leak *end)
{
    const Key key = caller_key(first);
    Leak sum = {};
    pid_t pid = first->site->pid;
    const Leak *leak = first;
    for (; leak < end && key_equals(caller_key(leak), key); leak++) {
        sum.bytes_per_s += leak->bytes_per_s;
        sum.blocks_per_s += leak->blocks_per_s;
        sum.is_inferred = sum.is_inferred || leak->is_inferred;
        pid = leak->site->pid == pid ? pid : -1;
    }
    Row *row = new_leak_row(first, key);
    row_set(row, LEAK_BYTES, (uint64_t)ceil(sum.bytes_per_s));
    row_set(row, LEAK_IS_ESTIMATED, sum.is_inferred);
    if (isfinite(sum.blocks_per_s)) {
        row_set_real(row, LEAK_BLOCKS, sum.blocks_per_s);
    }
    if (pid > 0) {
        row_set_signed(row, LEAK_PID, pid);
    }
    ARRAY_PUSH(rows, row);
    return leak;
}

static void add_leak_table(LeakList *leaks, ProbeResults *results)
{
    ARRAY_SORT(leaks, compare_by_caller);
    RankedRows rows = {};
    for (size_t index = 0; index < leaks->count;) {
        index = (size_t)(add_caller(&rows, &leaks->items[index], leaks->items + leaks->count) -
                         leaks->items);
    }
    ranking_results(&rows, &leak_table, LEAK_BYTES, results);
}

// The allocator's own frames would only put the same tower on every stack.
static void add_frame_table(const LeakList *leaks, ProbeResults *results)
{
    CallTree tree = {.weighs_growth = true};
    for (size_t index = 0; index < leaks->count; index++) {
        const Site *site = leaks->items[index].site->site;
        const size_t caller = site_caller(site);
        Stack stack = {};
        for (size_t frame = caller - (caller > 0); frame < site->count; frame++) {
            stack_add(&stack, site->frames[frame]);
        }
        stack_add(&stack, site->task);
        call_tree_add(&tree, &stack, (uint64_t)ceil(leaks->items[index].bytes_per_s));
    }
    call_tree_results(&tree, results);
    call_tree_free(&tree);
}

static void add_heap_table(const HeapTrace *trace, double seconds, double run_seconds,
                           ProbeResults *results)
{
    const Allocators *allocators = &trace->allocators;
    Row *row = table_append(probe_results_table(results, &heap_table));
    if (seconds >= shortest_run_seconds) {
        row_set_real(row, HEAP_GROWTH, growth_of(&trace->family.own_bytes, seconds));
    }
    row_set(row, HEAP_ALLOCATIONS, trace->allocations);
    row_set_real(row, HEAP_WATCHED, watched_seconds(trace, run_seconds) / run_seconds);
    row_set_real(row, HEAP_COST, trace->spent_seconds / run_seconds);
    if (allocators->file_name[0] != '\0') {
        row_set_string(row, HEAP_ALLOCATOR, allocators->file_name);
    }
    if (allocators->collected != NULL) {
        row_set_string(row, HEAP_COLLECTED, allocators->collected->runtime);
    }
}

static void note_allocators(const HeapTrace *trace, ProbeResults *results)
{
    const Allocators *allocators = &trace->allocators;
    if (allocators->collected != NULL) {
        probe_results_note(results,
                           "%s has a collected heap, whose objects usetop cannot see; use %s for "
                           "those. Native memory is shown.",
                           allocators->collected->runtime, allocators->collected->tool);
    }
    if (allocators->trouble.message[0] != '\0') {
        probe_results_note(results, "Some allocations may go unseen or unnamed: %s.",
                           allocators->trouble.message);
    } else if (allocators->file_name[0] == '\0' && allocators->collected == NULL &&
               allocators->seen_files.count > 0) {
        probe_results_note(results, "No malloc was found, so only mappings are seen. A static "
                                    "program needs its symbols.");
    }
    if (trace->leaves_some_out) {
        probe_results_note(results, "The allocator was watched only in the processes that grew "
                                    "most. Name one with -p to be sure of it.");
    }
}

static void note_verdict(const HeapTrace *trace, const LeakList *leaks, double seconds,
                         ProbeResults *results)
{
    const double growth = growth_of(&trace->family.own_bytes, seconds);
    const double unexplained = growth - leaks_bytes_per_s(leaks);
    const bool had_bursts =
        trace->watched_seconds > 0 && !verdict_is_measured(&trace->blocks, seconds);
    if (seconds < shortest_run_seconds) {
        probe_results_note(results, "It takes more than a second to tell what stays.");
    } else if (2 * unexplained > growth) {
        probe_results_note(results, "%s of the growth has no stack: %s.",
                           format_quantity(UNIT_BYTES_PER_SECOND, unexplained).text,
                           trace->allocators.collected != NULL ? "it may be in the collected heap"
                           : had_bursts ? "a longer run may find it"
                                        : "it may be memory that was allocated earlier and is "
                                          "only now used, or a fragmented heap");
    }
    if (had_bursts && seconds >= shortest_run_seconds) {
        probe_results_note(results, "It allocates too often to be watched throughout, so a leak "
                                    "of blocks is named only if its memory grows too.");
    }
}

// A large process takes a while to exit, in which nothing grows.
void heap_trace_results(HeapTrace *trace, double run_seconds, ProbeResults *results)
{
    const double seconds =
        trace->family.ended_seconds > 0 ? trace->family.ended_seconds : run_seconds;
    LeakList leaks = find_leaks(trace, seconds);
    add_heap_table(trace, seconds, run_seconds, results);
    add_leak_table(&leaks, results);
    add_frame_table(&leaks, results);
    note_allocators(trace, results);
    note_verdict(trace, &leaks, seconds, results);
    free(leaks.items);
}
