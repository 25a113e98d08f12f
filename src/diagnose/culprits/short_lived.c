#include "diagnose/culprits/short_lived.h"

#include "diagnose/cgroups.h"
#include "tables/task.h"

// One that did more than this part is a command that somebody ran, and answers for itself.
static const double LONE_SHARE = 0.9;
// One program that ends as another begins is a coincidence.
static const double LEAST_COUNT = 3;

typedef struct ChildrenSum {
    Leader heaviest;
    double amount;
    double ended_amount;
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

double rate_with_unseen_children(const Inquiry *inquiry, const Reading *process, const Field *field)
{
    const double own = known_or_zero(reading_number(process, field));
    double unseen = reading_number(process, childrens(field));
    if (!(unseen > 0) || has_ended(process) || !keeps_reaping(inquiry, process, childrens(field))) {
        return own;
    }
    const Readings *processes = sample_table(process->sample, &process_table);
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *other = moved_reading(processes, index);
        if (row_number(other->now, TASK_PARENT) == process->now->key.major && has_ended(other)) {
            unseen -= known_or_zero(reading_number(other, field));
        }
    }
    return own + at_least_zero(unseen);
}

Tally tally_with_unseen_children(const Inquiry *inquiry, const Field *field, const Reading *cgroup)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally tally = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (cgroup == NULL || process_is_in(process, cgroup)) {
            tally_add(&tally, process, rate_with_unseen_children(inquiry, process, field));
        }
    }
    return tally;
}

// Who started a process that ended or began within its sample. NULL for any other.
static const Reading *spawner_of(const Reading *process)
{
    const bool is_passing = has_ended(process) || reading_number(process, &task_age_seconds) <
                                                      sample_seconds(process->sample);
    const Reading *spawner = is_passing ? lasting_ancestor(process) : NULL;
    return spawner != NULL && !is_usetop(spawner) ? spawner : NULL;
}

static bool is_many(const ChildrenSum *sum)
{
    return sum->count >= LEAST_COUNT && sum->ended_amount > (1 - LONE_SHARE) * sum->amount &&
           (sum->heaviest.score < LONE_SHARE * sum->amount ||
            reading_number(sum->heaviest.reading, &task_exits) > 1);
}

static void add_to_children(KeyMap *children, const Reading *spawner, const Leader *child)
{
    ChildrenSum *sum = key_map_get(children, spawner->now->key);
    if (sum == NULL) {
        sum = NEW(ChildrenSum);
        key_map_put(children, spawner->now->key, sum);
    }
    sum->count += fmax(1, reading_number(child->reading, &task_exits));
    sum->amount += child->score;
    sum->ended_amount += has_ended(child->reading) ? child->score : 0;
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

const char *typical_child(const KeyMap *children, const Leader *parent)
{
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
