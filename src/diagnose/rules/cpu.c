#include "tables/cpu.h"

#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"

#include <sched.h>
#include <stdio.h>

// Forks that take less of all CPU time are not why others wait.
static const double LEAST_STORM_PCT = 40;

static const double LEAST_FORK_SECONDS = 10e-6;
static const double LEAST_VICTIM_WAIT_PCT = 5;

static void blame_cpu_users(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    Tally users = tally_with_unseen_children(inquiry, &task_cpu_pct, cgroup);
    // The share is of all that was used, whoever could be seen to use it.
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double used_pct = cgroup != NULL ? reading_number(cgroup, &cgroup_cpu_pct)
                                           : reading_number(system, &system_busy_pct) *
                                                 reading_number(system, &system_cpus);
    tally_drop_unless_explains(&users, used_pct);
    users.total = fmax(users.total, used_pct);
    blame_for_share(finding, &users, "the load");
}

// The main culprit's fellow workers wait too, but for each other.
static void name_waiters(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    Tally waits = tally_moved(recent_period(inquiry), &task_run_wait_pct, cgroup);
    const int64_t family = finding->process != NULL ? parent_pid(finding->process) : 0;
    const char *name = reading_text(finding->process, &task_name);
    Tally victims = {};
    for (size_t index = 0; index < waits.entries.count; index++) {
        const Leader *waiter = &waits.entries.items[index];
        const char *own_name = reading_text(waiter->reading, &task_name);
        const bool is_fellow = parent_pid(waiter->reading) == family && name != NULL &&
                               own_name != NULL && strcmp(name, own_name) == 0;
        tally_add(&victims, waiter->reading,
                  !is_fellow && waiter->score >= LEAST_VICTIM_WAIT_PCT ? waiter->score : 0);
    }
    tally_free(&waits);
    name_victims(finding, &victims);
}

// Over the processes of the recent past.
static double total_of(const Inquiry *inquiry, const Field *field)
{
    Tally tally = tally_moved(recent_period(inquiry), field, NULL);
    const double total = tally.total;
    tally_free(&tally);
    return total;
}

// Work that has asked to go last is meant to wait.
static bool is_background(const Inquiry *inquiry, const Reading *task, bool has_idle_cgroups)
{
    return reading_number(task, &task_nice) >= inquiry->limit->background_nice ||
           row_number(task->now, TASK_POLICY) == SCHED_IDLE ||
           (has_idle_cgroups && is_in_idle_cgroup(task));
}

typedef struct RunQueue {
    double waiting; // threads, on average
    double background_waiting;
} RunQueue;

// The tasks' own waits are exact. The kernel's count is a glimpse, but also has hidden tasks and
// those whose long wait is not yet booked. Priorities are those of the latest interval.
static RunQueue run_queue(const Inquiry *inquiry)
{
    const Readings *tasks = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    const bool has_idle_cgroups = any_cgroup_is_idle(inquiry->latest);
    double all_waits = 0;
    double background_waits = 0;
    double background_runnable = 0;
    for (size_t index = 0; index < tasks->moved_count; index++) {
        const Reading *task = moved_reading(tasks, index);
        const double wait = known_or_zero(reading_delta(task, TASK_RUN_WAIT) / task->seconds);
        all_waits += wait;
        background_waits += wait > 0 && is_background(inquiry, task, has_idle_cgroups) ? wait : 0;
    }
    const Watched *runnable = &inquiry->watchlist->runnable;
    for (size_t index = 0; index < runnable->readings.count; index++) {
        background_runnable +=
            is_background(inquiry, runnable->readings.items[index], has_idle_cgroups);
    }
    const double waiting = total_of(inquiry, &task_run_wait_pct) / 100;
    RunQueue queue = {.background_waiting =
                          waiting * known_or_zero(divide(background_waits, all_waits))};
    queue.waiting = waiting - queue.background_waiting;
    const double glimpsed = bucket_lowest(recent_values(inquiry, NULL, &system_waiting));
    // Where niced work has most of the time, the tasks that cannot be seen are likely its own.
    const bool is_mostly_niced = sample_number(recent_period(inquiry), &system_nice_pct) > 50;
    queue.waiting = fmax(queue.waiting, is_mostly_niced ? 0 : glimpsed - background_runnable);
    queue.background_waiting = fmax(queue.background_waiting, glimpsed - queue.waiting);
    return queue;
}

typedef enum CpuLoad { LOAD_LIGHT, LOAD_FULL, LOAD_EXCESSIVE } CpuLoad;

