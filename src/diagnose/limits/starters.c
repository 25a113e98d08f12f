#include "diagnose/limits/starters.h"

#include "diagnose/culprits/blame.h"
#include "diagnose/parties.h"
#include "tables/finding.h"
#include "tables/task.h"

static const double RISE_SECONDS = 60;
// Whoever has lately added this part of the limit has used it up, even beside a larger pool.
static const double LEAST_RISE_PART = 0.1;
// With less than this part of the tasks, the largest holder may have had them all along.
static const double LION_PART = 0.75;

static bool is_counted(const Reading *process, const Standing *standing)
{
    return !is_kernel_task(process) && standing_covers(standing, process);
}

static bool has_one_thread(const Reading *process)
{
    return reading_number(process, &task_threads) <= 1;
}

// Many small children are their parent's doing, if that is in the same scope.
static const Reading *starter_of(const Reading *process, const Standing *standing)
{
    const Reading *parent = parent_of(process);
    const bool is_parents_doing = has_one_thread(process) &&
                                  reading_number(parent, &task_pid) > 1 &&
                                  standing_covers(standing, parent);
    return is_parents_doing ? parent : process;
}

static Tally tally_holders(const Sample *sample, const Standing *standing)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally holders = {};
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        if (is_counted(process, standing) && !has_ended(process)) {
            tally_add(&holders, starter_of(process, standing),
                      reading_number(process, &task_threads));
        }
    }
    tally_settle(&holders);
    return holders;
}

// A pool that a new process brings along is no rise.
static double tasks_added_by(const Reading *process)
{
    if (process->from_zero) {
        return !has_ended(process) && has_one_thread(process);
    }
    return has_ended(process) ? -known_or_zero(reading_number(process, &task_threads))
                              : known_or_zero(reading_change(process, TASK_THREADS));
}

// Empty unless the scope has gained much on balance, since tasks that come and go take no room.
static Tally tally_risers(const Inquiry *inquiry, const Standing *standing)
{
    const Readings *processes = sample_table(last_period(inquiry, RISE_SECONDS), &process_table);
    Tally risers = {};
    double balance = 0;
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        const double added = tasks_added_by(process);
        if (added != 0 && is_counted(process, standing)) {
            tally_add(&risers, starter_of(process, standing), added);
            balance += added;
        }
    }
    if (balance < fmax(LEAST_RISE_PART * standing->most, inquiry->limit->least_limit)) {
        tally_free(&risers);
    }
    return risers;
}

static double held_by(const Tally *holders, const Reading *process)
{
    for (size_t index = 0; index < holders->entries.count; index++) {
        if (holders->entries.items[index].reading == process) {
            return holders->entries.items[index].score;
        }
    }
    return 0;
}

// A rise ends at the limit and then drops out of sight, while its cause keeps the tasks.
static const Reading *earlier_culprit(const Inquiry *inquiry, const Finding *finding,
                                      const Standing *standing, const Tally *holders)
{
    const Episode *episode = episode_about(inquiry->episodes, finding->kind, standing->row);
    if (episode == NULL || row_number(episode->latest, FINDING_IS_INFERRED) != 0) {
        return NULL;
    }
    const Table *culprits = row_children(episode->latest, FINDING_CULPRITS);
    const Reading *process =
        table_count(culprits) > 0 ? party_process(culprits->rows.items[0], inquiry->latest) : NULL;
    return held_by(holders, process) >= LEAST_RISE_PART * standing->most ? process : NULL;
}

static bool has_lion(const Tally *holders)
{
    return tally_largest_program(holders) >= LION_PART * holders->total;
}

static void blame_by_count(Finding *finding, const Standing *standing, Tally *holders)
{
    // The processes of a cgroup are all that it has, however few of them are in sight.
    if (standing->cgroup == NULL) {
        tally_drop_unless_explains(holders, standing->used);
    }
    holders->is_inferred = !has_lion(holders);
    blame_by_name(finding, holders, holders->is_inferred ? "The cause is" : "Most were started by");
}

void blame_starters(const Inquiry *inquiry, Finding *finding, const Standing *standing)
{
    Tally holders = tally_holders(inquiry->latest, standing);
    Tally risers = tally_risers(inquiry, standing);
    if (risers.total == 0 && !has_lion(&holders)) {
        tally_add(&risers, earlier_culprit(inquiry, finding, standing, &holders), 1);
    }
    if (risers.total > 0) {
        blame_by_name(finding, &risers, "Most of the latest were started by");
    } else {
        blame_by_count(finding, standing, &holders);
    }
    tally_free(&holders);
    tally_free(&risers);
}
