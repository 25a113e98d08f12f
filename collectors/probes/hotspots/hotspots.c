// Names are what a sample costs, so addresses are kept raw, and named only where they matter.
#include "collectors/probes/hotspots/hotspots.h"

#include "base/clock.h"
#include "collectors/probes/files/outside.h"
#include "collectors/probes/hotspots/spots.h"
#include "collectors/probes/profile/records.h"
#include "collectors/probes/runtimes/hosted.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    // The odd rates keep out of step with timers.
    MOST_SAMPLES_PER_SECOND = 397,
    LEAST_SAMPLES_PER_SECOND = 47,
    ALL_CPUS_SAMPLES_PER_SECOND = 1597,
    MOST_SAMPLES = 20000,
    MOST_THREAD_EVENTS = 1024,
    MOST_PROCESSES = 3,
    // The kernel's names are read for one that spends more than one sample in so many there.
    KERNEL_NAMES_RATIO = 5,
    // A process is searched for an interpreter once it has so many samples, unless too many have.
    SAMPLES_BEFORE_SEARCH = 8,
    MOST_SEARCHES = 8,
    INNERMOST_FRAMES_BYTES = 512, // in which Java's interpreter keeps its method
    WHOLE_MACHINE = -1,
};

// No further process has its symbols read once the probe has taken this much CPU time.
static const int64_t cpu_budget_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;

// A mount that hangs keeps the helper that asked it. This probe runs again and again, so after the
// first time it reads no program's file any more.
static atomic_bool has_met_hung_mount;

typedef struct CpuSample {
    pid_t pid;
    bool is_in_kernel;
    size_t first_address; // the kernel's stack, or the one instruction of the program
    size_t address_count;
    const Function *interpreted; // NULL outside an interpreter
} CpuSample;

typedef struct SampledOwner {
    pid_t pid;
    uint64_t samples;
    uint64_t kernel_samples;
    bool is_interpreter;
} SampledOwner;

typedef struct Hotspots {
    pid_t target_pid;
    bool is_whole_machine;
    PerfEvents events;
    PerfRings *rings;
    Symbolizer *symbolizer;
    InterpretedSamples interpreted;
    size_t searches;
    ARRAY_OF(CpuSample) samples;
    ARRAY_OF(uint64_t) addresses;
    SampledOwner machine;
    KeyMap processes; // of SampledOwner, by pid
} Hotspots;

static void stop(void *state)
{
    Hotspots *hotspots = state;
    perf_events_close(&hotspots->events);
    perf_rings_close(hotspots->rings);
    interpreted_free(&hotspots->interpreted);
    symbolizer_free(hotspots->symbolizer);
    key_map_free(&hotspots->processes, free);
    free(hotspots->samples.items);
    free(hotspots->addresses.items);
    free(hotspots);
}

static bool open_events(Hotspots *hotspots, const PerfScope *scope, int samples_per_second)
{
    struct perf_event_attr attributes = timer_attributes((uint64_t)samples_per_second);
    if (CAN_UNWIND) { // The stack pointer tells an interpreter's threads apart.
        attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes.sample_stack_user = INNERMOST_FRAMES_BYTES;
        attributes.sample_regs_user = SAMPLED_REGISTERS;
    }
    hotspots->interpreted =
        (InterpretedSamples){hotspots->symbolizer, (int64_t)attributes.sample_period};
    if (!perf_events_open(&hotspots->events, attributes, scope, true)) {
        return false;
    }
    hotspots->events.has_small_records = true;
    return true;
}

static bool open_on_target(Hotspots *hotspots, const ProbeTarget *target, Error *error)
{
    PerfScope scope = perf_scope_of(target);
    const bool is_affordable =
        scope.threads.count * (size_t)perf_cpu_count() <= MOST_THREAD_EVENTS ||
        fail(error, "process %d has too many threads for a brief sample", target->pid);
    const bool is_open = is_affordable && (open_events(hotspots, &scope, MOST_SAMPLES_PER_SECOND) ||
                                           perf_explain_failure(target, error));
    free(scope.threads.items);
    return is_open;
}

