#include "collectors/probes/profile/profile.h"

#include "collectors/probes/profile/records.h"
#include "collectors/probes/profile/threads.h"
#include "collectors/probes/stacks/missing_names.h"
#include "model/format.h"
#include "tables/probes/profile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    // A target needs an event for each thread on each CPU. Past this many it is cheaper to sample
    // every CPU and drop what is not the target's.
    MOST_THREAD_EVENTS = 4096,
    // Thread roots take memory for ever, so later threads go by their names alone.
    MOST_THREAD_ROOTS = 10000,
    // PERF_FORMAT_LOST, which the headers before Linux 6.0 lack.
    READ_LOST_COUNT = 1 << 4,
};

typedef struct Profile {
    ProbeTarget target;
    ProfileSettings settings;
    PerfEvents events;
    PerfRings *rings;
    bool is_filtered;
    KeyMap followed; // the target's pids, where samples are filtered
    bool has_kernel_names;
    bool awaits_exec; // nothing has been heard of the command yet

    Symbolizer *symbolizer;
    InterpretedSamples interpreted;
    SampledThreads threads;
    size_t thread_roots;
    CallTree tree;
    uint64_t kernel_samples;
    uint64_t cut_stacks;
    uint64_t lost_samples;
    bool was_throttled;
    Error failure; // of its buffers, which ended the sampling; else empty
} Profile;

static void stop(void *state)
{
    Profile *profile = state;
    perf_events_close(&profile->events);
    perf_rings_close(profile->rings);
    interpreted_free(&profile->interpreted);
    key_map_free(&profile->followed, NULL);
    sampled_threads_free(&profile->threads);
    call_tree_free(&profile->tree);
    symbolizer_free(profile->symbolizer);
    free(profile);
}

static void follow(Profile *profile, pid_t pid, bool is_followed)
{
    if (is_followed) {
        key_map_put(&profile->followed, (Key){(uint64_t)pid}, profile);
    } else {
        key_map_remove(&profile->followed, (Key){(uint64_t)pid});
    }
}

static bool is_followed(const Profile *profile, pid_t pid)
{
    return !profile->is_filtered || key_map_get(&profile->followed, (Key){(uint64_t)pid}) != NULL;
}

static bool open_events(Profile *profile, const PerfScope *scope)
{
    struct perf_event_attr attributes = profile_attributes(&profile->settings);
    attributes.read_format = READ_LOST_COUNT;
    if (perf_events_open(&profile->events, attributes, scope, true)) {
        return true;
    }
    attributes.read_format = 0;
    return errno == EINVAL && perf_events_open(&profile->events, attributes, scope, true);
}

// A short-lived target must be read while it is there.
static void learn_target(Profile *profile, const ProbeTarget *target)
{
    PidList pids = {};
    probe_target_processes(target, &pids);
    for (size_t index = 0; index < pids.count; index++) {
        follow(profile, pids.items[index], true);
        sampled_thread(&profile->threads, pids.items[index], pids.items[index], NULL);
        symbolizer_read_process(profile->symbolizer, pids.items[index]);
    }
    free(pids.items);
}

static bool attach(Profile *profile, const PerfScope *scope, Error *error)
{
    profile->is_filtered = scope->threads.count * (size_t)perf_cpu_count() > MOST_THREAD_EVENTS &&
                           open_events(profile, &(PerfScope){});
    if (!profile->is_filtered && !open_events(profile, scope)) {
        return perf_explain_failure(&scope->target, error);
    }
    const bool is_running = scope->target.pid != 0 && !scope->target.awaits_exec;
    interpreted_follow(&profile->interpreted, &profile->events, &scope->target, !is_running);
    profile->rings = perf_rings_open(&profile->events, error);
    if (profile->rings == NULL) {
        return false;
    }
    interpreted_watch(&profile->interpreted, profile->rings);
    // Read later, they would keep the rings waiting.
    profile->has_kernel_names =
        !profile->events.is_user_only && symbolizer_prepare_kernel(profile->symbolizer);
    if (is_running) {
        symbolizer_read_files(profile->symbolizer, scope->target.pid);
    }
    perf_events_enable(&profile->events, scope);
    if (is_running) {
        learn_target(profile, &scope->target);
    }
    return true;
}

static void pump(void *state);

