#include "diagnose/blame.h"

#include "diagnose/broods.h"
#include "diagnose/cgroups.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/system.h"
#include "tables/task.h"

#include <stdio.h>
#include <stdlib.h>

// A culprit has at least this part of the heaviest one's amount.
static const double LEAST_WEIGHT = 0.1;
// One that has this part of the total is named alone.
static const double LION_SHARE = 0.6;
// A crowd is named if it has this much more than the heaviest process.
static const double CROWD_WEIGHT = 1.5;

enum {
    MAX_ANCESTORS = 32,
    // It and init are everybody's parents.
    KTHREADD_PID = 2,
};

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

// Without exit records, a task just drops out of the table.
bool has_ended(const Reading *task)
{
    return task != NULL &&
           (reading_number(task, &task_exited) > 0 ||
            sample_find(sample_last_part(task->sample), task->now->type, task->now->key) == NULL);
}

const Reading *lasting_ancestor(const Reading *process)
{
    const Reading *ancestor = parent_of(process);
    // Ids that were used again can make a circle.
    for (int depth = 0; has_ended(ancestor); depth++) {
        ancestor = depth < MAX_ANCESTORS ? parent_of(ancestor) : NULL;
    }
    return ancestor;
}

const Reading *process_of(const Reading *task)
{
    return task != NULL && task->now->type == &thread_table ? reading_owner(task) : task;
}

bool is_usetop(const Reading *task)
{
    return task != NULL &&
           reading_number(task, &task_pid) ==
               reading_current(sample_only(task->sample, &system_table), SYSTEM_OWN_PID);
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
    const int32_t pid = (int32_t)row_signed(process->now, TASK_PID);
    finding_accuse(finding, pid, reading_text(process, &task_name));
    if (finding->living_pid == 0 && !has_ended(process)) {
        finding->living_pid = pid;
    }
    return task_called(process);
}

static bool holds_everybody(const Sample *sample, const char *cgroup)
{
    const char *container = reading_text(cgroup_own_container_in(sample), &cgroup_path);
    return strcmp(cgroup, "/") == 0 || (container != NULL && strcmp(cgroup, container) == 0);
}

// Names the heaviest process together with its siblings or its cgroup, where they add much.
static void name_crowd(Finding *finding, const Tally *tally, const Leader *heaviest, Blame *result)
{
    const Blame alone = *result;
    const Crowd family = crowd_around(tally, heaviest, TASK_PARENT);
    const Reading *parent = parent_of(heaviest->reading);
    if (family.amount >= alone.amount * CROWD_WEIGHT &&
        reading_number(parent, &task_pid) > KTHREADD_PID && !is_usetop(parent)) {
        snprintf(result->who, sizeof result->who, "%.90s and %zu more started by %.90s", alone.who,
                 family.count - 1, blame_process(finding, parent).who);
        result->amount = family.amount;
        return;
    }
    const Crowd group = crowd_around(tally, heaviest, TASK_CGROUP);
    const char *path = reading_text(heaviest->reading, &task_cgroup);
    if (group.amount >= alone.amount * CROWD_WEIGHT &&
        !holds_everybody(heaviest->reading->sample, path)) {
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

// The heaviest process, unless a family of lighter ones far outweighs it and its own family: then
// the heaviest of those. Siblings stand side by side.
static Leader ringleader(const Tally *tally, Leader heaviest)
{
    Leader chosen = heaviest;
    double to_beat =
        CROWD_WEIGHT * fmax(heaviest.score, crowd_around(tally, &heaviest, TASK_PARENT).amount);
    const Leader *entries = tally->entries.items;
    for (size_t first = 0, next = 0; first < tally->entries.count; first = next) {
        Leader leader = entries[first];
        double amount = 0;
        for (; next < tally->entries.count && parent_pid(&entries[next]) == parent_pid(&leader);
             next++) {
            amount += entries[next].score;
            leader = entries[next].score > leader.score ? entries[next] : leader;
        }
        if (amount > to_beat && parent_pid(&leader) > KTHREADD_PID) {
            to_beat = amount;
            chosen = leader;
        }
    }
    return chosen;
}

// Says what a reader who looks for that process would not find.
static void qualify(Blame *result, const Leader *heaviest, const KeyMap *broods)
{
    const char *child = typical_child(broods, heaviest);
    const size_t length = strlen(result->who);
    const bool is_alone = result->amount == heaviest->score;
    if (child != NULL) {
        snprintf(result->who + length, sizeof result->who - length, ", which %s starting %.64s",
                 is_alone ? "keeps" : "keep", child);
    } else if (is_alone && has_ended(heaviest->reading)) {
        snprintf(result->who + length, sizeof result->who - length, ", which has ended");
    }
}

Blame blame(Finding *finding, Tally *tally)
{
    settle(tally);
    KeyMap broods = charge_broods_to_parents(tally);
    if (broods.count > 0) {
        settle(tally);
    }
    Leaders leaders = {0};
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        leaders_offer(&leaders, entry->reading, entry->score);
    }
    Blame result = {0};
    if (leaders.count > 0) {
        const Leader first = ringleader(tally, leaders.items[0]);
        blame_process(finding, first.reading);
        for (size_t index = 0; index < leaders.count; index++) {
            if (leaders.items[index].score >= leaders.items[0].score * LEAST_WEIGHT) {
                blame_process(finding, leaders.items[index].reading);
            }
        }
        result = task_called(first.reading);
        result.amount = first.score;
        if (first.score < tally->total * LION_SHARE) {
            name_crowd(finding, tally, &first, &result);
        }
        qualify(&result, &first, &broods);
        result.share_pct = 100 * result.amount / tally->total;
    }
    key_map_free(&broods, free);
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
