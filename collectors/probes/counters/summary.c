#include "collectors/probes/counters/summary.h"

#include "base/clock.h"
#include "model/evaluate.h"
#include "model/format.h"

// Rules of thumb. Processors differ, so the sentences that use them say "likely".
static const double low_instructions_per_cycle = 0.7;
static const double high_instructions_per_cycle = 1.5;
static const double many_misses_per_instruction = 0.005;
static const double many_tlb_misses_per_instruction = 0.001;
static const double high_branch_miss_share = 0.05;
static const double many_switches_per_cpu_second = 10000;
static const double many_faults_per_cpu_second = 50000;
static const double many_major_faults_per_second = 10;
static const double mostly_waiting_cpus = 0.5;
// Ratios of shorter runs say more about starting up than about the program.
static const double least_telling_seconds = 0.05;

// By role; NAN where it was not counted. The task clock is in seconds.
typedef struct RoleCounts {
    double of[ROLE_COUNT];
    double seconds;
} RoleCounts;

void counter_total_add(CounterTotal *total, CounterRead part)
{
    total->sum.value += part.value;
    total->sum.enabled_nanoseconds += part.enabled_nanoseconds;
    total->sum.running_nanoseconds += part.running_nanoseconds;
}

// Returns its count, scaled up to the whole time.
static double add_counter(Table *table, const CounterTotal *total, double seconds)
{
    const CounterRead *sum = &total->sum;
    // A target that never ran has no time either way, and a true count of 0.
    const double share =
        sum->enabled_nanoseconds == 0
            ? 1
            : at_most((double)sum->running_nanoseconds / (double)sum->enabled_nanoseconds, 1);
    const CounterState state =
        total->state == COUNTER_COUNTED && share == 0 ? COUNTER_NOT_COUNTED : total->state;
    const double count = state == COUNTER_COUNTED ? round((double)sum->value / share) : NAN;

    Row *row = table_append(table);
    row_set_string(row, COUNTER_EVENT, total->event->name);
    row_set(row, COUNTER_STATE, state);
    row_set(row, COUNTER_IS_TIME, counter_counts_nanoseconds(total->event));
    row_set_real(row, COUNTER_COUNT, count);
    row_set_real(row, COUNTER_RATE, divide(count, seconds));
    row_set_real(row, COUNTER_RUNNING_SHARE, state == COUNTER_COUNTED ? share : NAN);
    return count;
}

static void add_efficiency(Row *row, const RoleCounts *counts)
{
    const double *of = counts->of;
    row_set_real(row, EFFICIENCY_CPU_SECONDS, of[ROLE_TASK_CLOCK]);
    row_set_real(row, EFFICIENCY_CPUS, divide(of[ROLE_TASK_CLOCK], counts->seconds));
    row_set_real(row, EFFICIENCY_FREQUENCY, divide(of[ROLE_CYCLES], of[ROLE_TASK_CLOCK]));
    row_set_real(row, EFFICIENCY_IPC, divide(of[ROLE_INSTRUCTIONS], of[ROLE_CYCLES]));
    row_set_real(row, EFFICIENCY_BRANCH_MISSES, divide(of[ROLE_BRANCH_MISSES], of[ROLE_BRANCHES]));
    row_set_real(row, EFFICIENCY_CACHE_MISSES,
                 divide(of[ROLE_CACHE_MISSES], of[ROLE_CACHE_REFERENCES]));
    row_set_real(row, EFFICIENCY_TLB_MISSES,
                 divide(1000 * of[ROLE_TLB_MISSES], of[ROLE_INSTRUCTIONS]));
}

// What huge pages the target has or, once it has exited, the machine. NAN when unknown.
static double huge_page_kib(const ProbeTarget *target)
{
    static const char *const keys[] = {
        "AnonHugePages:", "Private_Hugetlb:", "Shared_Hugetlb:", "Hugetlb:"};
    Buffer text = {};
    const pid_t id = process_living_id(target->pid);
    if (strchr("ZX", task_state_read(id)) != NULL) {
        small_file_read("/proc/meminfo", &text);
    } else {
        process_file_read(id, "smaps_rollup", &text);
    }
    double total = NAN;
    for (size_t index = 0; index < LENGTH_OF(keys); index++) {
        uint64_t kib = 0;
        if (span_find_number(buffer_span(&text), keys[index], &kib)) {
            total = known_or_zero(total) + (double)kib;
        }
    }
    buffer_free(&text);
    return total;
}

