#include "collectors/probes/latency/state.h"

#include "base/clock.h"
#include "collectors/probes/latency/places.h"
#include "tables/probes/latency.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    ENTRIES_HELD_BY_A_CPU = 128, // of an LRU map, which then counts as full that much sooner
    SPARE_SITES = 16,            // for the kinds of place that are added later
};

static void stop(void *state)
{
    Latency *latency = state;
    uprobes_detach(&latency->uprobes);
    ring_buffer__free(latency->requests);
    free(latency->sites.items);
    free(latency->unhandled.items);
    key_map_free(&latency->placed_callers, NULL);
    latency_bpf__destroy(latency->program);
    free(latency);
}

static bool find_places(const Latency *latency, Places *places, Error *error)
{
    if (!latency_is_of_pairs(latency->settings)) {
        return true;
    }
#ifdef HAVE_ELFUTILS
    return places_find(&latency->target, latency->settings, places, error);
#else
    (void)places;
    return fail(error, "markers and functions need elfutils, and usetop was built without it");
#endif
}

static void choose_programs(const Latency *latency)
{
    static const char *const prefixes[] = {
        [LATENCY_OF_MARKERS] = "pair_",
        [LATENCY_OF_FUNCTION] = "call_",
        [LATENCY_OF_DISKS] = "disk_",
        [LATENCY_OF_RUN_QUEUE] = "cpu_",
    };
    const LatencySettings *settings = latency->settings;
    const struct latency_bpf *all = latency->program;
    struct bpf_program *program = NULL;
    while ((program = bpf_object__next_program(all->obj, program)) != NULL) {
        const Span name = span_of(bpf_program__name(program));
        const bool is_needless = program == all->progs.disk_take && latency->target.pid == 0;
        bpf_program__set_autoload(program,
                                  span_starts_with(name, prefixes[settings->kind]) && !is_needless);
    }
    bpf_program__set_autoload(all->progs.notice_privileges,
                              latency_is_of_pairs(settings) && latency->target.pid != 0);
}

static void configure(const Latency *latency, const Places *places)
{
    const LatencySettings *settings = latency->settings;
    struct latency_bpf *program = latency->program;
    const bool has_texts = settings->texts[0].address != 0;
    const bool has_matches = settings->matched[0][EDGE_START] != 0;
    program->rodata->slowest_wanted = (uint32_t)settings->slowest;
    program->rodata->keeps_texts = has_texts;
    program->rodata->matches_operands = has_matches;
    program->rodata->crosses_threads = settings->crosses_threads;
    program->rodata->has_cookies = bpf_kernel_has_cookies();

    bpf_program__set_autoload(program->progs.forget_thread,
                              settings->kind == LATENCY_OF_MARKERS && !has_matches);

    const uint32_t open_events =
        MOST_OPEN_EVENTS + ENTRIES_HELD_BY_A_CPU * (uint32_t)libbpf_num_possible_cpus();
    const bool follows_bios = bpf_program__autoload(program->progs.disk_take);
    bpf_map__set_max_entries(program->maps.slow_events, MAX((uint32_t)settings->slowest, 1));
    bpf_map__set_max_entries(program->maps.sites, (uint32_t)places->count + SPARE_SITES);
    bpf_map__set_max_entries(program->maps.open_starts,
                             settings->kind == LATENCY_OF_MARKERS ? open_events : 1);
    if (settings->kind == LATENCY_OF_FUNCTION) {
        bpf_map__set_max_entries(program->maps.open_calls, open_events);
        bpf_map__set_max_entries(program->maps.displaced_calls, open_events);
        bpf_map__set_max_entries(program->maps.callers, open_events);
    }
    bpf_map__set_max_entries(program->maps.open_texts, has_texts ? open_events : 1);
    bpf_map__set_max_entries(program->maps.requests,
                             settings->kind == LATENCY_OF_DISKS ? MOST_REQUESTS : 1);
    bpf_map__set_max_entries(program->maps.runners,
                             settings->kind == LATENCY_OF_RUN_QUEUE ? MOST_RUNNERS : 1);
    bpf_map__set_max_entries(program->maps.target_bios, follows_bios ? open_events : 1);
}

static bool attach(Latency *latency, Places *places, Error *error)
{
    latency->program = allocation_checked(latency_bpf__open());
    choose_programs(latency);
    configure(latency, places);
    if (!bpf_probe_start(latency->program->skeleton, &latency->target, error)) {
        return false;
    }
    latency->uprobes = (Uprobes){latency->target, latency->settings->leaves_children};
    return !latency_is_of_pairs(latency->settings) ||
           (latency_await_requests(latency, error) &&
            latency_attach_places(latency, places, error));
}

static int descriptor(const void *state)
{
    const Latency *latency = state;
    return latency->requests != NULL ? ring_buffer__epoll_fd(latency->requests) : -1;
}

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
    Latency *latency = NEW(Latency);
    latency->settings = settings;
    latency->target = *target;
    Places places = {};
    const bool has_started =
        bpf_check(error) && find_places(latency, &places, error) && attach(latency, &places, error);
    places_free(&places);
    if (!has_started) {
        stop(latency);
        return NULL;
    }
    latency->start_nanoseconds = clock_monotonic_nanoseconds();
    latency->program->bss->is_armed = true;
    const struct bpf_link *waiting = latency->program->links.cpu_find_waiting;
    if (waiting != NULL && !bpf_iterator_run(waiting, error)) {
        stop(latency);
        return NULL;
    }
    return latency;
}

const Probe latency_probe = {
    .name = "latency",
    .tables = {&latency_total_table, &latency_table, &slow_event_table},
    .usual_settings = &(const LatencySettings){LATENCY_OF_RUN_QUEUE},
    .start = start,
    .pump = latency_serve_requests,
    .descriptor = descriptor,
    .results = latency_results,
    .stop = stop,
};
