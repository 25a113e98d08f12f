#include "ui/views/arranged.h"

#include "query/task_sum.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

static void show_groups(ShownFields *shown, const Query *query)
{
    const ShownFields of_tasks = *shown;
    *shown = (ShownFields){};
    ARRAY_PUSH(shown, (ShownField){query->group_by});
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

void arrange_columns(ShownFields *shown, const Query *query)
{
    if (query->group_by != NULL) {
        show_groups(shown, query);
    } else if (query->tree.parent_of == task_parent) {
        show_tree(shown, query);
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