static void interpret_hardware(const RoleCounts *counts, const ProbeTarget *target,
                               ProbeResults *results)
{
    const double *of = counts->of;
    const double instructions = of[ROLE_INSTRUCTIONS];
    const double per_cycle = divide(instructions, of[ROLE_CYCLES]);
    if (per_cycle < low_instructions_per_cycle) {
        const bool misses_cache =
            divide(of[ROLE_CACHE_MISSES], instructions) > many_misses_per_instruction;
        probe_results_note(
            results, "At %.2f instructions a cycle the processor mostly stalls%s.", per_cycle,
            misses_cache ? ", likely on memory, since many accesses miss its caches" : "");
    } else if (per_cycle > high_instructions_per_cycle) {
        probe_results_note(results,
                           "At %.2f instructions a cycle the processor runs well, so speed must "
                           "come from less work: usetop profile shows where it goes.",
                           per_cycle);
    }
    if (divide(of[ROLE_BRANCH_MISSES], of[ROLE_BRANCHES]) > high_branch_miss_share) {
        probe_results_note(
            results,
            "Many branches are mispredicted, likely because they depend on unordered data.");
    }
    if (divide(of[ROLE_TLB_MISSES], instructions) > many_tlb_misses_per_instruction) {
        probe_results_note(results, "Many reads miss the TLB%s.",
                           huge_page_kib(target) == 0
                               ? ", and no huge pages are in use: they would likely help"
                               : ": more of the memory in huge pages would likely help");
    }
}

static void interpret_software(const RoleCounts *counts, ProbeResults *results)
{
    const double *of = counts->of;
    const double cpu_seconds = of[ROLE_TASK_CLOCK];
    if (counts->seconds > least_telling_seconds &&
        cpu_seconds < mostly_waiting_cpus * counts->seconds) {
        // No counter tells a thread that is blocked from one that is kept off the CPU.
        probe_results_note(
            results,
            "It was on a CPU for %s of the time, so it mostly waits: usetop waits shows where it "
            "blocks, and usetop thieves who keeps it from a CPU.",
            format_quantity(UNIT_PERCENT, 100 * cpu_seconds / counts->seconds).text);
    } else if (cpu_seconds > least_telling_seconds && isnan(of[ROLE_INSTRUCTIONS])) {
        probe_results_note(results,
                           "It kept %.1f CPUs busy: usetop profile shows in which functions.",
                           cpu_seconds / counts->seconds);
    }
    if (of[ROLE_MAJOR_FAULTS] > many_major_faults_per_second * fmax(counts->seconds, 1)) {
        probe_results_note(
            results,
            "Page faults often wait for storage: files are not cached yet, or memory is short.");
    }
    if (!(cpu_seconds > least_telling_seconds)) {
        return;
    }
    if (of[ROLE_CONTEXT_SWITCHES] > many_switches_per_cpu_second * cpu_seconds) {
        probe_results_note(
            results,
            "It runs only %s between context switches, as with contended locks or tiny reads and "
            "writes.",
            format_quantity(UNIT_SECONDS, cpu_seconds / of[ROLE_CONTEXT_SWITCHES]).text);
    }
    if (of[ROLE_FAULTS] > many_faults_per_cpu_second * cpu_seconds) {
        probe_results_note(results, "It keeps touching fresh memory: reusing buffers, or huge "
                                    "pages, would save page faults.");
    }
}

void counters_summarise(const CounterTotal totals[], size_t count, const ProbeTarget *target,
                        ProbeResults *results)
{
    RoleCounts counts = {.seconds = results->seconds};
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        counts.of[role] = NAN;
    }
    bool lacks_cycles = false;
    Table *table = probe_results_table(results, &counter_table);
    for (size_t index = 0; index < count; index++) {
        const CounterRole role = totals[index].event->role;
        counts.of[role] = add_counter(table, &totals[index], results->seconds);
        lacks_cycles |= role == ROLE_CYCLES && totals[index].state == COUNTER_NOT_SUPPORTED;
    }
    // For the whole machine the clock runs through idle time too, and so says nothing.
    counts.of[ROLE_TASK_CLOCK] =
        target->pid != 0 ? counts.of[ROLE_TASK_CLOCK] / NANOSECONDS_PER_SECOND : NAN;
    add_efficiency(table_append(probe_results_table(results, &efficiency_table)), &counts);
    interpret_software(&counts, results);
    interpret_hardware(&counts, target, results);
    if (lacks_cycles) {
        probe_results_note(
            results, "This machine offers no hardware counters, as is usual in a virtual one.");
    }
}
