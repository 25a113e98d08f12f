#include "diagnose/culprits/short_lived.h"

#include "diagnose/cgroups.h"
#include "diagnose/culprits/jobs.h"
#include "tables/task.h"

// One that did more than this part is a command that somebody ran, and answers for itself.
static const double LONE_SHARE = 0.9;
// One program that ends as another begins is a coincidence.
static const double LEAST_COUNT = 3;

typedef struct ChildrenSum {
    Leader heaviest;
    double amount;
    double brief_amount; // of those that both began and ended
    double count;
} ChildrenSum;

static const Field *childrens(const Field *field)
{
    return field == &task_cpu_pct            ? &task_children_cpu_pct
           : field == &task_read_bytes_per_s ? &task_children_read_bytes_per_s
                                             : &task_children_write_bytes_per_s;
}

// A single child brings the counts of its whole life, which may lie long before.
static bool keeps_reaping(const Inquiry *inquiry, const Reading *parent, const Field *reaped)
{
    Series rates = recent_series(inquiry, parent, reaped);
    double total = 0;
    for (size_t index = 0; index < rates.buckets.count; index++) {
        total += known_or_zero(bucket_mean(rates.buckets.items[index]));
    }
    const double highest = bucket_highest(series_whole(&rates));
    series_free(&rates);
    return highest < LONE_SHARE * total;
}

// What its parent gathers on reaping it, in the unit of the field.
static double whole_life_as_rate(const Reading *process, const Field *field)
{
    const double scale = field->unit == UNIT_PERCENT ? 100 : 1;
    return scale * divide(reading_current(process, field->of.columns[0]), process->seconds);
}

double rate_with_unseen_children(const Inquiry *inquiry, const Reading *process, const Field *field)
{
    const double own = known_or_zero(reading_number(process, field));
    double unseen = reading_number(process, childrens(field));
    if (!(unseen > 0) || has_ended(process) || adopts_orphans(process) ||
        !keeps_reaping(inquiry, process, childrens(field))) {
        return own;
    }
    const Readings *processes = sample_table(process->sample, &process_table);
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *other = moved_reading(processes, index);
        if (has_ended(other) && lasting_ancestor(other) == process) {
            unseen -= known_or_zero(whole_life_as_rate(other, field));
        }
    }
    return own + at_least_zero(unseen);
}

void tally_add_job(const Inquiry *inquiry, Tally *tally, const Reading *process, double amount)
{
    const Reading *runner = amount > 0 && process != NULL ? runner_of(inquiry, process) : NULL;
    tally_add(tally, runner != NULL ? runner : process, amount);
    if (runner != NULL && amount > tally->job.score) {
        tally->job = (Leader){process, amount};
        tally->runner = runner;
    }
}

Tally tally_with_unseen_children(const Inquiry *inquiry, const Field *field, const Reading *cgroup)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally tally = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (cgroup == NULL || process_is_in(process, cgroup)) {
            tally_add_job(inquiry, &tally, process,
                          rate_with_unseen_children(inquiry, process, field));
        }
    }
    return tally;
}

static bool is_young(const Reading *process)
{
    return reading_number(process, &task_age_seconds) < sample_seconds(process->sample);
}

// Who started a process that ended or began within its sample. NULL for any other.
static const Reading *spawner_of(const Reading *process)
{
    const bool is_passing = has_ended(process) || is_young(process);
    const Reading *spawner = is_passing ? lasting_ancestor(process) : NULL;
    return spawner != NULL && !is_usetop(spawner) && !adopts_orphans(spawner) ? spawner : NULL;
}

// One load that ends as another begins is no stream of children.
static bool is_many(const ChildrenSum *sum)
{
    return sum->count >= LEAST_COUNT && sum->brief_amount > (1 - LONE_SHARE) * sum->amount &&
           (sum->heaviest.score < LONE_SHARE * sum->amount ||
            reading_number(sum->heaviest.reading, &task_exits) > 1);
}

static void add_to_children(KeyMap *children, const Reading *spawner, const Leader *child)
{
    ChildrenSum *sum = key_map_get_or_add(children, spawner->now->key, sizeof *sum);
    sum->count += fmax(1, reading_number(child->reading, &task_exits));
    sum->amount += child->score;
    sum->brief_amount += has_ended(child->reading) && is_young(child->reading) ? child->score : 0;
    if (child->score > sum->heaviest.score) {
        sum->heaviest = *child;
    }
}

KeyMap charge_children_to_parents(Tally *tally)
{
    KeyMap children = {};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Reading *spawner = spawner_of(tally->entries.items[index].reading);
        if (spawner != NULL) {
            add_to_children(&children, spawner, &tally->entries.items[index]);
        }
    }
    for (size_t index = 0; children.count > 0 && index < tally->entries.count; index++) {
        const Reading *spawner = spawner_of(tally->entries.items[index].reading);
        if (spawner != NULL && is_many(key_map_get(&children, spawner->now->key))) {
            tally->entries.items[index].reading = spawner;
        }
    }
    return children;
}

const char *typical_child(const Tally *tally, const KeyMap *children, const Leader *parent)
{
    if (tally->runner != NULL && key_equals(tally->runner->now->key, parent->reading->now->key)) {
        return reading_text(tally->job.reading, &task_name);
    }
    const ChildrenSum *sum = key_map_get(children, parent->reading->now->key);
    if (sum == NULL) {
        return NULL;
    }
    // Of the quickest children, few are seen.
    const bool only_starts = reading_number(parent->reading, &task_children_cpu_pct) >
                             reading_number(parent->reading, &task_cpu_pct);
    return only_starts || (is_many(sum) && sum->amount > (1 - LONE_SHARE) * parent->score)
               ? reading_text(sum->heaviest.reading, &task_name)
               : NULL;
}
