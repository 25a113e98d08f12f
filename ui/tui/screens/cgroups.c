// The tree of control groups, and the tasks of the selected one.
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"

enum { MAX_NAME_COLUMNS = 50 };

typedef struct CgroupsPane {
    Pane pane;
    Area between_lists;
    const char *selected_path; // NULL for none
} CgroupsPane;

static const Reading *parent_of(const Reading *cgroup)
{
    const char *path = reading_text(cgroup, &cgroup_parent);
    return path != NULL ? cgroup_find(cgroup->sample, span_of(path)) : NULL;
}

static void draw_name(const void *, Area cell, const ListRow *cgroup)
{
    if (cgroup == NULL) {
        put_text(&cell, STYLE_HEADING, cgroup_name.title);
        return;
    }
    put_branches(&cell, cgroup->branch, cgroup->deepest);
    const char *name = reading_text(cgroup->reading, &cgroup_name);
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

static void place_tree(Pane *pane, Plan *plan, Area area)
{
    List *list = &pane->devices;
    list->query = rows_query(plan->scene->options, &cgroup_table, &cgroup_cpu_pct);
    list->query.tie_break = natural_order(&cgroup_name);
    choose_columns(&list->fields, plan->scene->sample);
    list->query.tree.parent_of = parent_of;
    list->picture = (Picture){MIN(area.width / 3, MAX_NAME_COLUMNS), NULL, draw_name};
    list->when_empty = "No cgroups can be read: key 0 says why.";
    pane_place_list(pane, plan, list, area);
}

static void update(Pane *pane, Plan *plan, Area area)
{
    CgroupsPane *cgroups = (CgroupsPane *)pane;
    const Sample *sample = plan->scene->sample;
    const int count = (int)sample_table(sample, &cgroup_table)->count;
    place_tree(pane, plan, take_top(&area, MIN(1 + MAX(count, 1), area.height * 3 / 5)));
    cgroups->between_lists = take_top(&area, 2);
    const char *path = reading_text(list_selected(&pane->devices, sample), &cgroup_path);
    cgroups->selected_path = path;
    pane_place_some_tasks(pane, plan, area, path != NULL ? task_is_in_cgroup : NULL, path);
}

static void draw(const Pane *pane, const Scene *)
{
    const CgroupsPane *cgroups = (const CgroupsPane *)pane;
    Area area = cgroups->between_lists;
    list_draw_position(&pane->devices, take_line(&area));
    if (cgroups->selected_path != NULL) {
        put_text(&area, STYLE_FAINT, "Tasks in ");
        put_text(&area, STYLE_STRONG, cgroups->selected_path);
    } else {
        put_text(&area, STYLE_FAINT, "All tasks. Select a cgroup to list its own; - folds it.");
    }
}

const PaneKind cgroups_pane = {&cgroups_screen, update, draw, sizeof(CgroupsPane),
                               .starts_on_devices = true};
