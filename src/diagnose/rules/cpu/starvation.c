// A thread that hardly gets its CPU, because the scheduler prefers those that take it.
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cgroup.h"
#include "tables/task.h"

#include <stdlib.h>

// One that uses less of a CPU keeps nobody from it.
static const double LEAST_TAKER_PCT = 3;
// Together, the takers have this much of the CPU.
static const double LEAST_TAKEN_PCT = 50;
// The victim waits so many times as long as it runs.
static const double LEAST_SLOWDOWN = 2;
// With a mean wait below this part of the threshold, most intervals cannot have reached it.
static const double LEAST_LATE_WAIT_PART = 0.25;

typedef ARRAY_OF(const Reading *) Threads;

typedef struct Starvation {
    Contention *contention;
    KeyMap users_by_cpu; // of Threads
    KeyMap takers;       // threads, by their keys
    Tally taken;
    Tally waits;
    Leader worst;       // the victim that waits most
    Leader worst_taker; // the thread that takes most from it
} Starvation;

static void note_users(Starvation *starvation)
{
    const Contention *contention = starvation->contention;
    for (size_t index = 0; index < contention->threads.count; index++) {
        const Reading *thread = contention->threads.items[index];
        if (reading_number(thread, &task_cpu_pct) >= LEAST_TAKER_PCT) {
            Threads *users =
                key_map_get_or_add(&starvation->users_by_cpu, cpu_key_of(thread), sizeof *users);
            ARRAY_PUSH(users, thread);
        }
    }
}

// A low weight is fair warning that other work goes first, but not that a loop may take all.
static bool takes_from(const Contention *contention, const Reading *taker, const Reading *victim)
{
    const Thresholds *limit = contention->inquiry->limit;
    if (process_of(taker) == process_of(victim) ||
        precedence_over(taker, victim, limit) == PRECEDENCE_NONE) {
        return false;
    }
    const Deference deference = deference_of(victim, limit, contention->has_deferring_cgroups);
    return deference == DEFERENCE_NONE ||
           (deference == DEFERENCE_WEIGHT &&
            reading_number(taker, &task_cpu_pct) + waiting_pct(taker) >= limit->cpu_busy_pct);
}

// The mean of its recent waits, if it was starved in most intervals; else 0.
static double lasting_wait_pct(const Inquiry *inquiry, const Reading *thread)
{
    Series waits = recent_waiting(inquiry, thread);
    const double wait_pct = bucket_mean(series_whole(&waits));
    const bool lasts =
        mostly_reaches(inquiry, KIND_CPU_STARVED, NULL, &waits, inquiry->limit->cpu_starved_pct);
    series_free(&waits);
    const double cpu_pct = bucket_mean(recent_values(inquiry, thread, &task_cpu_pct));
    return lasts && wait_pct >= LEAST_SLOWDOWN * cpu_pct ? wait_pct : 0;
}

static Threads takers_from(const Starvation *starvation, const Reading *victim)
{
    const Threads *users = key_map_get(&starvation->users_by_cpu, cpu_key_of(victim));
    Threads takers = {};
    double taken_pct = 0;
    for (size_t index = 0; users != NULL && index < users->count; index++) {
        if (takes_from(starvation->contention, users->items[index], victim)) {
            ARRAY_PUSH(&takers, users->items[index]);
            taken_pct += reading_number(users->items[index], &task_cpu_pct);
        }
    }
    takers.count = taken_pct >= LEAST_TAKEN_PCT ? takers.count : 0;
    return takers;
}

static void note_victim(Starvation *starvation, const Reading *victim, double wait_pct,
                        const Threads *takers)
{
    const Inquiry *inquiry = starvation->contention->inquiry;
    Leaders heaviest = {};
    for (size_t index = 0; index < takers->count; index++) {
        const Reading *taker = takers->items[index];
        const double cpu_pct = reading_number(taker, &task_cpu_pct);
        leaders_offer(&heaviest, taker, cpu_pct);
        if (key_map_get(&starvation->takers, taker->now->key) == NULL) {
            key_map_put(&starvation->takers, taker->now->key, starvation);
            tally_add_job(inquiry, &starvation->taken, process_of(taker), cpu_pct);
        }
    }
    tally_add(&starvation->waits, victim, wait_pct);
    key_map_put(&starvation->contention->starved, process_of(victim)->now->key,
                starvation->contention);
    if (wait_pct > starvation->worst.score) {
        starvation->worst = (Leader){victim, wait_pct};
        starvation->worst_taker = heaviest.items[0];
    }
}

