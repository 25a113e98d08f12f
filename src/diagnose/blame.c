#include "diagnose/blame.h"

#include "diagnose/cgroups.h"
#include "tables/task.h"

#include <stdio.h>
#include <stdlib.h>

// A culprit has at least this part of the heaviest one's amount.
static const double LEAST_WEIGHT = 0.1;
// One that has this part of the total is named alone.
static const double LION_SHARE = 0.6;
// A crowd is named if it has this much more than the heaviest process.
static const double CROWD_WEIGHT = 1.5;

typedef struct Crowd {
    const Reading *member;
    size_t count;
    double amount;
} Crowd;

const Reading *process_with_pid(const Sample *sample, double pid)
{
    return pid > 0 ? sample_find_major(sample, &process_table, (uint64_t)pid) : NULL;
}

const Reading *parent_of(const Reading *process)
{
    return process_with_pid(process->sample, reading_number(process, &task_ppid));
}

const Reading *process_of(const Reading *task)
{
    return task != NULL && task->now->type == &thread_table ? reading_owner(task) : task;
}

// By name, so that it holds for a recording too.
bool is_usetop(const Reading *task)
{
    const char *name = reading_text(process_of(task), &task_name);
    return name != NULL && strcmp(name, "usetop") == 0;
}

bool is_kernel_task(const Reading *task)
{
    return reading_number(task, &task_kernel) > 0;
}

void tally_add(Tally *tally, const Reading *task, double amount)
{
    const Reading *process = amount > 0 ? process_of(task) : NULL;
    if (process == NULL) {
        return;
    }
    tally->total += amount;
    if (reading_number(process, &task_exits) > 1 && parent_of(process) != NULL) {
        process = parent_of(process);
    }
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
    Tally tally = {0};
    for (size_t index = 0; index < processes->moved_count; index++) {
        add_if_within(&tally, moved_reading(processes, index), field, cgroup);
    }
    return tally;
}

Tally tally_all(const Sample *sample, const Field *field, const Reading *cgroup)
{
    const Readings *processes = sample_table(sample, &process_table);
    Tally tally = {0};
    for (size_t index = 0; index < processes->count; index++) {
        add_if_within(&tally, &processes->items[index], field, cgroup);
    }
    return tally;
}

void tally_free(Tally *tally)
{
    free(tally->entries.items);
    *tally = (Tally){0};
}

void tally_drop_unless_explains(Tally *tally, double whole)
{
    if (tally->total < whole * LEAST_WEIGHT) {
        tally_free(tally);
    }
}

static int64_t parent_pid(const Leader *entry)
{
    return row_signed(entry->reading->now, TASK_PARENT);
}

static int compare_families(const void *left, const void *right)
{
    const Leader *first = left;
    const Leader *second = right;
    const int order = COMPARE(parent_pid(first), parent_pid(second));
    return order != 0 ? order : key_compare(first->reading->now->key, second->reading->now->key);
}

// Leaves one entry for each process, with siblings side by side.
static void settle(Tally *tally)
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

static bool are_alike(const Reading *left, const Reading *right, ColumnId column)
{
    return row_knows(left->now, column) && row_cell_equals(left->now, right->now, column);
}

// Those that share a column with `member`, but for the ones that hardly count.
static Crowd crowd_around(const Tally *tally, const Leader *member, ColumnId column)
{
    Crowd crowd = {member->reading};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        if (entry->score >= member->score * LEAST_WEIGHT &&
            are_alike(entry->reading, member->reading, column)) {
            crowd.count++;
            crowd.amount += entry->score;
        }
    }
    return crowd;
}

Blame task_called(const Reading *task)
{
    Blame result = {0};
    const char *name = reading_text(task, &task_name);
    snprintf(result.who, sizeof result.who, "%.64s (%.0f)", name != NULL ? name : "?",
             reading_number(task, task->now->type == &thread_table ? &task_tid : &task_pid));
    return result;
}

Blame blame_process(Finding *finding, const Reading *process)
{
    if (process == NULL || is_usetop(process)) {
        return (Blame){0};
    }
    finding_accuse(finding, (int32_t)row_signed(process->now, TASK_PID),
                   reading_text(process, &task_name));
    return task_called(process);
}

// Names the heaviest process together with its siblings or its cgroup, where they add much.
static void name_crowd(Finding *finding, const Tally *tally, const Leader *heaviest, Blame *result)
{
    const Blame alone = *result;
    const Crowd family = crowd_around(tally, heaviest, TASK_PARENT);
    const Reading *parent = parent_of(heaviest->reading);
    // Init and kthreadd are everybody's parents.
    if (family.amount >= alone.amount * CROWD_WEIGHT && reading_number(parent, &task_pid) > 2 &&
        !is_usetop(parent)) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more started by %.90s", alone.who,
                 family.count - 1, blame_process(finding, parent).who);
        result->amount = family.amount;
        return;
    }
    const Crowd group = crowd_around(tally, heaviest, TASK_CGROUP);
    const char *path = reading_text(heaviest->reading, &task_cgroup);
    if (group.amount >= alone.amount * CROWD_WEIGHT && strcmp(path, "/") != 0) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more in %.120s", alone.who,
                 group.count - 1, basename(path));
        result->amount = group.amount;
        return;
    }
    const Crowd namesakes = crowd_around(tally, heaviest, TASK_NAME);
    if (namesakes.amount >= alone.amount * CROWD_WEIGHT) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more of that name", alone.who,
                 namesakes.count - 1);
        result->amount = namesakes.amount;
    }
}

Blame blame(Finding *finding, Tally *tally)
{
    settle(tally);
    Leaders leaders = {0};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        leaders_offer(&leaders, entry->reading, entry->score);
    }
    Blame result = {0};
    if (leaders.count > 0) {
        const Leader *heaviest = &leaders.items[0];
        for (size_t index = 0; index < leaders.count; index++) {
            if (leaders.items[index].score >= heaviest->score * LEAST_WEIGHT) {
                blame_process(finding, leaders.items[index].reading);
            }
        }
        result = task_called(heaviest->reading);
        result.amount = heaviest->score;
        if (heaviest->score < tally->total * LION_SHARE) {
            name_crowd(finding, tally, heaviest, &result);
        }
        result.share_pct = 100 * result.amount / tally->total;
    }
    tally_free(tally);
    return result;
}

void blame_for_share(Finding *finding, Tally *tally, const char *what)
{
    const Blame blamed = blame(finding, tally);
    if (blamed.who[0] != '\0') {
        buffer_printf(&finding->summary, " %s of %s comes from %s.",
                      QUANTITY(UNIT_PERCENT, blamed.share_pct), what, blamed.who);
    }
}

void blame_by_name(Finding *finding, Tally *tally, const char *lead)
{
    const Blame blamed = blame(finding, tally);
    if (blamed.who[0] != '\0') {
        buffer_printf(&finding->summary, " %s %s.", lead, blamed.who);
    }
}
