#include "query/exited.h"

#include "query/group.h"
#include "query/task_sum.h"
#include "tables/task.h"

#include <stdlib.h>

typedef struct Exit {
    Key name;
    Key owner;
    const Reading *task;
} Exit;

// Its user, or its process if that lives on.
static Key owner_of(const Reading *task)
{
    const Reading *process = reading_owner(task);
    const bool lives_on = process != NULL && row_number(process->now, TASK_EXITED) == 0;
    return lives_on ? process->now->key : group_key(task, &task_uid);
}

static int compare_kinds(const Exit *left, const Exit *right)
{
    const int order = key_compare(left->name, right->name);
    return order != 0 ? order : key_compare(left->owner, right->owner);
}

static int compare_exits(const void *left_item, const void *right_item)
{
    const Exit *left = left_item;
    const Exit *right = right_item;
    const int order = compare_kinds(left, right);
    return order != 0 ? order : COMPARE(left->task, right->task);
}

static Reading sum_of(const Exit exits[], size_t count)
{
    TaskSum sum = {};
    double tasks = 0;
    for (size_t index = 0; index < count; index++) {
        task_sum_add(&sum, exits[index].task);
        tasks += fmax(1, reading_number(exits[index].task, &task_exits));
    }
    row_set(sum.sum.now, TASK_EXITS, (uint64_t)tasks);
    const Reading *first = exits[0].task;
    return task_sum_finish(&sum, first->sample, first->now->key, first);
}

void fold_exited(RowList *exited, Selection *selection)
{
    ARRAY_OF(Exit) exits = {};
    for (size_t index = 0; index < exited->count; index++) {
        const Reading *task = exited->items[index];
        ARRAY_PUSH(&exits, (Exit){group_key(task, &task_name), owner_of(task), task});
    }
    ARRAY_SORT(&exits, compare_exits);

    exited->count = 0;
    for (size_t first = 0, end = 0; first < exits.count; first = end) {
        while (end < exits.count && compare_kinds(&exits.items[end], &exits.items[first]) == 0) {
            end++;
        }
        if (end - first == 1) {
            ARRAY_PUSH(exited, exits.items[first].task);
        } else {
            ARRAY_PUSH(&selection->sums, sum_of(&exits.items[first], end - first));
        }
    }
    for (size_t index = 0; index < selection->sums.count; index++) {
        ARRAY_PUSH(exited, &selection->sums.items[index]);
    }
    free(exits.items);
}
