#include "model/exited.h"

#include "model/query/group.h"
#include "model/query/task_sum.h"
#include "tables/task.h"

#include <stdlib.h>

typedef struct Exit {
    Key kind;
    const Reading *task;
} Exit;

// The threads of a process that lives on are a kind of their own.
static Key kind_of(const Reading *task)
{
    const Reading *process = reading_owner(task);
    const bool lives_on = process != NULL && row_number(process->now, TASK_EXITED) == 0;
    return (Key){group_key(task, &task_name).major,
                 group_key(task, lives_on ? &task_pid : &task_uid).major + lives_on};
}

static int compare_exits(const void *left_item, const void *right_item)
{
    const Exit *left = left_item;
    const Exit *right = right_item;
    const int order = key_compare(left->kind, right->kind);
    return order != 0 ? order : COMPARE(left->task, right->task);
}

static Reading sum_of(const Exit exits[], size_t count)
{
    TaskSum sum = {0};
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
    ARRAY_OF(Exit) exits = {0};
    for (size_t index = 0; index < exited->count; index++) {
        ARRAY_PUSH(&exits, (Exit){kind_of(exited->items[index]), exited->items[index]});
    }
    ARRAY_SORT(&exits, compare_exits);

    exited->count = 0;
    for (size_t first = 0, end = 0; first < exits.count; first = end) {
        while (end < exits.count && key_equals(exits.items[end].kind, exits.items[first].kind)) {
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
