#include "query/group.h"

#include "query/task_sum.h"
#include "tables/task.h"

#include <stdlib.h>

typedef struct TaskGroup {
    Key key;
    TaskSum sum;
    const Reading *first;
    bool is_active;
} TaskGroup;

bool field_makes_groups(const Field *field)
{
    return field_belongs_to(field, &task_table) &&
           (!field_is_number(field) || field->unit == UNIT_ID ||
            (field->derivation == DERIVE_CURRENT && !field_adds_up(field)));
}

const Field *group_qualifier(const Field *field)
{
    if (field == &task_container) {
        return &task_pod;
    }
    return field == &task_pod ? &task_pod_namespace : NULL;
}

Key group_key(const Reading *task, const Field *field)
{
    const Key unknown = {0, UINT64_MAX - 1};
    if (field_is_number(field)) {
        const double number = reading_number(task, field);
        Key key = {0, UINT64_MAX};
        memcpy(&key.major, &number, sizeof number);
        return isnan(number) ? unknown : key;
    }
    const char *text = reading_text(task, field);
    if (text == NULL) {
        return unknown;
    }
    const Field *qualifier = group_qualifier(field);
    const uint64_t hash = span_hash(span_of(text));
    return (Key){qualifier != NULL ? key_hash((Key){hash, group_key(task, qualifier).major}) : hash,
                 UINT64_MAX};
}

// A thread's text may be its process's, which the thread before it has just been grouped by.
static bool stays_in(const TaskGroup *group, const Reading *task, const Field *field,
                     const char **last_text)
{
    const char *earlier = *last_text;
    *last_text = field_is_number(field) ? NULL : reading_text(task, field);
    return group != NULL && group_qualifier(field) == NULL && earlier != NULL &&
           earlier == *last_text;
}

static Reading finish(TaskGroup *group, const Field *field)
{
    // These two fall back on the name, on which the members need not agree.
    if (field == &task_program || field == &task_command) {
        row_set_string(group->sum.sum.now, field == &task_program ? TASK_NAME : TASK_COMMAND,
                       reading_text(group->first, field));
    }
    return task_sum_finish(&group->sum, group->first->sample, group->key, NULL);
}

void group_tasks(const Query *query, const Sample *sample, Selection *selection)
{
    const Readings *tasks = sample_table(sample, query->table);
    TaskGroup *groups = allocate_zeroed(tasks->count + 1, sizeof *groups);
    size_t count = 0;
    KeyMap group_of_key = {};
    TaskGroup *group = NULL;
    const char *last_text = NULL;
    for (size_t index = 0; index < tasks->count; index++) {
        const Reading *task = reading_in_walk(tasks, index);
        if (!query_admits(query, task)) {
            continue;
        }
        if (!stays_in(group, task, query->group_by, &last_text)) {
            const Key key = group_key(task, query->group_by);
            group = key_map_get(&group_of_key, key);
            if (group == NULL) {
                group = &groups[count++];
                *group = (TaskGroup){key, .first = task};
                key_map_put(&group_of_key, key, group);
            }
        }
        task_sum_add(&group->sum, task);
        group->is_active = group->is_active || !query->only_active || row_is_busy(task);
    }
    for (size_t index = 0; index < count; index++) {
        const Reading total = finish(&groups[index], query->group_by);
        if (groups[index].is_active) {
            ARRAY_PUSH(&selection->sums, total);
        } else {
            reading_release(&total);
        }
    }
    key_map_free(&group_of_key, NULL);
    free(groups);
}
