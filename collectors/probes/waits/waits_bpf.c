#include "collectors/probes/waits/waits.h"

#include "base/clock.h"
#include "collectors/probes/bpf/losses.h"
#include "collectors/probes/files/outside.h"
#include "collectors/probes/proc.h"
#include "collectors/probes/waits/locks.h"
#include "collectors/probes/waits/rule_publisher.h"
#include "collectors/probes/waits/waits.skel.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    // Time for a program that is running on another CPU to finish.
    SETTLE_MICROSECONDS = 1000,
    // StackSamples can come as fast as they are taken, and the deadline must still be seen.
    MOST_STACK_SAMPLES_AT_ONCE = 1024,
    STACK_SAMPLES_BETWEEN_THREADS = 16,
};

typedef struct Waits {
    struct waits_bpf *program;
    struct ring_buffer *ring;
    size_t stack_samples_left;
    Sites sites;
    Locks locks;
    bool has_kernel_names;
    uint64_t now_nanoseconds; // of the results
    int64_t drain_nanoseconds;
    ARRAY_OF(SumKey) drained;
    RulePublisher publisher;
} Waits;

static void stop(void *state)
{
    Waits *waits = state;
    ring_buffer__free(waits->ring);
    captures_free(waits->sites.captures);
    waits_bpf__destroy(waits->program);
    locks_free(&waits->locks);
    sites_free(&waits->sites);
    free(waits->drained.items);
    free(waits);
}

static bool is_blocked(const void *blocked, const StackSample *stack_sample)
{
    Blocked wait;
    return bpf_map_lookup_elem(bpf_map__fd(blocked), &stack_sample->kernel_tid, &wait) == 0 &&
           wait.since != 0 && wait.key.stack == stack_sample->id;
}

static int take_stack_sample(void *context, void *stack_sample, size_t)
{
    Waits *waits = context;
    sites_take(&waits->sites, stack_sample);
    return --waits->stack_samples_left > 0 ? 0 : -EAGAIN;
}

static void take_stack_samples(Waits *waits, size_t most)
{
    waits->stack_samples_left = most;
    ring_buffer__consume(waits->ring);
}

// A helper reads it, since that waits for the process's lock and pages.
static void copy_stack_from_outside(StackSample *stack_sample)
{
    stack_sample->copied_bytes = (uint32_t)outside_memory_read(
        process_living_id((pid_t)stack_sample->pid), stack_sample->registers[SAVED_STACK],
        stack_sample->user_stack, STACK_COPY_BYTES);
}

static bool find_blocked(Waits *waits, Error *error)
{
    const struct bpf_link *with_stacks = waits->program->links.find_blocked;
    const int tasks = bpf_iterator_open(
        with_stacks != NULL ? with_stacks : waits->program->links.find_blocked_without_stacks);
    if (tasks < 0) {
        return fail(error, "cannot list the blocked threads: %m");
    }
    StackSample *stack_sample = NEW(StackSample);
    while (bpf_iterator_read(tasks, stack_sample, STACK_SAMPLE_HEAD_BYTES) &&
           bpf_iterator_read(tasks, stack_sample->user_stack, stack_sample->copied_bytes)) {
        if (with_stacks == NULL && stack_sample->registers[SAVED_PC] != 0) {
            copy_stack_from_outside(stack_sample);
        }
        sites_take(&waits->sites, stack_sample);
        take_stack_samples(waits, STACK_SAMPLES_BETWEEN_THREADS);
    }
    free(stack_sample);
    close(tasks);
    return true;
}

static void choose_programs(const struct waits_bpf *program)
{
    const bool sees_kernel_locks = bpf_tracepoint_arguments("contention_begin") > 0;
    bpf_program__set_autoload(program->progs.begin_contention, sees_kernel_locks);
    bpf_program__set_autoload(program->progs.end_contention, sees_kernel_locks);
    const bool copies_stacks = bpf_kernel_knows("bpf_copy_from_user_task");
    bpf_program__set_autoload(program->progs.find_blocked, copies_stacks);
    bpf_program__set_autoload(program->progs.find_blocked_without_stacks, !copies_stacks);
}

static bool attach(Waits *waits, const ProbeTarget *target, Error *error)
{
    struct waits_bpf *program = waits->program;
    program->rodata->own_pid = (uint32_t)getpid();
    choose_programs(program);
    captures_size_maps(program->obj);
    if (!bpf_probe_start(program->skeleton, target, error)) {
        return false;
    }
    waits->publisher.rules = program->maps.unwind_rules;
    waits->ring =
        ring_buffer__new(bpf_map__fd(program->maps.stack_samples), take_stack_sample, waits, NULL);
    waits->sites.is_blocked = is_blocked;
    waits->sites.blocked = program->maps.blocked;
    waits->sites.captures = captures_open(program->obj);
    if (waits->ring == NULL || waits->sites.captures == NULL) {
        return fail(error, "cannot map the probe's buffer: %m");
    }
    waits->has_kernel_names = symbolizer_prepare_kernel(waits->sites.symbolizer);
    if (target->pid != 0 && !target->awaits_exec) {
        captures_announce(waits->sites.captures, waits->sites.symbolizer, target->pid);
    }
    program->bss->armed_since = (uint64_t)clock_monotonic_nanoseconds();
    const bool has_looked = find_blocked(waits, error);
    program->bss->counted_since = (uint64_t)clock_monotonic_nanoseconds();
    return has_looked;
}