static void *start(const ProbeTarget *target, const void *, Error *error)
{
    Hotspots *hotspots = NEW(Hotspots);
    hotspots->target_pid = target->pid;
    hotspots->machine.pid = WHOLE_MACHINE;
    hotspots->symbolizer = symbolizer_new();
    const int each_cpu = ALL_CPUS_SAMPLES_PER_SECOND / perf_cpu_count() | 1;
    hotspots->is_whole_machine =
        open_events(hotspots, &(PerfScope){},
                    MAX(LEAST_SAMPLES_PER_SECOND, MIN(each_cpu, MOST_SAMPLES_PER_SECOND)));
    if (hotspots->is_whole_machine || open_on_target(hotspots, target, error)) {
        // As one thread, so that its descendants are not looked for.
        const ProbeTarget alone = {has_met_hung_mount ? 0 : target->pid, target->pid};
        interpreted_follow(&hotspots->interpreted, &hotspots->events, &alone, false);
        hotspots->rings = perf_rings_open(&hotspots->events, error);
    }
    if (hotspots->rings == NULL) {
        stop(hotspots);
        return NULL;
    }
    perf_events_enable(&hotspots->events, &(PerfScope){});
    return hotspots;
}

static void count_for(SampledOwner *owner, const CpuSample *sample)
{
    owner->samples++;
    owner->kernel_samples += sample->is_in_kernel;
}

static SampledOwner *process_with(Hotspots *hotspots, pid_t pid)
{
    SampledOwner *process = key_map_get(&hotspots->processes, (Key){(uint32_t)pid});
    if (process == NULL) {
        process = NEW(SampledOwner);
        process->pid = pid;
        key_map_put(&hotspots->processes, (Key){(uint32_t)pid}, process);
    }
    return process;
}

// Its frames are gone by the time of the results, so an interpreter's samples are named at once.
static const Function *interpreted_function(Hotspots *hotspots, SampledOwner *process, Span sample)
{
    const bool is_due = process->pid == hotspots->target_pid
                            ? process->samples == 0
                            : process->samples == SAMPLES_BEFORE_SEARCH &&
                                  process->pid != getpid() && hotspots->searches++ < MOST_SEARCHES;
    if (is_due && process->pid > 0 && !has_met_hung_mount) {
        process->is_interpreter = interpreted_meet(&hotspots->interpreted, process->pid) ||
                                  runtimes_can_step(hotspots->symbolizer, process->pid);
    }
    if (!process->is_interpreter || sample.length == 0) {
        return NULL;
    }
    Stack stack;
    stack.count = 0;
    record_read_stack(sample, &hotspots->interpreted, &stack);
    const Function *function = stack_program_frame(stack.frames, stack.count);
    return function != NULL ? function->whole : NULL;
}

