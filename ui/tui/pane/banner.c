#include "ui/tui/pane/banner.h"

#include "model/format.h"
#include "tables/cgroup_title.h"
#include "tables/task.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/widgets/rule.h"

#include <stdio.h>

bool banner_is_needed(const Pane *pane, const Scene *scene)
{
    const Options *options = scene->options;
    return scene->tags->count > 0 || pane->scope.value != NULL || is_filtered(options) ||
           options->group_by != NULL || pane->tasks.query.tree.shows_totals;
}

static void put_part(Area *line, const char *label, const char *value)
{
    Area gap = take_rule_left(line, text_columns(label) + 1 + text_columns(value));
    put_format(&gap, STYLE_FAINT, "%s ", label);
    put_text(&gap, STYLE_ACCENT, value);
}

static const char *label_of(const Field *field)
{
    return field == &task_last_cpu ? "CPU" : field->name;
}

static void put_count(Area *line, const Pane *pane, const Scene *scene)
{
    const List *list = &pane->tasks;
    const size_t all = sample_table(scene->sample, list->query.table)->count;
    const char *tasks = list->query.table == &thread_table ? "threads" : "processes";
    const char *way_out = is_filtered(scene->options) ? ", Escape clears" : "";
    const NumberText rows = format_quantity(UNIT_COUNT, (double)list->selection.matched);
    char text[96];
    if (list->query.group_by != NULL) {
        snprintf(text, sizeof text, "%s group%s of %s, Enter opens one", rows.text,
                 list->selection.matched == 1 ? "" : "s", tasks);
    } else {
        snprintf(text, sizeof text, "%s of %s %s%s", rows.text,
                 format_quantity(UNIT_COUNT, (double)all).text, tasks,
                 pane->scope.value != NULL ? ", Escape goes back" : way_out);
    }
    if (text_columns(text) + 2 > line->width) {
        text[strcspn(text, " ")] = '\0';
    }
    put_rule_remark(line, text);
}

static void put_scope(Area *line, const Scope *scope, const Sample *sample)
{
    Buffer title = {};
    if (scope->field == &task_cgroup) {
        append_cgroup_title(&title, sample, scope->value);
    } else {
        buffer_append_string(&title, scope->value);
    }
    char label[64];
    snprintf(label, sizeof label, "Tasks of %s", label_of(scope->field));
    put_part(line, label, buffer_string(&title));
    buffer_free(&title);
}

void draw_banner(Area line, const Pane *pane, const Scene *scene)
{
    const Options *options = scene->options;
    const Query *query = &pane->tasks.query;
    line = draw_rule(line);
    if (!banner_is_needed(pane, scene)) {
        put_rule_title(&line, STYLE_STRONG,
                       query->table == &thread_table ? "Threads" : "Processes");
        put_rule_remark(&line, list_position(&pane->tasks).text);
        return;
    }
    if (scene->tags->count > 0) {
        put_part(&line, "Tagged", format_quantity(UNIT_COUNT, (double)scene->tags->count).text);
    }
    if (pane->scope.value != NULL) {
        put_scope(&line, &pane->scope, scene->sample);
    }
    if (query->group_by != NULL) {
        put_part(&line, "Grouped by", label_of(query->group_by));
    }
    if (query->tree.shows_totals) {
        put_part(&line, "Totals of", "subtrees");
    }
    if (options->user.name != NULL) {
        put_part(&line, options->user.is_excluded ? "All users but" : "User", options->user.name);
    }
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (options->filters[id] != NULL) {
            put_part(&line, "Filter", options->filters[id]->source);
        }
    }
    put_count(&line, pane, scene);
    put_rule_remark(&line, list_position(&pane->tasks).text);
}
