#include "diagnose/scheduling/bystanders.h"

#include "base/clock.h"
#include "diagnose/culprits/jobs.h"
#include "diagnose/parties.h"
#include "tables/system.h"

#include <stdlib.h>

static const double LEAST_VICTIM_WAIT_PCT = 5;
// How far back the time before a trouble is looked for.
static const double EARLIER_SECONDS = 60;
// A thread that runs or waits for this much of the time takes all that it can get.
static const double GREEDY_PCT = 80;
// One that sleeps this often keeps up with its work, however long it has to wait.
static const double LEAST_SLEEPS_PER_S = 10;
// A process's use is the usual one up to this factor.
static const double USUAL_SWING = 1.25;
static const double BURST_SWING = 3;
// A program that uses no more than this part of what the heaviest does is outnumbered.
static const double OUTNUMBERED_PART = 0.6;
static const double LEAST_NOTABLE_PART = 0.02;
// A newcomer is younger by this factor, and by the time for which a symptom must last.
static const double SENIORITY = 3;
// Of the recent peak of CPU pressure.
static const double CALM_PART = 0.25;
// Of all waits, the part that makes a queue that of the confined threads.
static const double CONFINED_PART = 2.0 / 3;

typedef struct Lineup {
    const Contention *contention;
    const Tally *users;
    const Episode *episode; // NULL until it has begun
    KeyMap greedy;          // processes, by their keys
    KeyMap sleepless;       // those of them with such a thread that is not seen to sleep
    KeyMap crowded_cpus;    // empty where the waiters could use any
    KeyMap programs;        // what all processes of a name use, by its hash
    double most_of_a_program;
} Lineup;

typedef bool (*Alibi)(const Lineup *lineup, const Leader *user);

static void note_threads(Lineup *lineup)
{
    const Contention *contention = lineup->contention;
    double all_waits = 0;
    double confined_waits = 0;
    for (size_t index = 0; index < contention->threads.count; index++) {
        const Reading *thread = contention->threads.items[index];
        const Reading *process = process_of(thread);
        const double wait_pct = known_or_zero(waiting_pct(thread));
        if (process != NULL && wait_pct + reading_number(thread, &task_cpu_pct) >= GREEDY_PCT) {
            key_map_put(&lineup->greedy, process->now->key, lineup);
            if (!(reading_number(thread, &task_voluntary_switches_per_s) >= LEAST_SLEEPS_PER_S)) {
                key_map_put(&lineup->sleepless, process->now->key, lineup);
            }
        }
        if (wait_pct >= 2 * LEAST_VICTIM_WAIT_PCT && has_claim(contention, thread)) {
            all_waits += wait_pct;
            if (is_confined(thread)) {
                confined_waits += wait_pct;
                key_map_put(&lineup->crowded_cpus, cpu_key_of(thread), lineup);
            }
        }
    }
    if (confined_waits < CONFINED_PART * all_waits) {
        key_map_free(&lineup->crowded_cpus, NULL);
    }
}

// Nothing that it does itself speaks for one that is charged with its children.
static bool is_own_use(const Leader *user)
{
    return !has_ended(user->reading) &&
           user->score <= USUAL_SWING * reading_number(user->reading, &task_cpu_pct);
}

static bool is_kept_from_running(const Lineup *lineup, const Leader *user)
{
    return is_starved(lineup->contention, user->reading);
}

static bool runs_elsewhere(const Lineup *lineup, const Leader *user)
{
    return lineup->crowded_cpus.count > 0 && is_own_use(user) &&
           key_map_get(&lineup->crowded_cpus, cpu_key_of(user->reading)) == NULL;
}

// Nice counts only within a cgroup or a session, so such work may take much all the same.
static bool gives_way(const Lineup *lineup, const Leader *user)
{
    return is_background(lineup->contention, user->reading);
}

// Only such a one is worth a look into the past.
static bool is_notable(const Lineup *lineup, const Leader *user)
{
    return is_own_use(user) && user->score >= LEAST_NOTABLE_PART * lineup->users->total;
}