static void *start(const ProbeTarget *target, const void *settings, Error *error)
{
#ifndef HAVE_ELFUTILS
    fail(error, "this usetop was built without elfutils (libdw), which profiles need");
    return NULL;
#endif
    Profile *profile = NEW(Profile);
    profile->settings = *(const ProfileSettings *)settings;
    profile->target = *target;
    profile->awaits_exec = target->awaits_exec;
    profile->symbolizer = symbolizer_new();
    profile->tree.nanoseconds_per_sample = profile_attributes(settings).sample_period;
    profile->interpreted =
        (InterpretedSamples){profile->symbolizer, (int64_t)profile->tree.nanoseconds_per_sample};
    PerfScope scope = perf_scope_of(target);
    const bool is_attached = attach(profile, &scope, error);
    free(scope.threads.items);
    if (!is_attached) {
        stop(profile);
        return NULL;
    }
    pump(profile); // so that a JVM's first samples are deep enough
    return profile;
}

static const Function *root_of(Profile *profile, SampledThread *thread)
{
    if (thread->root == NULL) {
        char label[sizeof thread->name + 16];
        const bool shows_id =
            profile->settings.by_thread && profile->thread_roots++ < MOST_THREAD_ROOTS;
        snprintf(label, sizeof label, "%s/%d", thread->name.text, thread->tid);
        thread->root = symbolizer_label(profile->symbolizer, FRAME_OF_TASK,
                                        shows_id ? label : thread->name.text);
    }
    return thread->root;
}

static void take_sample(Profile *profile, Span body, PerfStamp stamp, bool is_in_kernel)
{
    Stack stack;
    stack.count = 0;
    profile->cut_stacks += !record_read_stack(body, &profile->interpreted, &stack);
    SampledThread *thread = sampled_thread(&profile->threads, stamp.pid, stamp.tid, NULL);
    stack_add(&stack, root_of(profile, thread));
    call_tree_add(&profile->tree, &stack, 1);
    thread->samples++;
    thread->kernel_samples += is_in_kernel;
    profile->threads.samples++;
    profile->kernel_samples += is_in_kernel;
}

static void take_task_change(Profile *profile, Span body, bool is_fork)
{
    struct {
        int32_t pid, parent_pid, tid, parent_tid;
    } task;
    record_take(&body, &task, sizeof task);
    if (!is_fork) {
        sampled_thread_exit(&profile->threads, task.pid, task.tid);
        return;
    }
    if (profile->is_filtered) {
        follow(profile, task.pid, is_followed(profile, task.parent_pid));
    }
    if (!is_followed(profile, task.pid)) {
        return;
    }
    const TaskName name =
        sampled_thread(&profile->threads, task.parent_pid, task.parent_tid, NULL)->name;
    sampled_thread_rename(&profile->threads, task.pid, task.tid, name.text);
    if (task.pid != task.parent_pid) {
        symbolizer_note_fork(profile->symbolizer, task.parent_pid, task.pid);
    }
}

static void take_record(void *state, const struct perf_event_header *header, Span body)
{
    Profile *profile = state;
    // Samples, mappings and names all begin with a pid and a tid.
    PerfStamp stamp;
    record_take(&(Span){body.bytes, body.length}, &stamp, sizeof stamp);
    const int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;

    if (header->type == PERF_RECORD_LOST) {
        uint64_t id_and_count[2];
        record_take(&body, id_and_count, sizeof id_and_count);
        profile->lost_samples += id_and_count[1];
    } else if (header->type == PERF_RECORD_THROTTLE) {
        profile->was_throttled = true;
    } else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
        take_task_change(profile, body, header->type == PERF_RECORD_FORK);
    } else if (!is_followed(profile, stamp.pid)) {
        return;
    } else if (header->type == PERF_RECORD_SAMPLE) {
        take_sample(profile, body, stamp, mode != PERF_RECORD_MISC_USER);
    } else if (header->type == PERF_RECORD_MMAP2) {
        record_read_mapping(body, profile->symbolizer);
        profile->awaits_exec = false;
    } else if (header->type == PERF_RECORD_COMM) {
        sampled_thread_rename(&profile->threads, stamp.pid, stamp.tid,
                              body.bytes + offsetof(PerfStamp, nanoseconds));
        if ((header->misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
            symbolizer_note_exec(profile->symbolizer, stamp.pid);
        }
    }
}

// An event's copy cannot grow, so new events take over.
static void deepen(Profile *profile)
{
    profile->settings.stack_bytes = MAX_STACK_BYTES;
    profile->target.awaits_exec = false;
    PerfScope scope = profile->is_filtered ? (PerfScope){} : perf_scope_of(&profile->target);
    PerfEvents shallow = profile->events;
    const bool has_ended = scope.target.pid != 0 && scope.threads.count == 0;
    if (!has_ended && open_events(profile, &scope)) {
        perf_rings_drain(profile->rings, take_record, profile);
        perf_events_close(&shallow);
        interpreted_follow(&profile->interpreted, &profile->events, &scope.target, false);
        perf_rings_enlarge(profile->rings, &profile->events, &profile->failure);
        perf_events_enable(&profile->events, &scope);
    } else {
        profile->events = shallow;
    }
    free(scope.threads.items);
}

