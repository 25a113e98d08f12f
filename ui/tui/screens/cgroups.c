// Services and containers against their limits, or the tree of all cgroups; and the tasks of the
// selected one.
#include "model/format.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/cgroup_title.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/rule.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"
#include "ui/views/workloads.h"

enum { MAX_NAME_COLUMNS = 50, LIMIT_WORD_COLUMNS = 7, PERCENT_COLUMNS = 5, BAR_COLUMNS = 10 };
// From these widths on there is room for the nearest limit, and for its bar.
enum { LIMIT_FROM_COLUMNS = 72, BAR_FROM_COLUMNS = 110 };

typedef struct CgroupsPane {
    Pane pane;
    Area rule;
    Area between_lists;
    const char *selected_path; // NULL for none
    bool is_tree_chosen;
    bool has_workloads;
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

static void draw_nearest_limit(const void *, Area cell, const ListRow *cgroup)
{
    if (cgroup == NULL) {
        put_text(&cell, STYLE_HEADING, "NEAREST LIMIT");
        return;
    }
    const NearestLimit nearest = nearest_limit(cgroup->reading);
    if (nearest.share == NULL) {
        put_text(&cell, STYLE_FAINT, "-");
        return;
    }
    const NumberText text = format_quantity(UNIT_PERCENT, round(nearest.percent));
    const Style style = style_of_value(cgroup->reading, nearest.share, text.text);
    Area word = take_left(&cell, LIMIT_WORD_COLUMNS);
    put_text(&word, style, nearest.resource);
    Area figure = take_left(&cell, PERCENT_COLUMNS + 1);
    put_right(&figure, style, text.text);
    take_left(&cell, 1);
    draw_bar(cell, nearest.percent);
}

// Limits that no cgroup has take no room.
static void remove_unset_limits(ShownFields *shown, const Sample *sample)
{
    if (sample_has_interval(sample)) {
        shown_remove_unknown(shown, sample);
    }
}

// A limit that some cgroup is near is always shown.
static void insist_on_near_limits(ShownFields *shown, const Sample *sample)
{
    const Readings *cgroups = sample_table(sample, &cgroup_table);
    unsigned near = 0;
    for (size_t index = 0; index < cgroups->count; index++) {
        const Reading *cgroup = whole_reading_in_walk(cgroups, index);
        for (unsigned place = 0; limit_shares[place].share != NULL; place++) {
            near |=
                is_high_load(reading_number(cgroup, limit_shares[place].share)) ? 1U << place : 0;
        }
    }
    for (unsigned place = 0; limit_shares[place].share != NULL; place++) {
        if ((near >> place & 1) != 0) {
            shown_insist(shown, limit_shares[place].share);
        }
    }
}

static void arrange_tree(List *list, const Sample *sample, int width)
{
    shown_add_usual(&list->fields, &cgroup_table);
    shown_remove(&list->fields, &cgroup_name);
    shown_remove(&list->fields, &cgroup_path);
    remove_unset_limits(&list->fields, sample);
    insist_on_near_limits(&list->fields, sample);
    list->query.tree.parent_of = parent_of;
    list->picture = (Picture){MIN(width / 3, MAX_NAME_COLUMNS), NULL, draw_name};
}

// For each resource its utilization, limit, saturation and errors.
static void arrange_workloads(List *list, const Sample *sample, int width)
{
    // clang-format off
    static const ShownField columns[] = {
        {&cgroup_name, 1}, {&cgroup_kind, 5}, {&cgroup_pod_namespace, 8},
        {&cgroup_cpu_pct, 1}, {&cgroup_cpu_limit, 3}, {&cgroup_throttled_pct, 2},
        {&cgroup_cpu_pressure_pct, 6},
        {&cgroup_working_set_bytes, 1}, {&cgroup_memory_limit_bytes, 3},
        {&cgroup_memory_pressure_pct, 6}, {&cgroup_oom_kills, 2},
        {&cgroup_read_bytes_per_s, 4}, {&cgroup_write_bytes_per_s, 4}, {&cgroup_io_pressure_pct, 6},
        {&cgroup_pids, 7}, {&cgroup_pids_limit, 9}, {&cgroup_refused_forks_per_s, 9},
    };
    // clang-format on
    shown_add(&list->fields, columns, LENGTH_OF(columns));
    remove_unset_limits(&list->fields, sample);
    const int limit_columns = LIMIT_WORD_COLUMNS + PERCENT_COLUMNS + 1 +
                              (width >= BAR_FROM_COLUMNS ? 1 + BAR_COLUMNS : 0);
    list->picture = (Picture){width >= LIMIT_FROM_COLUMNS ? limit_columns : 0, &cgroup_name,
                              draw_nearest_limit};
}

typedef struct ListedCgroups {
    Workloads workloads;
    const Reading *selected; // as by a finding, so it stays whatever it is
} ListedCgroups;

static bool is_listed(const Reading *cgroup, const void *context)
{
    const ListedCgroups *listed = context;
    return cgroup == listed->selected || is_workload(&listed->workloads, cgroup) ||
           is_high_load(nearest_own_limit(cgroup).percent);
}

static void place_cgroups(CgroupsPane *cgroups, Plan *plan, Area *area)
{
    const Sample *sample = plan->scene->sample;
    List *list = &cgroups->pane.devices;
    ListedCgroups listed = {workloads_of(sample), list_selected(list, sample)};
    cgroups->has_workloads = listed.workloads.has_managed;
    list->query = rows_query(plan->scene->options, &cgroup_table, &cgroup_cpu_pct);
    list->query.tie_break = natural_order(&cgroup_name);
    list->fields.count = 0;
    list->when_empty = "No cgroups can be read: key 0 says why.";
    if (cgroups->is_tree_chosen || !cgroups->has_workloads) {
        arrange_tree(list, sample, area->width);
    } else {
        arrange_workloads(list, sample, area->width);
        list->query.keeps = is_listed;
        list->query.context = &listed;
    }
    const int lines = list_lines_needed(list, sample, area->height * 3 / 5);
    pane_place_list(&cgroups->pane, plan, list, take_top(area, lines));
    list->query.keeps = NULL;
    list->query.context = NULL;
    workloads_free(&listed.workloads);
}

static void update(Pane *pane, Plan *plan, Area area)
{
    CgroupsPane *cgroups = (CgroupsPane *)pane;
    cgroups->rule = take_line(&area);
    pane->devices.is_under_rule = true;
    place_cgroups(cgroups, plan, &area);
    cgroups->between_lists = take_line(&area);
    const char *path =
        reading_text(list_selected(&pane->devices, plan->scene->sample), &cgroup_path);
    cgroups->selected_path = path;
    pane_place_some_tasks(pane, plan, area, path != NULL ? task_is_in_cgroup : NULL, path);
}

static const char *hint_for(const CgroupsPane *cgroups)
{
    if (!cgroups->has_workloads) {
        return "All tasks. Select a cgroup to list its own; - folds it.";
    }
    return cgroups->is_tree_chosen
               ? "All tasks. Select a cgroup to list its own; - folds it; e leaves the tree."
               : "All tasks. Select a row to list its own; e shows every cgroup as a tree.";
}

static void draw(const Pane *pane, const Scene *scene)
{
    const CgroupsPane *cgroups = (const CgroupsPane *)pane;
    Area area = cgroups->between_lists;
    Area rule = draw_rule(cgroups->rule);
    const bool is_tree = cgroups->is_tree_chosen || !cgroups->has_workloads;
    put_rule_title(&rule, STYLE_STRONG, is_tree ? "Cgroups" : "Services and containers");
    put_rule_remark(&rule, list_position(&pane->devices).text);
    if (cgroups->selected_path == NULL) {
        put_text(&area, STYLE_FAINT, hint_for(cgroups));
        return;
    }
    Buffer title = {};
    append_cgroup_title(&title, scene->sample, cgroups->selected_path);
    put_text(&area, STYLE_FAINT, "Tasks in ");
    put_text(&area, STYLE_STRONG, buffer_string(&title));
    buffer_free(&title);
}

static void toggle_tree(void *pane, const Input *)
{
    CgroupsPane *cgroups = pane;
    cgroups->is_tree_chosen = !cgroups->is_tree_chosen;
}

static const Action actions[] = {
    {"cgroup-tree", "e", "Every cgroup, as a tree", toggle_tree},
};

static const ActionGroup cgroups_actions = ACTION_GROUP("Cgroups", actions);

const PaneKind cgroups_pane = {
    &cgroups_screen,          update, draw, sizeof(CgroupsPane), .actions = &cgroups_actions,
    .starts_on_devices = true};
