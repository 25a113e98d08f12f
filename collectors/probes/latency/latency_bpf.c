#include "collectors/probes/latency/state.h"

#include "base/clock.h"
#include "base/privileges.h"
#include "collectors/probes/latency/places.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    ENTRIES_HELD_BY_A_CPU = 128 // of an LRU map, which then counts as full that much sooner
};

static void stop(void *state)
{
    Latency *latency = state;
    uprobes_detach(latency->uprobes.items, latency->uprobes.count);
    free(latency->uprobes.items);
    latency_bpf__destroy(latency->program);
    free(latency);
}

static bool has_cookies(void)
{
    return !bpf_kernel_is_before(5, 15, 0);
}

static bool find_places(const Latency *latency, Places *places, Error *error)
{
    if (!latency_is_of_pairs(latency->settings)) {
        return true;
    }
    const LatencySettings *settings = latency->settings;
    if (settings->kind == LATENCY_OF_MARKERS && !has_cookies() &&
        (settings->texts[0].address != 0 || settings->matched[0][EDGE_START] != 0)) {
        return fail(error, "the arguments of markers need Linux 5.15 or later");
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
        [LATENCY_OF_FUNCTION] = "pair_",
        [LATENCY_OF_DISKS] = "disk_",
        [LATENCY_OF_RUN_QUEUE] = "cpu_",
    };
    const LatencySettings *settings = latency->settings;
    const struct latency_bpf *all = latency->program;
    struct bpf_program *program = NULL;
    while ((program = bpf_object__next_program(all->obj, program)) != NULL) {
        const Span name = span_of(bpf_program__name(program));
        const bool is_uprobe = span_starts_with(name, "pair_");
        const bool is_needless =
            (program == all->progs.disk_take && latency->target.pid == 0) ||
            (is_uprobe && (program == all->progs.pair_by_cookie) != has_cookies());
        bpf_program__set_autoload(program,
                                  span_starts_with(name, prefixes[settings->kind]) && !is_needless);
        if (is_uprobe) {
            uprobe_prepare(program);
        }
    }
}

static void configure(const Latency *latency, const Places *places)
{
    const LatencySettings *settings = latency->settings;
    struct latency_bpf *program = latency->program;
    const bool has_texts = settings->texts[0].address != 0;
    const bool has_matches = settings->matched[0][EDGE_START] != 0;
    program->rodata->slowest_wanted = (uint32_t)settings->slowest;
    program->rodata->keeps_texts = has_texts;
    program->rodata->matches_operands = has_matches || settings->kind == LATENCY_OF_FUNCTION;
    program->rodata->crosses_threads = settings->crosses_threads;
    program->rodata->queue_comes_first = bpf_kernel_is_before(5, 10, 137);

    bpf_program__set_autoload(program->progs.forget_thread,
                              settings->kind == LATENCY_OF_MARKERS && !has_matches);

    const uint32_t open_events =
        MOST_OPEN_EVENTS + ENTRIES_HELD_BY_A_CPU * (uint32_t)libbpf_num_possible_cpus();
    const bool is_of_pairs = latency_is_of_pairs(settings);
    const bool follows_bios = bpf_program__autoload(program->progs.disk_take);
    bpf_map__set_max_entries(program->maps.slow_events, MAX((uint32_t)settings->slowest, 1));
    bpf_map__set_max_entries(program->maps.sites, MAX((uint32_t)places->count, EDGE_COUNT));
    bpf_map__set_max_entries(program->maps.open_starts, is_of_pairs ? open_events : 1);
    bpf_map__set_max_entries(program->maps.open_texts, has_texts ? open_events : 1);
    bpf_map__set_max_entries(program->maps.requests,
                             settings->kind == LATENCY_OF_DISKS ? MOST_REQUESTS : 1);
    bpf_map__set_max_entries(program->maps.runners,
                             settings->kind == LATENCY_OF_RUN_QUEUE ? MOST_RUNNERS : 1);
    bpf_map__set_max_entries(program->maps.target_bios, follows_bios ? open_events : 1);
}

// A uprobe on one process would miss its later children. So it goes on the file, for every process,
// and the program picks the target's events.
static pid_t pid_to_probe(const Latency *latency)
{
    const bool is_alone = latency->settings->leaves_children || latency->target.tid != 0;
    return is_alone ? latency->target.pid : 0;
}

// How many places, from `first` on, one link serves. Fewer links are removed sooner.
static size_t count_sharing(const Latency *latency, const Places *places, size_t first)
{
    size_t past = first + 1;
    while (uprobes_share_links() && latency->settings->kind == LATENCY_OF_MARKERS &&
           past < places->count && places->items[past].file == places->items[first].file) {
        past++;
    }
    return past - first;
}

static bool attach_places(Latency *latency, const Place place[], size_t first, size_t count,
                          Error *error)
{
    const LatencySettings *settings = latency->settings;
    const struct latency_bpf *all = latency->program;
    for (size_t index = 0; index < count; index++) {
        const uint32_t site = has_cookies() ? (uint32_t)(first + index) : place[index].edge;
        bpf_map_update_elem(bpf_map__fd(all->maps.sites), &site, &place[index].operands, BPF_ANY);
    }
    const struct bpf_program *by_edge =
        place->edge == EDGE_START ? all->progs.pair_start : all->progs.pair_end;
    const Uprobe uprobe = {
        .program = has_cookies() ? all->progs.pair_by_cookie : by_edge,
        .places = place,
        .count = count,
        .pid = pid_to_probe(latency),
        .cookie = has_cookies() ? first : 0,
        .is_at_return = settings->kind == LATENCY_OF_FUNCTION && place->edge == EDGE_END,
    };
    UprobeLink link;
    if (uprobe_attach(&uprobe, &link)) {
        ARRAY_PUSH(&latency->uprobes, link);
        return true;
    }
    if ((errno == EACCES || errno == EPERM) && !privileges_have(CAP_SYS_ADMIN)) {
        return fail(error, "timing markers and functions needs root, or CAP_SYS_ADMIN");
    }
    return fail(error, "cannot attach a uprobe to %s: %m", settings->names[place->edge]);
}

static bool attach(Latency *latency, const Places *places, Error *error)
{
    latency->program = allocation_checked(latency_bpf__open());
    choose_programs(latency);
    configure(latency, places);
    bool is_attached = bpf_probe_start(latency->program->skeleton, &latency->target, error);
    for (size_t first = 0, count = 0; is_attached && first < places->count; first += count) {
        count = count_sharing(latency, places, first);
        is_attached = attach_places(latency, &places->items[first], first, count, error);
    }
    return is_attached;
}

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
    Latency *latency = NEW(Latency);
    latency->settings = settings;
    latency->target = *target;
    Places places = {};
    const bool has_started = bpf_probe_check(error) && find_places(latency, &places, error) &&
                             attach(latency, &places, error);
    for (size_t index = 0; index < places.count; index++) {
        close(places.items[index].descriptor);
    }
    free(places.items);
    if (!has_started) {
        stop(latency);
        return NULL;
    }
    latency->start_nanoseconds = clock_monotonic_nanoseconds();
    latency->program->bss->is_armed = true;
    return latency;
}

const Probe latency_probe = {
    .name = "latency",
    .settings_bytes = sizeof(LatencySettings),
    .start = start,
    .results = latency_results,
    .stop = stop,
};
