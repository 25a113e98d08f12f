// Runs the BPF program, and puts the breakpoints in and takes them out as the budget allows.
#include "collectors/probes/leaks/leaks.h"

#include "base/clock.h"
#include "collectors/bpf/features.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/leaks/budget.h"
#include "collectors/probes/leaks/call_rate.h"
#include "collectors/probes/leaks/heap_trace.h"
#include "collectors/probes/leaks/leaks.skel.h"
#include "collectors/probes/leaks/verdict.h"
#include "collectors/probes/uprobes/uprobes.h"
#include "collectors/probes/waits/rule_publisher.h"
#include "model/format.h"
#include "tables/probes/leak.h"

#include <errno.h>
#include <stdlib.h>

enum {
    // Events can come as fast as they are taken, and the deadline must still be seen.
    MOST_RECORDS_AT_ONCE = 16384,
    ALL_RECORDS = STACK_SAMPLE_RING_BYTES / sizeof(HeapEvent),
    // A hit takes at most this many times as long as a typical call does between its two hits.
    HITS_PER_CALL = 4,
    FIRST_CALL_NANOSECONDS = 2000,

};

// A program has its libraries by then, and one that is gone sooner is not worth a search.
static const double settling_seconds = 0.05;
// With more processes than can be watched, they are chosen anew this often.
static const double turn_seconds = 1;

typedef struct Leaks {
    struct leaks_bpf *program;
    struct ring_buffer *ring;
    RulePublisher publisher;
    Uprobes uprobes;
    bool has_failed; // with the uprobes, so that only mappings are seen from then on
    size_t watched_processes;
    size_t records_left;
    double call_nanoseconds; // the median of the time between a call's two hits
    double spent_before_seconds;
    double review_due_seconds;
    CallRate call_rate;
    WatchBudget budget;
    HeapTrace trace;
} Leaks;

static void stop(void *state)
{
    Leaks *leaks = state;
    uprobes_detach(&leaks->uprobes);
    ring_buffer__free(leaks->ring);
    leaks_bpf__destroy(leaks->program);
    heap_trace_free(&leaks->trace);
    free(leaks);
}

static double run_seconds(const Leaks *leaks)
{
    return heap_trace_seconds(&leaks->trace, clock_monotonic_nanoseconds());
}

static double spent_seconds(const Leaks *leaks)
{
    return seconds_from_nanoseconds((int64_t)leaks->program->bss->spent_nanoseconds);
}

static bool watch_has_run_out(const Leaks *leaks)
{
    return leaks->trace.blocks.is_watching && leaks->program->bss->watch_ended != 0;
}

static void time_call(Leaks *leaks, const HeapEvent *event)
{
    static const double step = 1.01;
    if (event->kind == BLOCK_ALLOCATED) {
        const bool is_slower = (double)(event->time - event->called) > leaks->call_nanoseconds;
        leaks->call_nanoseconds *= is_slower ? step : 1 / step;
    }
}

static int take_record(void *context, void *record, size_t bytes)
{
    Leaks *leaks = context;
    const HeapEvent *event = record;
    if (bytes != sizeof *event) {
        sites_take(&leaks->trace.sites, record);
    } else {
        heap_trace_take(&leaks->trace, event);
        time_call(leaks, event);
    }
    return --leaks->records_left > 0 ? 0 : -EAGAIN;
}

static int ignore_record(void *, void *, size_t)
{
    return 0;
}

static void take_records(Leaks *leaks, size_t most)
{
    leaks->records_left = most;
    ring_buffer__consume(leaks->ring);
}

static void check_uprobes(Leaks *leaks, bool has_worked)
{
    leaks->has_failed = leaks->has_failed || !has_worked;
}

static void end_watch(Leaks *leaks)
{
    HeapTrace *trace = &leaks->trace;
    __u64 *ended = &leaks->program->bss->watch_ended;
    *ended = *ended != 0 ? *ended : (uint64_t)clock_monotonic_nanoseconds();
    const double paid_seconds = fmin(spent_seconds(leaks), budget_limit_seconds(&leaks->budget));
    check_uprobes(leaks, uprobes_lift(&leaks->uprobes, &trace->allocators.trouble));
    take_records(leaks, ALL_RECORDS);

    const double seconds = heap_trace_seconds(trace, (int64_t)*ended);
    trace->watched_seconds += seconds - trace->blocks.watch_from_seconds;
    trace->watched_spent_seconds += fmax(0, paid_seconds - leaks->spent_before_seconds);
    accounts_end_watch(&trace->blocks, seconds);
    size_t cursor = 0;
    for (Relative *relative;
         (relative = key_map_next(&trace->family.relatives, &cursor)) != NULL;) {
        relative->has_breakpoints = false;
    }
    leaks->watched_processes = 0;
}