// One that comes in bursts sleeps too.
static bool is_even_and_not_among(const Lineup *lineup, const Leader *user, const KeyMap *processes)
{
    if (!is_notable(lineup, user) || key_map_get(processes, user->reading->now->key) != NULL) {
        return false;
    }
    const Inquiry *inquiry = lineup->contention->inquiry;
    const Bucket use = recent_values(inquiry, user->reading, &task_cpu_pct);
    return reading_number(user->reading, &task_age_seconds) >= sample_seconds(inquiry->latest) &&
           bucket_highest(use) <= BURST_SWING * bucket_lowest(use);
}

// It sleeps although it has had to wait, so it takes no more than its work needs.
static bool paces_itself(const Lineup *lineup, const Leader *user)
{
    return is_even_and_not_among(lineup, user, &lineup->greedy);
}

// Under a quota or in a long queue, waits fill the time in which a service would sleep.
static bool still_sleeps(const Lineup *lineup, const Leader *user)
{
    return is_even_and_not_among(lineup, user, &lineup->sleepless);
}

// It did as much a moment ago, when hardly anybody waited.
static bool ran_in_the_calm(const Lineup *lineup, const Leader *user)
{
    const Inquiry *inquiry = lineup->contention->inquiry;
    if (!is_notable(lineup, user)) {
        return false;
    }
    Series pressure = recent_series(inquiry, NULL, &system_cpu_pressure_pct);
    Series use = recent_series(inquiry, user->reading, &task_cpu_pct);
    const double calm_pct = CALM_PART * bucket_highest(series_whole(&pressure));
    Bucket in_the_calm = {};
    for (size_t index = 0; index < pressure.buckets.count; index++) {
        if (bucket_mean(pressure.buckets.items[index]) < calm_pct) {
            bucket_join(&in_the_calm, series_at(&use, index));
        }
    }
    series_free(&pressure);
    series_free(&use);
    return user->score <= USUAL_SWING * bucket_lowest(in_the_calm);
}

// Once the time before the trouble is out of reach, what was concluded from it stands.
static bool did_the_same_before(const Lineup *lineup, const Leader *user)
{
    const Inquiry *inquiry = lineup->contention->inquiry;
    if (!is_notable(lineup, user)) {
        return false;
    }
    const Episode *episode = lineup->episode;
    const int64_t now = sample_moment(inquiry->latest)->uptime_nanoseconds;
    const double trouble_seconds =
        inquiry->limit->recent_seconds +
        (episode != NULL ? seconds_from_nanoseconds(now - episode->began_nanoseconds) : 0);
    const double calm_seconds =
        window_seconds_within(inquiry->window, EARLIER_SECONDS) - trouble_seconds;
    if (calm_seconds >= 1) {
        Series use = window_series(inquiry->window, user->reading, &task_cpu_pct,
                                   window_count_within(inquiry->window, EARLIER_SECONDS));
        const Bucket before =
            series_between(&use, calm_seconds - inquiry->limit->recent_seconds, calm_seconds);
        series_free(&use);
        return user->score <= USUAL_SWING * bucket_mean(before);
    }
    return episode != NULL && trouble_seconds > EARLIER_SECONDS / 2 &&
           parties_include_pid(row_children(episode->latest, FINDING_VICTIMS),
                               row_signed(user->reading->now, TASK_PID));
}

// It has used as much all its life, and most of the load has come since.
static bool was_there_first(const Lineup *lineup, const Leader *user)
{
    const Tally *users = lineup->users;
    if (!is_notable(lineup, user) ||
        !(user->score <= USUAL_SWING * reading_number(user->reading, &task_lifetime_cpu_pct))) {
        return false;
    }
    const double age = reading_number(user->reading, &task_age_seconds);
    const double newcomer_age =
        fmin(age / SENIORITY, age - lineup->contention->inquiry->limit->recent_seconds);
    double newcomers = 0;
    for (size_t index = 0; index < users->entries.count; index++) {
        const Leader *other = &users->entries.items[index];
        if (reading_number(other->reading, &task_age_seconds) < newcomer_age) {
            newcomers += other->score;
        }
    }
    return 2 * newcomers >= users->total;
}

static Key program_key(const Reading *process)
{
    const char *name = reading_text(process, &task_name);
    return (Key){span_hash(span_of(name != NULL ? name : ""))};
}