static void *start(const ProbeTarget *target, const void *, Error *error)
{
    if (!bpf_check(error)) {
        return NULL;
    }
    Waits *waits = NEW(Waits);
    waits->sites = (Sites){.publish_rule = rule_publisher_put, .context = &waits->publisher};
    sites_init(&waits->sites);
    waits->program = allocation_checked(waits_bpf__open());
    if (!attach(waits, target, error)) {
        stop(waits);
        return NULL;
    }
    return waits;
}

static Site *site_for(Waits *waits, const SumKey *key)
{
    Site *site = sites_find(&waits->sites, key);
    site->pid = site->pid == 0 || site->pid == (pid_t)key->pid ? (pid_t)key->pid : -1;
    return site;
}

static void drain_sum(const void *key, const void *value, void *context)
{
    const SumKey *identity = key;
    Waits *waits = context;
    if (identity->generation != waits->program->bss->generation) {
        Site *site = site_for(waits, identity);
        wait_sum_add(&site->ended, value);
        locks_add_ended(&waits->locks, identity, site, value);
        ARRAY_PUSH(&waits->drained, *identity);
    }
}

// Empties the kernel's table, so that it only has to hold the different waits of one second.
static void drain(Waits *waits)
{
    const struct bpf_map *sums = waits->program->maps.sums;
    waits->program->bss->generation++;
    usleep(SETTLE_MICROSECONDS);
    take_stack_samples(waits, STACK_SAMPLE_RING_BYTES / STACK_SAMPLE_HEAD_BYTES);
    waits->drained.count = 0;
    bpf_map_visit(sums, drain_sum, waits);
    for (size_t index = 0; index < waits->drained.count; index++) {
        const SumKey *key = &waits->drained.items[index];
        bpf_map_delete_elem(bpf_map__fd(sums), key);
        if ((key->stack & SINGLE_USE) != 0) {
            key_map_remove(&waits->sites.by_stack, (Key){key->stack});
        }
    }
    rule_publisher_forget(&waits->publisher);
    waits->drain_nanoseconds = clock_monotonic_nanoseconds() + NANOSECONDS_PER_SECOND;
}

static void pump(void *state)
{
    Waits *waits = state;
    captures_pump(waits->sites.captures);
    take_stack_samples(waits, MOST_STACK_SAMPLES_AT_ONCE);
    if (clock_monotonic_nanoseconds() >= waits->drain_nanoseconds) {
        drain(waits);
    }
}

static int descriptor(const void *state)
{
    return ring_buffer__epoll_fd(((const Waits *)state)->ring);
}

static void count_open_wait(const void *, const void *value, void *context)
{
    const Blocked *wait = value;
    Waits *waits = context;
    if (wait->since == 0 || wait->since >= waits->now_nanoseconds) {
        return;
    }
    const uint64_t start = waits->program->bss->counted_since;
    const uint64_t nanoseconds = waits->now_nanoseconds - MAX(wait->since, start);
    Site *site = site_for(waits, &wait->key);
    wait_sum_add(&site->open, &(WaitSum){1, nanoseconds, nanoseconds});
    site->whole_run += wait->since <= start;
    locks_add_open(&waits->locks, &wait->key, site, nanoseconds);
}

static void add_results(void *state, ProbeResults *results)
{
    Waits *waits = state;
    struct waits_bpf *program = waits->program;
    if (program->bss->armed_since != 0) {
        waits->now_nanoseconds = (uint64_t)clock_monotonic_nanoseconds();
    }
    // A command's results end the count, so that no wait slips between the two tables.
    if (!results->is_preview) {
        program->bss->armed_since = 0;
    }
    drain(waits);
    bpf_map_visit(program->maps.blocked, count_open_wait, waits);
    locks_results(&waits->locks, results);
    sites_results(&waits->sites, results);
    if (!waits->has_kernel_names) {
        probe_results_note(results, "Most waits cannot be classed, because /proc/kallsyms hides "
                                    "the kernel's addresses (kernel.kptr_restrict, CAP_SYSLOG).");
    }
    symbolizer_add_notes(waits->sites.symbolizer, results);
    if (program->links.begin_contention == NULL) {
        probe_results_note(results, "The kernel's own locks are not told apart, because it has no "
                                    "tracepoint contention_begin.");
    }
    note_lost_events(results, program->bss->crowded_threads, "the table of threads was full");
    note_lost_events(results, program->bss->crowded_sums, "the table of waits was full");
    note_missed_events(results, program->obj);
}

const Probe waits_probe = {
    .name = "waits",
    .tables = {&wait_class_table, &wait_table, &lock_table},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .stop = stop,
};
