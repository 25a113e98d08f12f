#include "collectors/probes/timeline/timeline.h"

#include "base/clock.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/timeline/results.h"
#include "collectors/probes/timeline/retrace.h"
#include "collectors/probes/timeline/timeline.skel.h"
#include "model/format.h"
#include "tables/probes/timeline.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// These bound the memory.
enum {
    MOST_EVENTS = 1'000'000,
    MOST_ACTORS = 100'000,
    RING_BYTES = 8 << 20,
};

typedef struct TimelineRun {
    const TimelineSettings *settings;
    struct timeline_bpf *program;
    struct ring_buffer *rings;
    size_t events_left; // for this pump, which busy CPUs could keep going for ever
    EventLog log;
    bool is_full;
} TimelineRun;

static void stop(void *state)
{
    TimelineRun *run = state;
    ring_buffer__free(run->rings);
    event_log_free(&run->log);
    timeline_bpf__destroy(run->program);
    free(run);
}

static int take_event(void *context, void *event, size_t)
{
    TimelineRun *run = context;
    event_log_add_in_order(&run->log, *(const SchedulerEvent *)event);
    run->is_full |= run->program->bss->is_armed &&
                    (run->log.changes.count >= MOST_EVENTS || run->log.actors.count >= MOST_ACTORS);
    return --run->events_left == 0 || (run->is_full && run->program->bss->is_armed) ? -EAGAIN : 0;
}

static void take_events(TimelineRun *run)
{
    run->events_left = (size_t)EVENT_RINGS * RING_BYTES / sizeof(SchedulerEvent);
    ring_buffer__consume(run->rings);
}

static bool load(TimelineRun *run, const ProbeTarget *target, Error *error)
{
    struct timeline_bpf *program = run->program;
    struct bpf_map *const rings[EVENT_RINGS] = {program->maps.ring_0, program->maps.ring_1,
                                                program->maps.ring_2, program->maps.ring_3};
    const uint32_t cpus = (uint32_t)run->log.cpus.count;
    program->rodata->cpus_per_ring = howmany(cpus, EVENT_RINGS);
    bpf_map__set_max_entries(program->maps.queues, cpus);
    for (size_t index = 0; index < EVENT_RINGS; index++) {
        const bool is_used = index * program->rodata->cpus_per_ring < cpus;
        bpf_map__set_max_entries(rings[index], is_used ? RING_BYTES : (uint32_t)getpagesize());
    }
    if (!bpf_probe_start(program->skeleton, target, error)) {
        return false;
    }
    run->rings = ring_buffer__new(bpf_map__fd(rings[0]), take_event, run, NULL);
    bool is_mapped = run->rings != NULL;
    for (size_t index = 1; is_mapped && index < EVENT_RINGS; index++) {
        is_mapped = ring_buffer__add(run->rings, bpf_map__fd(rings[index]), take_event, run) == 0;
    }
    return is_mapped || fail(error, "cannot map the probe's buffers: %m");
}

// A CPU that is offline has no topology.
static void find_online_cpus(EventLog *log)
{
    Buffer text = {};
    for (size_t cpu = 0; cpu < log->cpus.count; cpu++) {
        char path[80];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%zu/topology/core_id", cpu);
        log->cpus.items[cpu].is_online = small_file_read(path, &text);
    }
    buffer_free(&text);
}

static bool list_threads(TimelineRun *run)
{
    const int tasks = bpf_iterator_open(run->program->links.list_threads);
    if (tasks < 0) {
        return false;
    }
    run->program->bss->listing_start_nanoseconds = 0;
    for (SchedulerEvent event; bpf_iterator_read(tasks, &event, sizeof event);) {
        event_log_add(&run->log, &event);
    }
    close(tasks);
    return true;
}

