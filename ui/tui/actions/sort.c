#include "tables/task.h"
#include "ui/tui/actions/groups.h"
#include "ui/tui/browse/browse.h"
#include "ui/views/rows.h"

static void sort_by_neighbour(void *, const Input *input)
{
    if (input->list != NULL) {
        list_sort_by_neighbour(input->list, input->argument);
    }
}

static void reverse(void *, const Input *input)
{
    List *list = input->list;
    if (list != NULL && list->query.order.field != NULL) {
        list_sort(list, (Order){list->query.order.field, !list->query.order.ascending});
    }
}

static void sort_tasks(void *, const Input *input)
{
    static const Field *const fields[] = {&task_cpu_pct, &task_res_bytes, &task_cpu_time_seconds,
                                          &task_pid};
    const Order order = natural_order(fields[input->argument]);
    List *list = input->list;
    if (list != NULL && is_task_table(list->query.table)) {
        list_sort(list, order);
    } else if (needs_tasks(input)) {
        list_sort(&shown_pane(input)->tasks, order);
    }
}

static void choose(void *state, const Input *input)
{
    sort_ask(state, input);
}

static const Action actions[] = {
    {"sort", "F6 o", "Choose from all fields", choose},
    {"sort-left", "<", "Column to the left", sort_by_neighbour, -1},
    {"sort-right", ">", "Column to the right", sort_by_neighbour, 1},
    {"sort-reverse", "R I", "Reverse the order", reverse},
    {"sort-cpu", "P", "Tasks by CPU use", sort_tasks, 0},
    {"sort-memory", "M", "Tasks by memory", sort_tasks, 1},
    {"sort-time", "T", "Tasks by CPU time", sort_tasks, 2},
    {"sort-pid", "N", "Tasks by process id", sort_tasks, 3},
};

const ActionGroup sort_actions = ACTION_GROUP("Sorting", actions);