static void pump(void *state)
{
    Profile *profile = state;
    interpreted_pump(&profile->interpreted);
    perf_rings_drain(profile->rings, take_record, profile);
    if (profile->settings.stack_bytes == USUAL_STACK_BYTES &&
        symbolizer_expects_deep_stacks(profile->symbolizer)) {
        deepen(profile);
    }
}

static int descriptor(const void *state)
{
    return perf_rings_descriptor(((const Profile *)state)->rings);
}

// A loss is announced with the next record that fits, which at the end may never come.
static uint64_t count_lost(const Profile *profile)
{
    uint64_t lost = 0;
    for (size_t index = 0; index < profile->events.all.count; index++) {
        uint64_t value_and_lost[2] = {};
        if (read(profile->events.all.items[index].descriptor, value_and_lost,
                 sizeof value_and_lost) == sizeof value_and_lost) {
            lost += value_and_lost[1];
        }
    }
    return lost > profile->lost_samples ? lost : profile->lost_samples;
}

static void add_notes(const Profile *profile, uint64_t lost, ProbeResults *results)
{
    if (profile->awaits_exec) {
        probe_results_note(results, PERF_DETACHED_NOTE);
    } else if (profile->threads.samples == 0) {
        probe_results_note(results, "There are no samples: the target hardly ran.");
    }
    if (profile->failure.message[0] != '\0') {
        probe_results_note(results, "Sampling ended early: %s.", profile->failure.message);
    }
    if (lost > 0) {
        probe_results_note(
            results, "%s samples were lost because usetop fell behind; a lower --frequency helps.",
            format_quantity(UNIT_COUNT, (double)lost).text);
    }
    if (profile->cut_stacks * 20 > profile->threads.samples) {
        probe_results_note(results, "Cut stacks lack their outer callers: they are deeper than "
                                    "--stack-bytes, or pass through code that cannot be unwound.");
    }
    if (profile->was_throttled) {
        probe_results_note(results, "The kernel skipped samples to keep within "
                                    "kernel.perf_event_max_sample_rate.");
    }
    if (profile->events.is_user_only) {
        probe_results_note(results,
                           "Time in the kernel is left out: it needs " PERF_KERNEL_NEEDS ".");
    } else if (!profile->has_kernel_names) {
        probe_results_note(results, "Kernel functions have no names: /proc/kallsyms hides their "
                                    "addresses (kernel.kptr_restrict, CAP_SYSLOG).");
    }
#ifndef HAVE_LIBIBERTY
    probe_results_note(
        results, "This usetop was built without libiberty, so C++ and Rust names stay mangled.");
#endif
    symbolizer_add_notes(profile->symbolizer, results);
    interpreted_add_notes(&profile->interpreted, results);
    note_missing_names(&profile->tree, results);
    perf_note_refused_threads(results, profile->events.refused_threads);
}

static void add_results(void *state, ProbeResults *results)
{
    const Profile *profile = state;
    const uint64_t lost = results->is_preview ? profile->lost_samples : count_lost(profile);
    const bool knows_kernel = !profile->events.is_user_only;
    Row *summary = table_append(probe_results_table(results, &profile_table));
    row_set(summary, PROFILE_SAMPLES, profile->threads.samples);
    row_set(summary, PROFILE_FREQUENCY, profile->settings.samples_per_second);
    row_set(summary, PROFILE_TIME, profile->threads.samples * profile->tree.nanoseconds_per_sample);
    row_set(summary, PROFILE_LOST_SAMPLES, lost);
    row_set(summary, PROFILE_CUT_STACKS, profile->cut_stacks);
    if (knows_kernel) {
        row_set(summary, PROFILE_KERNEL_SAMPLES, profile->kernel_samples);
    }
    if (probe_results_want(results, &sampled_thread_table)) {
        sampled_threads_fill(&profile->threads, probe_results_table(results, &sampled_thread_table),
                             knows_kernel);
    }
    call_tree_results(&profile->tree, results);
    add_notes(profile, lost, results);
}

static void progress(void *state, Buffer *words)
{
    const double samples = (double)((const Profile *)state)->threads.samples;
    buffer_printf(words, "%s samples", format_quantity(UNIT_COUNT, samples).text);
}

const Probe profile_probe = {
    .name = "profile",
    .tables = {&profile_table, &function_table, &sampled_thread_table},
    .usual_settings = &(const ProfileSettings){USUAL_SAMPLES_PER_SECOND, USUAL_STACK_BYTES},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .progress = progress,
    .stop = stop,
};