static void take_record(void *state, const struct perf_event_header *header, Span body)
{
    Hotspots *hotspots = state;
    if (header->type != PERF_RECORD_SAMPLE || hotspots->samples.count == MOST_SAMPLES) {
        return;
    }
    const Span whole = body;
    PerfStamp stamp;
    record_take(&body, &stamp, sizeof stamp);
    Chain kernel;
    Chain user;
    record_take_chains(&body, &kernel, &user);
    const bool is_in_kernel =
        (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    SampledOwner *process = process_with(hotspots, stamp.pid);
    const CpuSample sample = {
        stamp.pid, is_in_kernel, hotspots->addresses.count,
        is_in_kernel ? kernel.count : MIN(user.count, (size_t)1),
        interpreted_function(hotspots, process, is_in_kernel ? (Span){} : whole)};
    for (size_t index = 0; index < sample.address_count; index++) {
        ARRAY_PUSH(&hotspots->addresses, (is_in_kernel ? &kernel : &user)->addresses[index]);
    }
    ARRAY_PUSH(&hotspots->samples, sample);
    count_for(&hotspots->machine, &sample);
    count_for(process, &sample);
}

static void pump(void *state)
{
    Hotspots *hotspots = state;
    interpreted_pump(&hotspots->interpreted);
    perf_rings_drain(hotspots->rings, take_record, hotspots);
}

static int descriptor(const void *state)
{
    return perf_rings_descriptor(((const Hotspots *)state)->rings);
}

static Spot spot_of(Hotspots *hotspots, const CpuSample *sample, const SampledOwner *owner)
{
    const bool is_named =
        sample->address_count > 0 &&
        (sample->is_in_kernel ? owner->kernel_samples * KERNEL_NAMES_RATIO > owner->samples
                              : owner->pid != WHOLE_MACHINE && !has_met_hung_mount);
    if (!is_named) {
        return (Spot){sample->is_in_kernel ? ACTIVITY_OTHER_KERNEL : ACTIVITY_PROGRAM};
    }
    if (sample->interpreted != NULL) {
        return (Spot){ACTIVITY_PROGRAM, .function = sample->interpreted};
    }
    const uint64_t *addresses = &hotspots->addresses.items[sample->first_address];
    if (!sample->is_in_kernel) {
        return (Spot){ACTIVITY_PROGRAM,
                      .function = stack_function_at(hotspots->symbolizer, sample->pid, *addresses)};
    }
    Stack stack;
    stack.count = 0;
    stack_add_kernel(&stack, hotspots->symbolizer, addresses, sample->address_count);
    return kernel_spot(&stack);
}

static void describe(Hotspots *hotspots, const SampledOwner *owner, Table *table)
{
    SpotCounts counts = {};
    for (size_t index = 0; index < hotspots->samples.count; index++) {
        const CpuSample *sample = &hotspots->samples.items[index];
        if (owner->pid == WHOLE_MACHINE || sample->pid == owner->pid) {
            spots_add(&counts, spot_of(hotspots, sample, owner));
        }
    }
    Row *pattern = row_new(&hotspot_table, (Key){});
    if (owner->pid != WHOLE_MACHINE) {
        row_set_signed(pattern, HOTSPOT_PID, owner->pid);
    }
    row_set(pattern, HOTSPOT_ALL_SAMPLES, owner->samples);
    if (!hotspots->events.is_user_only) {
        row_set(pattern, HOTSPOT_KERNEL_SAMPLES, owner->kernel_samples);
    }
    spots_fill(&counts, pattern, table);
    row_release(pattern);
}

static int compare_owners(const void *left, const void *right)
{
    return COMPARE(((const SampledOwner *)right)->samples, ((const SampledOwner *)left)->samples);
}

// Any of those that rival the target may yet be found the culprit. Pid 0 stands for all that lie
// outside usetop's pid namespace.
static void describe_busiest(Hotspots *hotspots, Table *table)
{
    ARRAY_OF(SampledOwner) others = {};
    const uint64_t target_samples = process_with(hotspots, hotspots->target_pid)->samples;
    size_t cursor = 0;
    for (const SampledOwner *each; (each = key_map_next(&hotspots->processes, &cursor)) != NULL;) {
        if (each->pid > 0 && each->pid != hotspots->target_pid && each->pid != getpid() &&
            each->samples * 2 > target_samples) {
            ARRAY_PUSH(&others, *each);
        }
    }
    ARRAY_SORT(&others, compare_owners);
    for (size_t index = 0; index < MIN(others.count, (size_t)MOST_PROCESSES) &&
                           clock_thread_cpu_nanoseconds() < cpu_budget_nanoseconds;
         index++) {
        describe(hotspots, &others.items[index], table);
    }
    free(others.items);
}

static void add_results(void *state, ProbeResults *results)
{
    Hotspots *hotspots = state;
    Table *table = probe_results_table(results, &hotspot_table);
    if (hotspots->target_pid != 0) {
        describe(hotspots, process_with(hotspots, hotspots->target_pid), table);
    }
    if (hotspots->is_whole_machine) {
        describe(hotspots, &hotspots->machine, table);
    }
    describe_busiest(hotspots, table);
    if (outside_files_unanswered() != NULL) {
        has_met_hung_mount = true;
    }
}

const Probe hotspots_probe = {
    .name = "hotspots",
    .tables = {&hotspot_table},
    .start = start,
    .pump = pump,
    .descriptor = descriptor,
    .results = add_results,
    .stop = stop,
};
