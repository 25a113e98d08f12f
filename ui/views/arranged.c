#include "ui/views/arranged.h"

#include "query/group.h"
#include "query/task_sum.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

enum { QUALIFIER_PRIORITY = 2, CONTAINER_PRIORITY = 2, POD_PRIORITY = 4 };

static void show_groups(ShownFields *shown, const Query *query)
{
    const ShownFields of_tasks = *shown;
    *shown = (ShownFields){};
    ARRAY_PUSH(shown, (ShownField){query->group_by});
    for (const Field *field = query->group_by; (field = group_qualifier(field)) != NULL;) {
        ARRAY_PUSH(shown, (ShownField){field, QUALIFIER_PRIORITY});
    }
    ARRAY_PUSH(shown, (ShownField){&task_members});
    for (size_t index = 0; index < of_tasks.count; index++) {
        const Field *field = of_tasks.items[index].field;
        if (field_adds_up(field) && field != &task_members) {
            ARRAY_PUSH(shown, of_tasks.items[index]);
        }
    }
    free(of_tasks.items);
}

static void show_tree(ShownFields *shown, const Query *query)
{
    const Field *last = shown->count > 0 ? shown->items[shown->count - 1].field : NULL;
    if (last != &task_name && last != &task_command && last != &task_program) {
        ARRAY_PUSH(shown, (ShownField){&task_name});
    }
    if (query->tree.shows_totals) {
        shown_insist(shown, &task_members);
    }
}

static void insert_column(ShownFields *shown, size_t place, ShownField column)
{
    ARRAY_PUSH(shown, column);
    ShownField *first = &shown->items[place];
    memmove(first + 1, first, (shown->count - 1 - place) * sizeof *first);
    *first = column;
}

// It tells how to read RES, so it stands beside that and goes with it.
static void show_basis(ShownFields *shown)
{
    shown_remove(shown, &task_res_basis);
    const ShownField *resident = shown_find(shown, &task_res_bytes);
    if (resident != NULL) {
        insert_column(shown, (size_t)(resident - shown->items) + 1,
                      (ShownField){&task_res_basis, resident->priority});
    }
}

// A screen's column gives way to it. A list of all fields, which have no priority, keeps both.
static void show_cumulative_time(ShownFields *shown)
{
    const ShownField *time = shown_find(shown, &task_cpu_time_seconds);
    if (time != NULL && time->priority > 0) {
        shown_remove(shown, &task_cumulative_time_seconds);
        *shown_find(shown, &task_cpu_time_seconds) = (ShownField){&task_cumulative_time_seconds};
    }
}

void arrange_columns(ShownFields *shown, const Query *query)
{
    if (query->is_cumulative) {
        show_cumulative_time(shown);
    }
    if (query->group_by != NULL) {
        show_groups(shown, query);
    } else if (query->tree.parent_of == task_parent) {
        show_tree(shown, query);
    }
    if (query->group_by != NULL || query->tree.shows_totals) {
        show_basis(shown);
    }
}

static void insert_if_known(ShownFields *shown, size_t place, ShownField column,
                            const Sample *sample)
{
    if (shown_find(shown, column.field) == NULL && machine_has(sample, column.field)) {
        insert_column(shown, place, column);
    }
}

// From inside a container, that one goes without saying.
static bool has_other_containers(const Sample *sample)
{
    const Readings *processes = sample_table(sample, &process_table);
    const char *own = reading_text(cgroup_own_container_in(sample), &cgroup_container_id);
    for (size_t index = 0; index < processes->count; index++) {
        const Row *process = reading_in_walk(processes, index)->now;
        if (row_knows(process, TASK_CONTAINER_ID) &&
            (own == NULL || strcmp(row_text(process, TASK_CONTAINER_ID), own) != 0)) {
            return true;
        }
    }
    return false;
}

void fit_container_columns(ShownFields *shown, const Query *query, const Sample *sample)
{
    if (query->group_by != NULL) {
        for (const Field *field = query->group_by; (field = group_qualifier(field)) != NULL;) {
            if (!machine_has(sample, field)) {
                shown_remove(shown, field);
            }
        }
        return;
    }
    const ShownField *user = shown_find(shown, &task_user);
    if (user != NULL && has_other_containers(sample)) {
        const size_t place = (size_t)(user - shown->items) + 1;
        insert_if_known(shown, place, (ShownField){&task_container, CONTAINER_PRIORITY}, sample);
        insert_if_known(shown, place, (ShownField){&task_pod, POD_PRIORITY}, sample);
        if (query->order.field != &task_cgroup) {
            shown_remove(shown, &task_cgroup); // A container's path is a long hash.
        }
    }
}

size_t branch_tree_lines(const Branch *branch, size_t most, TreeLine tree_lines[MAX_TREE_LINES])
{
    const size_t count = MIN(branch->depth, MIN(most, MAX_TREE_LINES));
    const Branch *level = branch;
    for (size_t index = count; index-- > 0; level = level->parent) {
        if (level->next_sibling != NULL) {
            tree_lines[index] = level == branch ? TREE_LINE_FORK : TREE_LINE_TRUNK;
        } else {
            tree_lines[index] = level == branch ? TREE_LINE_LAST : TREE_LINE_NONE;
        }
    }
    return count;
}