// Returns whether some process had to go without.
static bool insert_breakpoints(Leaks *leaks, const Relatives *living)
{
    bool leaves_some_out = false;
    for (size_t index = 0; index < living->count && !leaks->has_failed; index++) {
        Relative *relative = living->items[index];
        if (relative->has_breakpoints || !relative->was_searched) {
            continue;
        }
        if (leaks->watched_processes == MOST_WATCHED_PROCESSES) {
            leaves_some_out = true;
            continue;
        }
        check_uprobes(leaks, uprobes_insert(&leaks->uprobes, process_living_id(relative->pid),
                                            &leaks->trace.allocators.trouble));
        relative->has_breakpoints = true;
        leaks->watched_processes++;
    }
    return leaves_some_out;
}

static void set_limits(Leaks *leaks)
{
    leaks->program->bss->most_spent_nanoseconds =
        (uint64_t)nanoseconds_from_seconds(budget_limit_seconds(&leaks->budget));
    leaks->program->bss->longest_hit_nanoseconds =
        (uint64_t)((double)HITS_PER_CALL * leaks->call_nanoseconds);
}

// Only now that all the breakpoints are in is every free of an allocation seen.
static void begin_watch(Leaks *leaks)
{
    const int64_t now = clock_monotonic_nanoseconds();
    leaks->spent_before_seconds = spent_seconds(leaks);
    budget_grant_watch(&leaks->budget, leaks->spent_before_seconds);
    set_limits(leaks);
    accounts_begin_watch(&leaks->trace.blocks, heap_trace_seconds(&leaks->trace, now));
    leaks->program->bss->watch_began = (uint64_t)now;
    leaks->program->bss->watch_ended = 0;
}

static bool prepare_places(Leaks *leaks, Error *error)
{
    const struct leaks_bpf *all = leaks->program;
    const struct bpf_program *const programs[NO_ALLOCATOR_CALL] = {
        [LIKE_MALLOC] = all->progs.enter_malloc,
        [LIKE_CALLOC] = all->progs.enter_calloc,
        [LIKE_REALLOC] = all->progs.enter_realloc,
        [LIKE_MEMALIGN] = all->progs.enter_memalign,
        [LIKE_POSIX_MEMALIGN] = all->progs.enter_posix_memalign,
        [LIKE_FREE] = all->progs.enter_free,
        [ALLOCATOR_RETURN] = all->progs.leave_allocator,
        [ALLOCATOR_DEPARTURE] = all->progs.depart_from_allocator,
    };
    // The busiest are inserted last and lifted first.
    static const AllocatorCall order[] = {LIKE_POSIX_MEMALIGN, LIKE_MEMALIGN,       LIKE_REALLOC,
                                          LIKE_CALLOC,         ALLOCATOR_DEPARTURE, LIKE_FREE,
                                          ALLOCATOR_RETURN,    LIKE_MALLOC};
    bool is_added = true;
    for (size_t turn = 0; turn < LENGTH_OF(order); turn++) {
        Places *places = &leaks->trace.allocators.places[order[turn]];
        for (size_t index = 0; is_added && index < places->count; index++) {
            is_added = uprobes_add(&leaks->uprobes, place_in_file(&places->items[index]),
                                   bpf_program__fd(programs[order[turn]]), order[turn], error);
        }
        places_free(places);
    }
    return is_added && uprobes_prepare(&leaks->uprobes, error);
}

// Relatives mostly map the same files, which are then opened once for all.
static void search_processes([[maybe_unused]] Leaks *leaks, Relative *const relatives[],
                             size_t count)
{
    PidList pids = {};
    for (size_t index = 0; index < count; index++) {
        relatives[index]->is_searched = relatives[index]->was_searched = true;
        ARRAY_PUSH(&pids, relatives[index]->pid);
    }
#ifdef HAVE_ELFUTILS
    allocators_search(&leaks->trace.allocators, &pids);
#endif
    free(pids.items);
}

static bool has_new_places(const Leaks *leaks)
{
    return leaks->trace.allocators.places[LIKE_FREE].count > 0;
}

