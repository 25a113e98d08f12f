// The tree of control groups, and the tasks of the selected one.
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "ui/tui/browse/scope.h"
#include "ui/tui/widgets/tree.h"
#include "ui/views/rows.h"

enum { MAX_NAME_COLUMNS = 50 };

static const Reading *parent_of(const Reading *cgroup)
{
    const char *path = reading_text(cgroup, &cgroup_parent);
    return path != NULL ? cgroup_find(cgroup->sample, span_of(path)) : NULL;
}

static void draw_name(const List *list, Area cell, const Reading *cgroup)
{
    if (cgroup == NULL) {
        put_text(&cell, STYLE_HEADING, cgroup_name.title);
        return;
    }
    put_branches(&cell, list->branch, list->deepest);
    const char *name = reading_text(cgroup, &cgroup_name);
    put_text(&cell, STYLE_PLAIN, name != NULL ? name : "-");
}

static void draw_tree(Pane *pane, Dashboard *dashboard, Area area)
{
    List *list = &pane->devices;
    list->query = rows_query(&dashboard->options, &cgroup_table, &cgroup_cpu_pct);
    list->query.tie_break = natural_order(&cgroup_name);
    list->fields.count = 0;
    for (size_t index = 0; index < cgroup_table.field_count; index++) {
        const Field *field = cgroup_table.fields[index];
        if (field->priority > 0 && field != &cgroup_name && field != &cgroup_path) {
            ARRAY_PUSH(&list->fields, (ShownField){field, field->priority});
        }
    }
    list->query.tree.parent_of = parent_of;
    list->picture = (Picture){MIN(area.width / 3, MAX_NAME_COLUMNS), NULL, draw_name};
    list->when_empty = "No cgroups can be read: key 0 says why.";
    pane_draw_list(pane, dashboard, list, area);
}

static void draw(Pane *pane, Dashboard *dashboard, Area area)
{
    const Sample *sample = dashboard->feed->sample;
    const int count = (int)sample_table(sample, &cgroup_table)->count;
    draw_tree(pane, dashboard, take_top(&area, MIN(1 + MAX(count, 1), area.height * 3 / 5)));
    list_draw_position(&pane->devices, take_line(&area));

    const char *path = reading_text(list_selected(&pane->devices, sample), &cgroup_path);
    Area title = take_line(&area);
    if (path != NULL) {
        put_text(&title, STYLE_FAINT, "Tasks in ");
        put_text(&title, STYLE_STRONG, path);
    } else {
        put_text(&title, STYLE_FAINT, "All tasks. Select a cgroup to list its own; - folds it.");
    }
    pane_draw_some_tasks(pane, dashboard, area, path != NULL ? task_is_in_cgroup : NULL, path);
}

const PaneKind cgroups_pane = {&cgroups_screen, draw, .starts_on_devices = true};
