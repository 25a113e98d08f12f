#include "diagnose/culprits/tally.h"

#include "diagnose/cgroups.h"
#include "diagnose/processes.h"
#include "tables/task.h"

#include <stdlib.h>

// Tasks that explain less than this part of a symptom are bystanders.
static const double LEAST_EXPLAINED = 0.1;

void tally_add(Tally *tally, const Reading *task, double amount)
{
    const Reading *process = amount > 0 ? process_of(task) : NULL;
    if (process == NULL) {
        return;
    }
    tally->total += amount;
    if (!is_usetop(process)) {
        ARRAY_PUSH(&tally->entries, (Leader){process, amount});
    }
}

static void add_if_within(Tally *tally, const Reading *process, const Field *field,
                          const Reading *cgroup)
{
    const double amount = reading_number(process, field);
    if (amount > 0 && (cgroup == NULL || process_is_in(process, cgroup))) {
        tally_add(tally, process, amount);
    }
}

Tally tally_moved(const Sample *sample, const Field *field, const Reading *cgroup)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally tally = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        add_if_within(&tally, moved_reading(processes, index), field, cgroup);
    }
    return tally;
}

Tally tally_all(const Sample *sample, const Field *field, const Reading *cgroup)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally tally = {};
    for (size_t index = 0; index < processes->count; index++) {
        add_if_within(&tally, &processes->items[index], field, cgroup);
    }
    return tally;
}

void tally_free(Tally *tally)
{
    free(tally->entries.items);
    *tally = (Tally){};
}

void tally_drop_unless_explains(Tally *tally, double whole)
{
    if (tally->total < whole * LEAST_EXPLAINED) {
        tally_free(tally);
    }
}

double tally_largest_program(const Tally *tally)
{
    const Leader *entries = tally->entries.items;
    Leaders largest = {};
    for (size_t index = 0; index < tally->entries.count; index++) {
        leaders_offer(&largest, entries[index].reading, entries[index].score);
    }
    double amount = 0;
    for (size_t index = 0; index < tally->entries.count; index++) {
        if (row_cell_equals(entries[index].reading->now, largest.items[0].reading->now,
                            TASK_NAME)) {
            amount += entries[index].score;
        }
    }
    return amount;
}

static int compare_families(const void *left, const void *right)
{
    const Leader *first = left;
    const Leader *second = right;
    const int order = COMPARE(parent_pid(first->reading), parent_pid(second->reading));
    return order != 0 ? order : key_compare(first->reading->now->key, second->reading->now->key);
}

void tally_settle(Tally *tally)
{
    ARRAY_SORT(&tally->entries, compare_families);
    Leader *entries = tally->entries.items;
    size_t kept = 0;
    for (size_t index = 0; index < tally->entries.count; index++) {
        if (kept > 0 && compare_families(&entries[kept - 1], &entries[index]) == 0) {
            entries[kept - 1].score += entries[index].score;
        } else {
            entries[kept++] = entries[index];
        }
    }
    tally->entries.count = kept;
}
