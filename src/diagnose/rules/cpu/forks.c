#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"

// Forks that take less of all CPU time are not why others wait.
static const double LEAST_STORM_PCT = 40;
// What one that starts a task now and then does besides is not the cost of the storm.
static const double LEAST_SOURCE_PART = 0.001;
static const double LEAST_FORK_SECONDS = 10e-6;
// A small program faults about this often, and a compiler a hundred times more.
static const double MOST_FAULTS_PER_FORK = 300;

// From exit records, and from the processes that are new. Without the first, few are seen.
static Tally counted_sources(const Sample *period)
{
    const Readings *processes = sample_table(period, &process_table);
    const double seconds = sample_seconds(period);
    Tally sources = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (reading_number(process, &task_age_seconds) < seconds) {
            tally_add(&sources, lasting_ancestor(process),
                      fmax(1, reading_number(process, &task_exits)) / seconds);
        }
        const double threads = known_or_zero(reading_delta(process, TASK_ENDED_THREADS)) +
                               fmax(0, reading_change(process, TASK_THREADS));
        tally_add(&sources, has_ended(process) ? NULL : process, threads / seconds);
    }
    return sources;
}

// Reaped children leave their page faults with the parent, which any user can read. A parent sleeps
// about once for each child, which tells many small children from a few large ones.
static double faults_of_children(const Reading *process, double forks_per_s)
{
    // init also reaps the orphans of others. If it forks so often itself, that takes it CPU time.
    if (reading_number(process, &task_pid) == 1 &&
        reading_number(process, &task_cpu_pct) < 100 * forks_per_s * LEAST_FORK_SECONDS) {
        return 0;
    }
    const double faults = reading_number(process, &task_children_faults_per_s);
    const double switches = reading_number(process, &task_switches_per_s);
    return switches > 0 ? at_most(faults, switches * MOST_FAULTS_PER_FORK) : faults;
}

// Threads, and children that nobody waits for, leave only the kernel time that it takes to start
// them. One that neither faults nor sleeps for a fair part of the new tasks does something else.
static double kernel_time_of_forks(const Reading *process, double forks_per_s)
{
    const double signs = fmax(reading_number(process, &task_minor_faults_per_s),
                              reading_number(process, &task_switches_per_s));
    return 10 * signs >= forks_per_s ? reading_number(process, &task_system_pct) : 0;
}

static Tally guessed_sources(const Sample *period, double forks_per_s,
                             double (*fit)(const Reading *, double))
{
    const Readings *processes = sample_table(period, &process_table);
    Tally sources = {.is_inferred = true};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        tally_add(&sources, process, fit(process, forks_per_s));
    }
    return sources;
}

// The count of forks is the whole machine's, also inside a pid namespace.
static bool are_most_tasks_in_sight(const Sample *sample)
{
    const Readings *processes = sample_table(sample, &process_table);
    double threads = 0;
    for (size_t index = 0; index < processes->count; index++) {
        threads += known_or_zero(reading_number(&processes->items[index], &task_threads));
    }
    return !(2 * threads < sample_number(sample, &system_threads));
}

static Tally fork_sources(const Sample *period, double forks_per_s)
{
    Tally sources = counted_sources(period);
    if (2 * sources.total < forks_per_s) {
        tally_free(&sources);
        sources = guessed_sources(period, forks_per_s, faults_of_children);
    }
    if (sources.is_inferred && sources.total < 10 * forks_per_s) {
        tally_free(&sources);
        sources = are_most_tasks_in_sight(period)
                      ? guessed_sources(period, forks_per_s, kernel_time_of_forks)
                      : (Tally){};
    }
    tally_settle(&sources);
    return sources;
}

static bool do_tasks_pile_up(const Inquiry *inquiry, double forks_per_s)
{
    Series threads = recent_series(inquiry, NULL, &system_threads);
    const double rise_per_s = rise_of_floor(&threads, INFINITY);
    series_free(&threads);
    const double room = sample_number(inquiry->latest, &limits_pids_limit) -
                        sample_number(inquiry->latest, &system_threads);
    return 2 * rise_per_s > forks_per_s && room / rise_per_s < inquiry->limit->exhaustion_seconds;
}

// Not so where the children do real work, as in a build.
static bool do_forks_fill_cpus(const Inquiry *inquiry, const Tally *sources, double forks_per_s)
{
    double own_pct = 0;
    double children_pct = 0;
    for (size_t index = 0; index < sources->entries.count; index++) {
        const Reading *source = sources->entries.items[index].reading;
        if (sources->entries.items[index].score < LEAST_SOURCE_PART * sources->total) {
            continue;
        }
        own_pct += known_or_zero(reading_number(source, &task_system_pct));
        children_pct += known_or_zero(reading_number(source, &task_children_cpu_pct));
    }
    const double cpus = sample_number(inquiry->latest, &system_cpus);
    return (own_pct + children_pct) / cpus >= LEAST_STORM_PCT &&
           children_pct / 100 / forks_per_s < inquiry->limit->work_per_fork_seconds;
}

// Starting tasks is harmless on a machine with room.
void judge_forks(const Inquiry *inquiry, CpuLoad load)
{
    const double cpus = sample_number(inquiry->latest, &system_cpus);
    const double threshold =
        fmax(inquiry->limit->forks_per_s, cpus * inquiry->limit->forks_per_cpu_per_s);
    if (!persists(inquiry, KIND_CPU_FORK_STORM, NULL, &system_forks_per_s, threshold)) {
        return;
    }
    const Sample *period = recent_period(inquiry);
    const Reading *system = sample_only(period, &system_table);
    const double forks = reading_number(system, &system_forks_per_s);
    Tally sources = fork_sources(period, forks);
    const bool delays = load == LOAD_EXCESSIVE && do_forks_fill_cpus(inquiry, &sources, forks);
    const bool hurts = delays || do_tasks_pile_up(inquiry, forks);
    Finding finding =
        finding_begin(KIND_CPU_FORK_STORM, hurts ? SEVERITY_WARNING : SEVERITY_NOTE, "new tasks");
    buffer_printf(&finding.summary, "%s processes or threads are started each second.",
                  QUANTITY(UNIT_COUNT, forks));
    blame_by_name(&finding, &sources, "Their main source is");
    if (delays) {
        Tally waits = tally_moved(period, &task_run_wait_pct, NULL);
        name_waiters(&(Contention){inquiry}, &finding, &waits);
    }
    finding_cite(&finding, "forks", system, &system_forks_per_s);
    finding_cite(&finding, "CPUs busy", system, &system_busy_pct);
    finding_cite(&finding, "in the kernel", system, &system_system_pct);
    finding_suggest(&finding, "See what it starts: strace -f -e trace=execve -p PID.");
    finding_advise(&finding, "Look for a script in a tight loop, or a service that keeps dying.");
    finding_report(inquiry, &finding);
}
