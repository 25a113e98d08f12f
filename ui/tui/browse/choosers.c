// Choosing what to sort by, what to group by, and whose tasks to list.
#include "model/format.h"
#include "query/group.h"
#include "tables/task.h"
#include "ui/tui/browse/chooser.h"
#include "ui/tui/pane/scope.h"

#include <stdlib.h>

static const char choosing_hint[] = "Up/Down move  Enter choose  Escape back";

// The columns on screen come first.
static void offer_orders(const Input *, const List *list, ChoiceList *choices)
{
    const TableType *table = list->query.table;
    const size_t shown = list->layout.columns.count;
    for (size_t index = 0; index < shown + table->field_count; index++) {
        const Field *field =
            index < shown ? list->layout.columns.items[index].field : table->fields[index - shown];
        if (field->unit != UNIT_ROWS) {
            choices_add_field(choices, field, field == list->query.order.field);
        }
    }
}

static void choose_order(Browse *, Pane *, List *list, const Choice *choice)
{
    list_sort(list, natural_order(choice->field));
}

void sort_ask(Browse *browse, const Input *input)
{
    static const ChooserKind kind = {"Sort by", choosing_hint, offer_orders, choose_order};
    if (input->list != NULL) {
        chooser_open(browse, input, &kind);
    }
}

static void offer_groupings(const Input *input, const List *, ChoiceList *choices)
{
    static const Field *const usual[] = {&task_program,   &task_user, &task_cgroup,
                                         &task_container, &task_pod,  &task_last_cpu};
    const Field *current = input->scene->options->group_by;
    choices_add(choices, "nothing", "", "A row for each task.")->is_marked = current == NULL;
    for (size_t index = 0; index < LENGTH_OF(usual) + task_table.field_count; index++) {
        const Field *field =
            index < LENGTH_OF(usual) ? usual[index] : task_table.fields[index - LENGTH_OF(usual)];
        if (field_makes_groups(field)) {
            choices_add_field(choices, field, field == current);
        }
    }
}

static void choose_grouping(Browse *browse, Pane *pane, List *, const Choice *choice)
{
    scope_leave(pane);
    browse->options.group_by = choice->field;
    list_unselect(&pane->tasks);
}

void group_ask(Browse *browse, const Input *input)
{
    static const ChooserKind kind = {"Group by", choosing_hint, offer_groupings, choose_grouping};
    chooser_open(browse, input, &kind);
}

static void offer_user(ChoiceList *choices, const Reading *group, const UserChoice *current)
{
    const double uid = reading_number(group, &task_uid);
    const double count = reading_number(group, &task_members);
    const NumberText id = format_number(UNIT_ID, uid);
    const char *name = reading_text(group, &task_user);
    char *use =
        format_string("%7s %-9s %7s CPU  %9s%s", format_quantity(UNIT_COUNT, count).text,
                      count == 1 ? "process" : "processes",
                      format_quantity(UNIT_PERCENT, reading_number(group, &task_cpu_pct)).text,
                      format_quantity(UNIT_BYTES, reading_number(group, &task_res_bytes)).text,
                      row_number(group->now, TASK_MAY_OVERCOUNT) != 0 ? " at most" : "");
    Choice *choice = choices_add(choices, name != NULL ? name : id.text, id.text, use);
    choice->number = uid;
    choice->is_marked = current->name != NULL && !current->is_excluded && current->uid == uid;
    free(use);
}

static void offer_users(const Input *input, const List *, ChoiceList *choices)
{
    Choice *all = choices_add(choices, "everybody", "", "");
    all->number = NAN;
    all->is_marked = input->scene->options->user.name == NULL;
    const Query query = {&process_table, natural_order(&task_cpu_pct), natural_order(&task_user),
                         .group_by = &task_uid};
    Selection users = {};
    query_run(&query, input->scene->sample, &users);
    for (size_t index = 0; index < users.rows.count; index++) {
        if (reading_knows(users.rows.items[index], &task_uid)) {
            offer_user(choices, users.rows.items[index], &input->scene->options->user);
        }
    }
    selection_free(&users);
}

static void choose_user(Browse *browse, Pane *pane, List *, const Choice *choice)
{
    free(browse->user_name);
    browse->user_name = isnan(choice->number) ? NULL : copy_string(choice->label);
    browse->options.user = (UserChoice){browse->user_name, choice->number};
    pane->tasks.scroll.top = 0;
}

void user_ask(Browse *browse, const Input *input)
{
    static const ChooserKind kind = {"Tasks of", choosing_hint, offer_users, choose_user};
    chooser_open(browse, input, &kind);
}
