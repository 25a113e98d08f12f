// The tree of control groups, and the tasks of the selected one.
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "ui/tui/browse/scope.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"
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

// Limits that no cgroup has take no room, and one that some cgroup is near is always shown.
static void choose_columns(ShownFields *shown, const Sample *sample)
{
    static const Field *const shares_of_limits[] = {
        &cgroup_cpu_limit_pct,  &cgroup_memory_limit_pct, &cgroup_pids_limit_pct,
        &cgroup_read_max_pct,   &cgroup_write_max_pct,    &cgroup_reads_max_pct,
        &cgroup_writes_max_pct,
    };
    shown->count = 0;
    shown_add_usual(shown, &cgroup_table);
    shown_remove(shown, &cgroup_name);
    shown_remove(shown, &cgroup_path);
    if (sample_has_interval(sample)) {
        shown_remove_unknown(shown, sample);
    }
    for (size_t index = 0; index < LENGTH_OF(shares_of_limits); index++) {
        if (is_high_load(sample_peak(sample, shares_of_limits[index]))) {
            shown_insist(shown, shares_of_limits[index]);
        }
    }
}

static void draw_tree(Pane *pane, Dashboard *dashboard, Area area)
{
    List *list = &pane->devices;
    list->query = rows_query(&dashboard->options, &cgroup_table, &cgroup_cpu_pct);
    list->query.tie_break = natural_order(&cgroup_name);
    choose_columns(&list->fields, dashboard->feed->sample);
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