static CpuLoad judge_saturation(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    const double stolen = known_or_zero(sample_number(inquiry->latest, &system_steal_pct));
    if (!persists(inquiry, KIND_CPU_SATURATED, NULL, &system_busy_pct,
                  limit->cpu_busy_pct * (1 - stolen / 100))) {
        return LOAD_LIGHT;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double cpus = reading_number(system, &system_cpus);
    const RunQueue queue = run_queue(inquiry);
    const double waiting = queue.waiting;
    const bool has_queue =
        reaches(inquiry, KIND_CPU_SATURATED, waiting / cpus, limit->cpu_waiting_per_cpu);
    const Severity severity = severity_if(waiting / cpus >= limit->cpu_critical_waiting_per_cpu);

    Finding finding =
        finding_begin(KIND_CPU_SATURATED, has_queue ? severity : SEVERITY_NOTE, "all CPUs");
    const char *whose = cgroup_own_container_in(inquiry->latest) != NULL ? "The host's" : "The";
    if (has_queue) {
        buffer_printf(&finding.summary, "%s CPUs are saturated: %s threads wait for one.", whose,
                      QUANTITY(UNIT_NUMBER, waiting));
    } else if (queue.background_waiting / cpus >= limit->cpu_waiting_per_cpu) {
        buffer_printf(&finding.summary, "%s CPUs are all busy, but only low-priority work queues.",
                      whose);
    } else {
        buffer_printf(&finding.summary, "%s CPUs are all busy, though little waits.", whose);
    }
    finding.magnitude = waiting;
    blame_cpu_users(inquiry, &finding, NULL);
    if (has_queue) {
        name_waiters(inquiry, &finding, NULL);
    }
    finding_cite(&finding, "CPUs", system, &system_cpus);
    finding_cite(&finding, "busy", system, &system_busy_pct);
    finding_cite(&finding, "in the kernel", system, &system_system_pct);
    finding_cite_number(&finding, "threads waiting", UNIT_NUMBER, waiting);
    finding_cite(&finding, "CPU pressure", system, &system_cpu_pressure_pct);
    finding.next_step = NEXT_PROFILE;
    finding_suggest(&finding, "To see who delays a given process, run usetop thieves -p on it.");
    finding_advise(&finding, "Run less at once, renice what can wait, or add CPUs.");
    finding_report(inquiry, &finding);
    return has_queue ? LOAD_EXCESSIVE : LOAD_FULL;
}

// Threads that may not use every CPU, and wait on a busy one: now, and over the recent past.
static Tally pinned_waits(const Inquiry *inquiry, Leaders *worst)
{
    const double cpus = sample_number(inquiry->latest, &system_cpus);
    const Readings *tasks = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    const bool has_idle_cgroups = any_cgroup_is_idle(inquiry->latest);
    Tally waits = {};
    double waiting_now = 0;
    for (size_t index = 0; index < tasks->moved_count; index++) {
        const Reading *task = moved_reading(tasks, index);
        if (!(reading_number(task, &task_allowed_cpus) < cpus) || is_kernel_task(task) ||
            is_background(inquiry, task, has_idle_cgroups)) {
            continue;
        }
        const Reading *cpu =
            sample_find_major(inquiry->latest, &cpu_table, row_number(task->now, TASK_LAST_CPU));
        if (reaches(inquiry, KIND_CPU_PINNED, reading_number(cpu, &cpu_busy_pct),
                    inquiry->limit->cpu_busy_pct)) {
            const double wait = bucket_mean(recent_values(inquiry, task, &task_run_wait_pct)) / 100;
            waiting_now += known_or_zero(reading_number(task, &task_run_wait_pct)) / 100;
            tally_add(&waits, task, wait);
            leaders_offer(worst, task, wait);
        }
    }
    if (!reaches(inquiry, KIND_CPU_PINNED, fmin(waiting_now, waits.total),
                 inquiry->limit->cpu_pinned_waiting)) {
        tally_free(&waits);
    }
    return waits;
}

static void judge_pinning(const Inquiry *inquiry)
{
    const Leader idlest = leaders_moved(inquiry->latest, &cpu_table, &cpu_idle_pct).items[0];
    if (!reaches(inquiry, KIND_CPU_PINNED, idlest.score, inquiry->limit->cpu_spare_pct)) {
        return;
    }
    Leaders worst = {};
    Tally waits = pinned_waits(inquiry, &worst);
    if (waits.total > 0) {
        const Reading *task = worst.items[0].reading;
        char subject[32];
        snprintf(subject, sizeof subject, "CPU %.0f", reading_number(task, &task_last_cpu));
        Finding finding = finding_begin(KIND_CPU_PINNED, SEVERITY_WARNING, subject);
        buffer_printf(&finding.summary, "Threads queue on %s while CPU %s idles.", subject,
                      FIGURE(idlest.reading, cpu_cpu));
        finding_cite_number(&finding, "pinned threads waiting", UNIT_NUMBER, waits.total);
        finding_cite(&finding, "CPUs allowed", task, &task_allowed_cpus);
        finding_cite_number(&finding, "the idlest CPU is idle", UNIT_PERCENT, idlest.score);
        Tally users = {};
        for (size_t index = 0; index < waits.entries.count; index++) {
            const Reading *process = recent_reading(inquiry, waits.entries.items[index].reading);
            tally_add(&users, process, reading_number(process, &task_cpu_pct));
        }
        blame_by_name(&finding, &users, "Pinned there:");
        name_victims(&finding, &waits);
        finding.next_step = NEXT_THIEVES;
        finding_suggest(&finding, "Show its affinity: taskset -acp PID.");
        finding_advise(&finding, "Widen the affinity, or the cpuset of the cgroup or container.");
        finding_report(inquiry, &finding);
    }
}

static void report_hot_thread(const Inquiry *inquiry, const Reading *thread, size_t count)
{
    const Blame called = task_called(thread);
    Finding finding = finding_begin(KIND_CPU_HOT_THREAD, SEVERITY_NOTE, called.who);
    const Blame process = blame_process(&finding, process_of(thread));
    if (strcmp(called.who, process.who) != 0) {
        buffer_printf(&finding.summary, "Thread %s of ", FIGURE(thread, task_tid));
    }
    buffer_printf(&finding.summary, "%s uses a whole CPU; the idle ones cannot speed it up.",
                  process.who);
    finding_count_others(&finding, count, "thread");
    finding_cite_number(&finding, "CPU", UNIT_PERCENT,
                        bucket_mean(recent_values(inquiry, thread, &task_cpu_pct)));
    finding_cite(&finding, "in the kernel", thread, &task_system_pct);
    finding_cite(&finding, "threads in the process", thread, &task_threads);
    finding.about = thread;
    finding.next_step = NEXT_PROFILE;
    finding_advise(&finding, "This is normal for single-threaded work.");
    finding_report(inquiry, &finding);
}

// Of several, it stays with the first in the table, so that the sentence stands still.
static void judge_hot_threads(const Inquiry *inquiry)
{
    const double threshold = inquiry->limit->cpu_busy_pct;
    const Readings *threads = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    const Reading *first = NULL;
    size_t count = 0;
    for (size_t index = 0; index < threads->moved_count; index++) {
        const Reading *thread = moved_reading(threads, index);
        if (persists(inquiry, KIND_CPU_HOT_THREAD, thread, &task_cpu_pct, threshold) &&
            process_of(thread) != NULL && !is_usetop(thread) && count++ == 0) {
            first = thread;
        }
    }
    if (first != NULL) {
        report_hot_thread(inquiry, first, count);
    }
}

static void report_throttling(const Inquiry *inquiry, const Reading *cgroup)
{
    Finding finding =
        finding_begin_about(KIND_CPU_THROTTLED, SEVERITY_WARNING, cgroup, &cgroup_path);
    finding.magnitude = reading_number(cgroup, &cgroup_throttled_pct);
    buffer_printf(&finding.summary, "A CPU quota throttles %s in %s of its periods.",
                  cgroup_called(cgroup).text, FIGURE(cgroup, cgroup_throttled_pct));
    blame_cpu_users(inquiry, &finding, cgroup);
    name_waiters(inquiry, &finding, cgroup);
    finding_cite_number(&finding, "quota", UNIT_PERCENT,
                        100 * reading_number(cgroup, &cgroup_cpu_quota));
    finding_cite(&finding, "CPU use", cgroup, &cgroup_cpu_pct);
    finding_cite(&finding, "held back", cgroup, &cgroup_throttled_time_pct);
    finding_advise(&finding, "Raise the quota (cpu.max, CPUQuota= or the container's CPU limit), "
                             "or run fewer threads in it.");
    finding_report(inquiry, &finding);
}

static void judge_quotas(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (persists(inquiry, KIND_CPU_THROTTLED, cgroup, &cgroup_throttled_pct,
                     inquiry->limit->cpu_throttled_pct)) {
            report_throttling(inquiry, recent_reading(inquiry, cgroup));
        }
    }
}

