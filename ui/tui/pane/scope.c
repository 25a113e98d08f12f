#include "ui/tui/pane/scope.h"

#include "model/format.h"
#include "query/group.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cpu.h"
#include "tables/task.h"

#include <stdlib.h>

// The field that says, of a row of the list, whose tasks it stands for.
static const Field *naming_field(const List *list)
{
    if (list->query.table == &cpu_table) {
        return &cpu_cpu;
    }
    return list->query.table == &cgroup_table ? &cgroup_path : list->query.group_by;
}

bool scope_enter(Pane *pane, const List *list)
{
    const Reading *row = list_cursor_row(list);
    const Field *name = row != NULL ? naming_field(list) : NULL;
    if (name == NULL) {
        return false;
    }
    const Field *of_device = name == &cpu_cpu ? &task_last_cpu : &task_cgroup;
    List *tasks = &pane->tasks;
    NumberText storage;
    pane->scope = (Scope){
        .value = copy_string(format_field(row, name, &storage)),
        .field = list == tasks ? name : of_device,
        .key = group_key(row, name),
        .is_of_device = list != tasks,
        .scroll = tasks->scroll,
        .selected = tasks->selected,
        .selected_table = tasks->selected_table,
    };
    pane->is_on_devices = false;
    list_unselect(tasks);
    return true;
}

bool scope_leave(Pane *pane)
{
    Scope *scope = &pane->scope;
    if (scope->value == NULL) {
        return false;
    }
    pane->is_on_devices = scope->is_of_device;
    pane->tasks.scroll = scope->scroll;
    pane->tasks.selected = scope->selected;
    pane->tasks.selected_table = scope->selected_table;
    free(scope->value);
    *scope = (Scope){};
    return true;
}

bool task_is_in_cgroup(const Reading *task, const void *path)
{
    const char *lines = reading_column_text(task, TASK_CGROUP_LINES);
    return lines != NULL && cgroup_holds(span_of(path), span_of(lines));
}

bool task_is_in_scope(const Reading *task, const void *context)
{
    const Scope *scope = context;
    return scope->is_of_device && scope->field == &task_cgroup
               ? task_is_in_cgroup(task, scope->value)
               : key_equals(group_key(task, scope->field), scope->key);
}

bool is_filtered(const Options *options)
{
    bool has_filter = false;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        has_filter |= options->filters[id] != NULL;
    }
    return has_filter || options->user.name != NULL;
}