static void find_allocators(Leaks *leaks, double seconds)
{
    const Relatives living = family_by_growth(&leaks->trace.family);
    Relatives due = {};
    for (size_t index = 0; index < living.count; index++) {
        Relative *relative = living.items[index];
        if (!relative->is_searched && seconds - relative->seen_seconds >= settling_seconds) {
            ARRAY_PUSH(&due, relative);
        }
    }
    search_processes(leaks, due.items, due.count);
    free(due.items);
    free(living.items);
    if (has_new_places(leaks) && leaks->trace.blocks.is_watching) {
        end_watch(leaks);
    }
    if (has_new_places(leaks) && !leaks->has_failed) {
        check_uprobes(leaks, prepare_places(leaks, &leaks->trace.allocators.trouble));
    }
}

static void update_budget(Leaks *leaks, double seconds)
{
    const bool is_pressed = budget_is_pressed(&leaks->budget, seconds, spent_seconds(leaks));
    call_rate_update(&leaks->call_rate, seconds, is_pressed);
    budget_update(&leaks->budget,
                  (TargetActivity){
                      .seconds = seconds,
                      .queued_seconds = leaks->trace.queued_seconds,
                      .spent_seconds = spent_seconds(leaks),
                      .system_calls_per_s = leaks->call_rate.calls_per_s,
                      .is_growing = family_is_growing(&leaks->trace.family, seconds),
                  });
    set_limits(leaks);
}

static void review_watch(Leaks *leaks, double seconds)
{
    HeapTrace *trace = &leaks->trace;
    if (trace->allocators.file_name[0] == '\0' ||
        (!trace->blocks.is_watching && !budget_allows_watch(&leaks->budget))) {
        return;
    }
    const Relatives living = family_by_growth(&trace->family);
    const bool leaves_some_out = insert_breakpoints(leaks, &living);
    trace->leaves_some_out = trace->leaves_some_out || living.count > MOST_WATCHED_PROCESSES;
    free(living.items);
    if (!trace->blocks.is_watching) {
        if (leaks->watched_processes > 0) {
            begin_watch(leaks);
        }
    } else if (leaks->has_failed || accounts_are_full(&trace->blocks) ||
               (leaves_some_out && seconds - trace->blocks.watch_from_seconds > turn_seconds)) {
        end_watch(leaks);
    }
}

static void pump(void *state)
{
    Leaks *leaks = state;
    if (!watch_has_run_out(leaks)) {
        take_records(leaks, MOST_RECORDS_AT_ONCE);
    }
    if (watch_has_run_out(leaks)) {
        end_watch(leaks);
    }
    const double seconds = run_seconds(leaks);
    // Until its exec, a command is a copy of usetop. That is the first call to be counted.
    const bool has_begun =
        !leaks->trace.family.target.awaits_exec || leaks->program->bss->working_system_calls > 0;
    if (has_begun && seconds >= leaks->review_due_seconds) {
        leaks->review_due_seconds = seconds + settling_seconds;
        leaks->trace.family.target.awaits_exec = false;
        rule_publisher_forget(&leaks->publisher);
        heap_trace_refresh(&leaks->trace, seconds);
        find_allocators(leaks, seconds);
        update_budget(leaks, seconds);
        review_watch(leaks, seconds);
    }
}

// From Linux 6.10 on, mappings are placed as the program expects, and page faults seldom take the
// lock. That release brought the function, and 6.13 the shorter tracepoint.
static bool can_follow_mmap_lock(void)
{
    const unsigned arguments = bpf_tracepoint_arguments("mmap_lock_released");
    return bpf_tracepoint_arguments("vm_unmapped_area") == 2 &&
           (arguments == 2 ||
            (arguments == 3 && bpf_kernel_knows("thp_get_unmapped_area_vmflags")));
}

static void choose_hooks(struct leaks_bpf *program)
{
    const bool follows_lock = can_follow_mmap_lock();
    program->rodata->follows_mmap_lock = follows_lock;
    bpf_program__set_autoload(program->progs.ask_for_mappings, follows_lock);
    bpf_program__set_autoload(program->progs.lock_mappings, follows_lock);
    bpf_program__set_autoload(program->progs.find_area, follows_lock);
    bpf_program__set_autoload(program->progs.unlock_mappings, follows_lock);
}

