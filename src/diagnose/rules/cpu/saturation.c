#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"
#include "tables/task.h"

// A CPU that is taken away leaves about so many threads waiting.
static const double WAITING_PER_LOST_CPU = 2;

typedef struct RunQueue {
    double waiting; // threads, on average
    double background_waiting;
} RunQueue;

// The tasks' own waits are exact. The kernel's count is a glimpse, but also has hidden tasks and
// those whose long wait is not yet booked. Priorities are those of the latest interval.
static RunQueue run_queue(const Contention *contention)
{
    const Inquiry *inquiry = contention->inquiry;
    double all_waits = 0;
    double background_waits = 0;
    double excused_waits = 0; // for a quota, or by a usetop, which must not cause what it reports
    double background_runnable = 0;
    for (size_t index = 0; index < contention->threads.count; index++) {
        const Reading *task = contention->threads.items[index];
        const double wait = known_or_zero(reading_delta(task, TASK_RUN_WAIT) / task->seconds);
        const bool is_runnable = row_number(task->now, TASK_STATE) == 'R';
        all_waits += wait;
        if ((wait > 0 || is_runnable) && is_background(contention, task)) {
            background_waits += wait;
            background_runnable += is_runnable;
        } else if (wait > 0 && (is_held_by_quota(contention, task) || is_usetop(task) ||
                                is_any_usetop(task->now))) {
            excused_waits += wait;
        }
    }
    Tally waits = tally_moved(recent_period(inquiry), &task_run_wait_pct, NULL);
    const double waiting = waits.total / 100;
    tally_free(&waits);
    RunQueue queue = {waiting *
                          (1 - known_or_zero(divide(background_waits + excused_waits, all_waits))),
                      waiting * known_or_zero(divide(background_waits, all_waits))};
    const double glimpsed = bucket_lowest(recent_values(inquiry, NULL, &system_waiting));
    // Where niced work has most of the time, the tasks that cannot be seen are likely its own.
    const bool is_mostly_niced = sample_number(recent_period(inquiry), &system_nice_pct) > 50;
    queue.waiting = fmax(queue.waiting, is_mostly_niced ? 0 : glimpsed - background_runnable);
    queue.background_waiting = fmax(queue.background_waiting, glimpsed - queue.waiting);
    return queue;
}

// Whether the tasks would have room but for what the hypervisor or interrupts take.
static bool is_only_short_changed(const Inquiry *inquiry, const Reading *system, double waiting)
{
    double lost_pct = 0;
    if (episodes_have(inquiry->episodes, KIND_CPU_STOLEN)) {
        lost_pct += reading_number(system, &system_steal_pct);
    }
    if (episodes_have(inquiry->episodes, KIND_IRQ_OVERLOAD)) {
        lost_pct +=
            reading_number(system, &system_irq_pct) + reading_number(system, &system_softirq_pct);
    }
    return lost_pct > 0 &&
           waiting / reading_number(system, &system_cpus) - WAITING_PER_LOST_CPU * lost_pct / 100 <
               inquiry->limit->cpu_waiting_per_cpu;
}

static Finding begin_finding(const Inquiry *inquiry, RunQueue queue, double cpus)
{
    const Thresholds *limit = inquiry->limit;
    const char *called = cpus_called(inquiry->latest);
    Finding finding = finding_begin(KIND_CPU_SATURATED, SEVERITY_NOTE, "all CPUs");
    finding.magnitude = queue.waiting;
    if (reaches(inquiry, KIND_CPU_SATURATED, queue.waiting / cpus, limit->cpu_waiting_per_cpu)) {
        finding.severity = severity_if(queue.waiting / cpus >= limit->cpu_critical_waiting_per_cpu);
        buffer_printf(&finding.summary, "%s are saturated: %s threads wait for one.", called,
                      QUANTITY(UNIT_NUMBER, queue.waiting));
    } else if (queue.background_waiting / cpus >= limit->cpu_waiting_per_cpu) {
        buffer_printf(&finding.summary, "%s are all busy, but only low-priority work queues.",
                      called);
    } else {
        buffer_printf(&finding.summary, "%s are all busy, though little waits.", called);
    }
    return finding;
}

CpuLoad judge_saturation(const Contention *contention)
{
    const Inquiry *inquiry = contention->inquiry;
    const double stolen = known_or_zero(sample_number(inquiry->latest, &system_steal_pct));
    if (!persists(inquiry, KIND_CPU_SATURATED, NULL, &system_busy_pct,
                  inquiry->limit->cpu_busy_pct * (1 - stolen / 100))) {
        return LOAD_LIGHT;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const RunQueue queue = run_queue(contention);
    Finding finding = begin_finding(inquiry, queue, reading_number(system, &system_cpus));
    const bool has_queue = finding.severity > SEVERITY_NOTE;
    finding_cite(&finding, "CPUs", system, &system_cpus);
    finding_cite(&finding, "busy", system, &system_busy_pct);
    finding_cite(&finding, "in the kernel", system, &system_system_pct);
    finding_cite_number(&finding, "threads waiting", UNIT_NUMBER, queue.waiting);
    finding_cite(&finding, "CPU pressure", system, &system_cpu_pressure_pct);
    if (!is_only_short_changed(inquiry, system, queue.waiting)) {
        blame_cpu_users(contention, &finding, NULL);
    }
    if (has_queue) {
        Tally waits = tally_moved(recent_period(inquiry), &task_run_wait_pct, NULL);
        name_waiters(contention, &finding, &waits);
    }
    finding.next_step = NEXT_PROFILE;
    finding_suggest(&finding, "To see who delays a given process, run usetop thieves -p on it.");
    finding_advise(&finding, "Run less at once, renice what can wait, or add CPUs.");
    finding_report(inquiry, &finding);
    return has_queue ? LOAD_EXCESSIVE : LOAD_FULL;
}
