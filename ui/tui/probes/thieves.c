// The live list of thieves, above the histograms of the target's time on and off the CPU.
#include "collectors/probes/thieves/thieves.h"
#include "tables/probes/thief.h"
#include "ui/tui/probes/list_view.h"
#include "ui/tui/widgets/histogram.h"
#include "ui/views/waits.h"

enum {
    LEAST_HISTOGRAM_COLUMNS = 50,
    GAP_COLUMNS = 3,
};

typedef struct ThievesView {
    ProbeView probe;
    Area spells;
} ThievesView;

static void put_spell(Area area, const Reading *spell)
{
    Buffer words = {};
    thieves_append_spell(&words, spell);
    Area title = take_line(&area);
    put_clauses(&title, STYLE_HEADING, buffer_string(&words));
    buffer_free(&words);
    put_histogram(&area, spell, &spell_histogram);
}

// Side by side as far as they fit, and otherwise the first two above each other.
static void put_spells(Area area, const Readings *spells)
{
    if (spells->count < SPELL_KINDS) {
        return;
    }
    const int side_by_side = MIN(area.width / LEAST_HISTOGRAM_COLUMNS, (int)spells->count);
    if (side_by_side < 2) {
        put_spell(take_top(&area, area.height / 2), &spells->items[SPELL_ON_CPU]);
        put_spell(area, &spells->items[SPELL_OFF_CPU]);
        return;
    }
    const int columns = (area.width + GAP_COLUMNS) / side_by_side - GAP_COLUMNS;
    for (int index = 0; index < side_by_side; index++) {
        put_spell(take_left(&area, columns), &spells->items[index]);
        take_left(&area, GAP_COLUMNS);
    }
}

static void update(ProbeView *base, Plan *plan, Area area)
{
    ThievesView *view = (ThievesView *)base;
    thieves_append_summary(&base->summary, base->sample);
    probe_place_summary(base, &area);
    probe_list_prepare(&base->list, &thief_stolen_seconds);
    probe_list_place(&base->list, base, plan, take_top(&area, area.height * 2 / 5));
    take_line(&area);
    view->spells = area;
}

static void draw(const ProbeView *base, const Scene *, Area)
{
    const ThievesView *view = (const ThievesView *)base;
    list_draw(&base->list);
    put_spells(view->spells, sample_table(base->sample, &spell_table));
}

const ProbeViewKind thieves_view = {
    .probe = &thieves_probe,
    .title = THIEVES_TITLE,
    .tables = {&victim_table, &spell_table, &thief_table},
    .view_bytes = sizeof(ThievesView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .hint = LIST_HINT,
};