static bool attach(Leaks *leaks, const ProbeTarget *target, Error *error)
{
    struct leaks_bpf *program = leaks->program;
    program->bss->watch_ended = 1;
    choose_hooks(program);
    if (!bpf_probe_start(program->skeleton, target, error)) {
        return false;
    }
    leaks->call_rate = (CallRate){
        .hook = program->progs.leave_system_call,
        .link = &program->links.leave_system_call,
        .hook_stays = !program->rodata->follows_mmap_lock,
        .calls = &program->bss->working_system_calls,
        .from_nanoseconds = clock_monotonic_nanoseconds(),
    };
    leaks->publisher.rules = program->maps.unwind_rules;
    leaks->ring =
        ring_buffer__new(bpf_map__fd(program->maps.stack_samples), take_record, leaks, NULL);
    const int cutoff = bpf_map__fd(program->maps.cutoff);
    if (leaks->ring == NULL || ring_buffer__add(leaks->ring, cutoff, ignore_record, NULL) != 0) {
        return fail(error, "cannot map the probe's buffer: %m");
    }
    if (!target->awaits_exec) {
        Relative *first = family_hear_of(&leaks->trace.family, target->pid, 0, 0);
        search_processes(leaks, &first, 1);
        symbolizer_read_files(leaks->trace.sites.symbolizer, target->pid);
    }
    const bool is_ready =
        uprobes_set_cutoff(&leaks->uprobes, cutoff, error) && prepare_places(leaks, error);
    call_rate_open(&leaks->call_rate);
    return is_ready;
}

static bool has_own_memory(pid_t pid)
{
    Buffer status = {};
    const bool has_some = process_file_read(process_living_id(pid), "status", &status) &&
                          span_find_number(buffer_span(&status), "RssAnon:", &(uint64_t){});
    buffer_free(&status);
    return has_some;
}

static bool is_possible(const ProbeTarget *target, Error *error)
{
#ifndef HAVE_ELFUTILS
    return fail(error, "finding leaks needs elfutils, and usetop was built without it");
#endif
    if (target->pid == 0) {
        return fail(error, "leaks are sought in a process, not in the whole machine");
    }
    if (!has_own_memory(target->pid)) {
        return fail(error,
                    "process %d has no memory of its own: it is a kernel thread, or has exited",
                    target->pid);
    }
    return (CAN_UNWIND || fail(error, "finding leaks needs a usetop for x86-64 or arm64")) &&
           bpf_check(error);
}

static void *start(const ProbeTarget *given, const void *, Error *error)
{
    if (!is_possible(given, error)) {
        return NULL;
    }
    // Any thread may free what another allocated.
    const ProbeTarget target = {given->pid, .awaits_exec = given->awaits_exec};
    Leaks *leaks = NEW(Leaks);
    leaks->call_nanoseconds = FIRST_CALL_NANOSECONDS;
    leaks->trace.family.target = target;
    leaks->trace.sites = (Sites){.publish_rule = rule_publisher_put, .context = &leaks->publisher};
    sites_init(&leaks->trace.sites);
    leaks->program = allocation_checked(leaks_bpf__open());
    if (!attach(leaks, &target, error)) {
        stop(leaks);
        return NULL;
    }
    leaks->trace.start_nanoseconds = clock_monotonic_nanoseconds();
    accounts_begin_watch(&leaks->trace.mappings, 0);
    accounts_begin_watch(&leaks->trace.large_blocks, 0);
    pump(leaks);
    return leaks;
}

static int descriptor(const void *state)
{
    return ring_buffer__epoll_fd(((const Leaks *)state)->ring);
}

static void add_results(void *state, ProbeResults *results)
{
    Leaks *leaks = state;
    HeapTrace *trace = &leaks->trace;
    const double seconds = run_seconds(leaks);
    if (trace->blocks.is_watching &&
        (watch_has_run_out(leaks) ||
         (!results->is_preview && !verdict_is_measured(&trace->blocks, seconds)))) {
        end_watch(leaks);
    }
    take_records(leaks, ALL_RECORDS);
    trace->spent_seconds = spent_seconds(leaks);
    heap_trace_results(trace, seconds, results);
    note_lost_events(results, leaks->program->bss->lost_mappings,
                     "usetop fell behind; mappings may only seem to stay");
}

static void progress(void *state, Buffer *words)
{
    buffer_printf(
        words, "%s allocations seen",
        format_quantity(UNIT_COUNT, (double)((const Leaks *)state)->trace.allocations).text);
}

const Probe leaks_probe = {
    .name = "leaks",
    .tables = {&heap_table, &leak_table},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .progress = progress,
    .stop = stop,
};