static bool begin(TimelineRun *run, const ProbeTarget *target, Error *error)
{
    struct timeline_bpf *program = run->program;
    if (!load(run, target, error)) {
        return false;
    }
    find_online_cpus(&run->log);
    run->log.lists_every_thread = program->rodata_surroundings->surroundings.pid_namespace == 0;
    program->bss->is_armed = true;
    if (!list_threads(run)) {
        return fail(error, "cannot list the runnable threads: %m");
    }
    run->log.time.start_nanoseconds = (int64_t)program->bss->listing_end_nanoseconds;
    return true;
}

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
    if (!bpf_check(error)) {
        return NULL;
    }
    TimelineRun *run = NEW(TimelineRun);
    run->settings = settings;
    run->program = allocation_checked(timeline_bpf__open());
    event_log_init(&run->log, (size_t)MAX(libbpf_num_possible_cpus(), 1));
    if (!begin(run, target, error)) {
        stop(run);
        return NULL;
    }
    return run;
}

static void read_losses(TimelineRun *run)
{
    const size_t count = run->log.cpus.count;
    CpuLosses *losses = allocate_zeroed(count, sizeof *losses);
    bpf_map__lookup_elem(run->program->maps.losses, &(uint32_t){0}, sizeof(uint32_t), losses,
                         count * sizeof *losses, 0);
    for (size_t cpu = 0; cpu < count; cpu++) {
        run->log.cpus.items[cpu].losses = losses[cpu];
    }
    free(losses);
}

// Events go on during the listing, so that a thread which misses it is seen to leave.
static void mark_end(TimelineRun *run, bool is_final)
{
    if (run->program->bss->is_armed) {
        run->log.time.end_nanoseconds = list_threads(run)
                                            ? (int64_t)run->program->bss->listing_start_nanoseconds
                                            : clock_monotonic_nanoseconds();
        run->program->bss->is_armed = !is_final;
        take_events(run);
        read_losses(run);
    }
}

static void pump(void *state)
{
    TimelineRun *run = state;
    take_events(run);
    if (run->is_full) {
        mark_end(run, true);
    }
}

static int descriptor(const void *state)
{
    return ring_buffer__epoll_fd(((const TimelineRun *)state)->rings);
}

static void describe_progress(void *state, Buffer *words)
{
    const TimelineRun *run = state;
    buffer_printf(words, "%s events%s",
                  format_quantity(UNIT_COUNT, (double)run->log.changes.count).text,
                  run->is_full ? " (full)" : "");
}

// The holes that other losses leave are not counted again as unreported events.
static uint64_t note_losses(const TimelineRun *run, const Schedule *schedule, ProbeResults *results)
{
    uint64_t lost = note_lost_events(results, event_log_losses(&run->log),
                                     "usetop fell behind and a buffer was full");
    if (lost == 0) {
        lost = note_lost_events(results, schedule->unreported_events,
                                "the kernel did not report a switch or a wake-up");
    }
    lost += note_missed_events(results, run->program->obj);
    const int64_t unknown = schedule->actors.items[ACTOR_UNKNOWN].on_cpu_nanoseconds;
    if (unknown > 0) {
        probe_results_note(results, "Gaps, in which it is not known who had a CPU, add up to %s.",
                           format_quantity(UNIT_SECONDS, seconds_from_nanoseconds(unknown)).text);
    }
    return lost;
}

static void add_results(void *state, ProbeResults *results)
{
    TimelineRun *run = state;
    mark_end(run, !results->is_preview);
    Schedule schedule = schedule_retrace(&run->log);
    if (run->is_full) {
        probe_results_note(
            results, "The timeline was full after %s, and holds nothing later.",
            format_quantity(UNIT_SECONDS, seconds_from_nanoseconds(schedule.nanoseconds)).text);
    }
    const uint64_t lost = note_losses(run, &schedule, results);
    schedule_add_results(&schedule, run->settings->listed_waits, lost, results);
    if (run->settings->schedule != NULL && !results->is_preview) {
        *run->settings->schedule = schedule;
    } else {
        schedule_free(&schedule);
    }
}

const Probe timeline_probe = {
    .name = "timeline",
    .tables = {&timeline_table, &cpu_wait_table},
    .usual_settings = &(const TimelineSettings){.listed_waits = USUAL_LISTED_WAITS},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .progress = describe_progress,
    .stop = stop,
};
