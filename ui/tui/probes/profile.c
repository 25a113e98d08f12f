// The live CPU profile: the busiest functions above their flame graph.
#include "collectors/probes/profile/profile.h"
#include "model/format.h"
#include "tables/probes/profile.h"
#include "ui/tui/probes/flame_view.h"

enum {
    LINES_PER_FUNCTION = 6, // of the view, for each one listed
    MOST_FUNCTIONS = 8,
};

static void put_count(Area *line, const Sample *sample, const Field *field, const char *words)
{
    const double count = sample_number(sample, field);
    if (count > 0) {
        put_format(line, STYLE_FAINT, "%s %s  ", format_quantity(UNIT_COUNT, count).text, words);
    }
}

static void update(ProbeView *base, Plan *, Area area)
{
    base->list.area = (Area){};
    const int functions = MIN(area.height / LINES_PER_FUNCTION, MOST_FUNCTIONS);
    if (functions > 1 && sample_table(base->sample, &function_table)->count > 0) {
        base->list.query = (Query){&function_table};
        base->list.fields.count = 0;
        shown_add_usual(&base->list.fields, &function_table);
        shown_remove_unknown_lines(&base->list.fields, base->sample);
        list_update(&base->list, take_top(&area, 1 + functions), base->sample, &(Wants){});
        take_line(&area);
    }
    flame_view_place((FlameView *)base, area);
}

static void draw(const ProbeView *base, const Scene *scene, Area heading)
{
    put_count(&heading, base->sample, &profile_samples, "samples");
    put_count(&heading, base->sample, &profile_lost_samples, "lost");
    put_count(&heading, base->sample, &profile_cut_stacks, "cut");
    list_draw(&base->list);
    flame_view_draw((const FlameView *)base, scene);
}

const ProbeViewKind profile_view = {
    .probe = &profile_probe,
    .title = "CPU profile",
    .tables = {&function_table, &frame_table},
    .view_bytes = sizeof(FlameView),
    .update = update,
    .draw = draw,
    .actions = &flame_actions,
    .hint = FLAME_HINT,
    .free_members = flame_view_free,
};