// The kernel grants a starved thread a slice now and then, in which it may catch up and sleep. So
// while the finding stands, one that has waited lately is a candidate too.
static bool may_be_starved(const Inquiry *inquiry, const Reading *thread)
{
    const double least_pct = inquiry->limit->cpu_starved_pct;
    if (waiting_pct(thread) >= least_pct) {
        return true;
    }
    return episodes_have(inquiry->episodes, KIND_CPU_STARVED) &&
           (row_number(thread->now, TASK_STATE) == 'R' ||
            !(bucket_mean(recent_values(inquiry, thread, &task_run_wait_pct)) <
              LEAST_LATE_WAIT_PART * least_pct));
}

static void examine(Starvation *starvation, const Reading *thread)
{
    const Contention *contention = starvation->contention;
    const Inquiry *inquiry = contention->inquiry;
    if (!may_be_starved(inquiry, thread) || process_of(thread) == NULL || has_ended(thread) ||
        is_kernel_task(thread) || is_usetop(thread) || is_held_by_quota(contention, thread)) {
        return;
    }
    if (starvation->users_by_cpu.count == 0) {
        note_users(starvation);
    }
    Threads takers = takers_from(starvation, thread);
    const double wait_pct = takers.count > 0 ? lasting_wait_pct(inquiry, thread) : 0;
    if (wait_pct > 0) {
        note_victim(starvation, thread, wait_pct, &takers);
    }
    free(takers.items);
}

static void tell_why(const Inquiry *inquiry, Finding *finding, const Reading *taker,
                     const Reading *victim)
{
    const Precedence precedence = precedence_over(taker, victim, inquiry->limit);
    if (precedence == PRECEDENCE_REAL_TIME) {
        buffer_printf(&finding->summary, ", at real-time priority (%s).", real_time_policy(taker));
        finding_suggest(finding, "Show its policy: chrt -ap PID.");
        finding_advise(finding, "End its real-time policy (chrt --other), or give it a CPU alone.");
    } else if (precedence == PRECEDENCE_NICE) {
        buffer_printf(&finding->summary, ", at nice %s against %s.", FIGURE(taker, task_nice),
                      FIGURE(victim, task_nice));
        finding_advise(finding, "Renice it, or keep the two on different CPUs.");
    } else {
        buffer_append_string(&finding->summary, ", with a higher cgroup weight.");
        finding_cite_text(finding, "its cgroup", reading_text(cpu_cgroup_of(taker), &cgroup_name));
        finding_cite_text(finding, "the victim's",
                          reading_text(cpu_cgroup_of(victim), &cgroup_name));
        finding_advise(finding, "Even out the weights (cpu.weight, CPUWeight=), or set a quota.");
    }
}

static void report(Starvation *starvation)
{
    const Inquiry *inquiry = starvation->contention->inquiry;
    const Reading *victim = starvation->worst.reading;
    const Reading *taker = starvation->worst_taker.reading;
    const Phrase cpu = cpu_called(cpu_key_of(victim).major);
    Finding finding = finding_begin(KIND_CPU_STARVED, SEVERITY_WARNING, cpu.text);
    finding.magnitude = starvation->waits.total;
    finding_cite_number(&finding, "the victim waits", UNIT_PERCENT, starvation->worst.score);
    finding_cite_number(&finding, "runs", UNIT_PERCENT,
                        bucket_mean(recent_values(inquiry, victim, &task_cpu_pct)));
    finding_cite(&finding, "CPUs allowed", victim, &task_allowed_cpus);
    finding_cite_number(&finding, "the culprit runs", UNIT_PERCENT, starvation->worst_taker.score);
    const Blame takers = blame(&finding, &starvation->taken);
    buffer_printf(&finding.summary, "%s is starved on %s: it waits %s of the time behind %s",
                  task_called(process_of(victim)).who, cpu.text,
                  QUANTITY(UNIT_PERCENT, starvation->worst.score),
                  takers.who[0] != '\0' ? takers.who : "usetop");
    tell_why(inquiry, &finding, taker, victim);
    tally_settle(&starvation->waits);
    finding_count_others(&finding, starvation->waits.entries.count, "task");
    look_into_culprit(inquiry, &finding);
    name_victims(&finding, &starvation->waits);
    finding.next_step = NEXT_PROFILE;
    finding_report(inquiry, &finding);
}

void judge_starvation(Contention *contention)
{
    Starvation starvation = {contention};
    for (size_t index = 0; index < contention->threads.count; index++) {
        examine(&starvation, contention->threads.items[index]);
    }
    if (starvation.worst.reading != NULL) {
        report(&starvation);
    }
    key_map_free(&starvation.users_by_cpu, array_free);
    key_map_free(&starvation.takers, NULL);
}