// Each thread gets an even share of crowded CPUs, so a service uses as much as any one worker of
// the pool that crowds them. Processes that come and go are yet to be charged to their parent.
static bool is_outnumbered(const Lineup *lineup, const Leader *user)
{
    const double *program = key_map_get(&lineup->programs, program_key(user->reading));
    return !has_ended(user->reading) && *program <= OUTNUMBERED_PART * lineup->most_of_a_program;
}

// It spares all that have the alibi, or none if the others would have less than that part.
static void spare(const Lineup *lineup, Tally *users, Alibi has_alibi, double least_left_part)
{
    Tally left = {};
    double amount = 0;
    for (size_t index = 0; index < users->entries.count; index++) {
        const Leader *user = &users->entries.items[index];
        amount += user->score;
        if (!has_alibi(lineup, user)) {
            ARRAY_PUSH(&left.entries, *user);
            left.total += user->score;
        }
    }
    if (left.total > least_left_part * amount) {
        free(users->entries.items);
        users->entries = left.entries;
    } else {
        tally_free(&left);
    }
}

void spare_outnumbered(Tally *users)
{
    Lineup lineup = {.users = users};
    for (size_t index = 0; index < users->entries.count; index++) {
        const Leader *user = &users->entries.items[index];
        double *program =
            key_map_get_or_add(&lineup.programs, program_key(user->reading), sizeof *program);
        *program += user->score;
        lineup.most_of_a_program = fmax(lineup.most_of_a_program, *program);
    }
    spare(&lineup, users, is_outnumbered, 0.4);
    key_map_free(&lineup.programs, free);
}

void spare_bystanders(const Contention *contention, const Finding *finding, Tally *users)
{
    static const struct {
        Alibi has_alibi;
        double least_left_part;
    } alibis[] = {
        {is_kept_from_running, 0}, {runs_elsewhere, 0},         {gives_way, 0.6},
        {ran_in_the_calm, 0.2},    {did_the_same_before, 0.33}, {was_there_first, 0.4},
        {paces_itself, 0.5},       {still_sleeps, 0.5},
    };
    Lineup lineup = {contention, users,
                     episode_about(contention->inquiry->episodes, finding->kind, finding->about)};
    note_threads(&lineup);
    if (lineup.greedy.count > 1) {
        call_for(contention->inquiry, finding_kinds[finding->kind].step,
                 (Request){.details = DETAIL_BUSY_SWITCH_KINDS});
    }
    tally_settle(users);
    for (size_t index = 0; index < LENGTH_OF(alibis); index++) {
        spare(&lineup, users, alibis[index].has_alibi, alibis[index].least_left_part);
    }
    spare_outnumbered(users);
    key_map_free(&lineup.greedy, NULL);
    key_map_free(&lineup.sleepless, NULL);
    key_map_free(&lineup.crowded_cpus, NULL);
}

static bool is_fellow(const Reading *process, const Reading *culprit)
{
    return culprit != NULL && parent_pid(process) == parent_pid(culprit) &&
           row_cell_equals(process->now, culprit->now, TASK_NAME);
}

// Children that come and go under the main culprit are its load.
static bool works_for_culprit(const Finding *finding, const Reading *process)
{
    const size_t count = table_count(finding->culprits);
    for (size_t index = 0; index < count; index++) {
        if (is_fellow(process,
                      party_process(finding->culprits->rows.items[index], process->sample))) {
            return true;
        }
    }
    const Reading *starter = count > 0 && finding->process != NULL ? starter_of(process) : NULL;
    return starter != NULL && key_equals(starter->now->key, finding->process->now->key);
}

void name_waiters(const Contention *contention, Finding *finding, Tally *waits)
{
    Tally victims = {};
    for (size_t index = 0; index < waits->entries.count; index++) {
        const Leader *waiter = &waits->entries.items[index];
        if (waiter->score >= LEAST_VICTIM_WAIT_PCT && !is_kernel_task(waiter->reading) &&
            !is_background(contention, waiter->reading) &&
            !works_for_culprit(finding, waiter->reading)) {
            tally_add(&victims, waiter->reading, waiter->score);
        }
    }
    tally_free(waits);
    name_victims(finding, &victims);
}