static void judge_steal(const Inquiry *inquiry)
{
    if (!persists(inquiry, KIND_CPU_STOLEN, NULL, &system_steal_pct,
                  inquiry->limit->cpu_steal_pct)) {
        return;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double stolen = reading_number(system, &system_steal_pct);
    Finding finding = finding_begin(
        KIND_CPU_STOLEN, severity_if(stolen >= inquiry->limit->cpu_critical_steal_pct), "all CPUs");
    buffer_printf(&finding.summary,
                  "The hypervisor withholds %s of the CPU time. The cause lies outside this VM.",
                  QUANTITY(UNIT_PERCENT, stolen));
    finding_cite(&finding, "steal", system, &system_steal_pct);
    finding_cite(&finding, "busy", system, &system_busy_pct);
    finding_cite(&finding, "idle", system, &system_idle_pct);
    finding_advise(&finding, "Check the VM's CPU credits or cap, or move it to a quieter host.");
    finding_report(inquiry, &finding);
}

// Reaped children leave their page faults with the parent, which any user can read. Threads, and
// children that nobody waits for, leave only the kernel time that it takes to start them.
static Tally fork_sources(const Inquiry *inquiry, double forks_per_s)
{
    Tally sources = tally_moved(recent_period(inquiry), &task_children_faults_per_s, NULL);
    // init also reaps the orphans of others. If it forks so often itself, that takes it CPU time.
    for (size_t index = 0; index < sources.entries.count; index++) {
        Leader *source = &sources.entries.items[index];
        if (reading_number(source->reading, &task_pid) == 1 &&
            reading_number(source->reading, &task_cpu_pct) <
                100 * forks_per_s * LEAST_FORK_SECONDS) {
            sources.total -= source->score;
            source->score = 0;
        }
    }
    if (sources.total < forks_per_s) {
        tally_free(&sources);
        sources = tally_moved(recent_period(inquiry), &task_system_pct, NULL);
    }
    return sources;
}

// Starting tasks is harmless on a machine with room. It hurts when it takes CPUs that others wait
// for, unless the children do real work as in a build, or when the new tasks pile up.
static bool forks_hurt(const Inquiry *inquiry, const Tally *sources, double forks_per_s,
                       CpuLoad load)
{
    Series threads = recent_series(inquiry, NULL, &system_threads);
    const double rise_per_s = rise_of_floor(&threads, INFINITY);
    series_free(&threads);
    const double room = sample_number(inquiry->latest, &limits_pids_limit) -
                        sample_number(inquiry->latest, &system_threads);
    if (2 * rise_per_s > forks_per_s && room / rise_per_s < inquiry->limit->exhaustion_seconds) {
        return true;
    }
    double cost_pct = 0;
    for (size_t index = 0; index < sources->entries.count; index++) {
        const Reading *source = sources->entries.items[index].reading;
        cost_pct += known_or_zero(reading_number(source, &task_system_pct)) +
                    known_or_zero(reading_number(source, &task_children_cpu_pct));
    }
    const double cpus = sample_number(inquiry->latest, &system_cpus);
    const double seconds_each = total_of(inquiry, &task_children_cpu_pct) / 100 / forks_per_s;
    return load == LOAD_EXCESSIVE && cost_pct / cpus >= LEAST_STORM_PCT &&
           seconds_each < inquiry->limit->work_per_fork_seconds;
}

static void judge_forks(const Inquiry *inquiry, CpuLoad load)
{
    const double cpus = sample_number(inquiry->latest, &system_cpus);
    const double threshold =
        fmax(inquiry->limit->forks_per_s, cpus * inquiry->limit->forks_per_cpu_per_s);
    if (!persists(inquiry, KIND_CPU_FORK_STORM, NULL, &system_forks_per_s, threshold)) {
        return;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double forks = reading_number(system, &system_forks_per_s);
    Tally sources = fork_sources(inquiry, forks);
    const bool hurts = forks_hurt(inquiry, &sources, forks, load);
    Finding finding =
        finding_begin(KIND_CPU_FORK_STORM, hurts ? SEVERITY_WARNING : SEVERITY_NOTE, "new tasks");
    buffer_printf(&finding.summary, "%s processes or threads are started each second.",
                  QUANTITY(UNIT_COUNT, forks));
    blame_by_name(&finding, &sources, "Most come from");
    finding_cite(&finding, "forks", system, &system_forks_per_s);
    finding_cite(&finding, "CPUs busy", system, &system_busy_pct);
    finding_cite(&finding, "in the kernel", system, &system_system_pct);
    finding_suggest(&finding, "See what it starts: strace -f -e trace=execve -p PID.");
    finding_advise(&finding, "Look for a script in a tight loop, or a service that keeps dying.");
    finding_report(inquiry, &finding);
}

void judge_cpu(const Inquiry *inquiry)
{
    judge_steal(inquiry);
    judge_quotas(inquiry);
    const CpuLoad load = judge_saturation(inquiry);
    judge_forks(inquiry, load);
    if (reaches(inquiry, KIND_CPU_PINNED, sample_number(inquiry->latest, &system_busiest_cpu_pct),
                inquiry->limit->cpu_busy_pct)) {
        judge_pinning(inquiry);
    }
    // A thread that moves between CPUs fills none of them, but it takes a whole one in all.
    const double busy_cpus = sample_number(inquiry->latest, &system_busy_pct) / 100 *
                             sample_number(inquiry->latest, &system_cpus);
    if (load == LOAD_LIGHT && busy_cpus >= 0.5) {
        judge_hot_threads(inquiry);
    }
}
