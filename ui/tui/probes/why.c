// The live answer of usetop why, above the chain of waits and where the time goes.
#include "collectors/probes/why/why.h"
#include "model/format.h"
#include "tables/probes/why.h"
#include "ui/tui/probes/list_view.h"
#include "ui/views/why.h"

enum { LINES_PER_LINK = 2, LINK_INDENT_COLUMNS = 4 };

typedef struct WhyView {
    ProbeView probe;
    Area answer;
    Area chain;
    Area idle;
} WhyView;

static const char *answer_of(const Sample *sample)
{
    const Readings *answers = sample_table(sample, &answer_table);
    return probe_text(answers->count > 0 ? &answers->items[0] : NULL, &answer_text);
}

static void update(ProbeView *base, Plan *plan, Area area)
{
    WhyView *view = (WhyView *)base;
    take_line(&area);
    view->answer = take_paragraph(&area, answer_of(base->sample));
    take_line(&area);
    const int links = (int)sample_table(base->sample, &chain_table)->count;
    view->chain = take_top(&area, MIN(links * LINES_PER_LINK, area.height * 3 / 4));
    take_line(&area);
    List *list = &base->list;
    probe_list_prepare(list, &spent_share_pct);
    why_trim_columns(&list->fields, base->sample);
    list->query.keeps = why_shows_expense;
    list->when_empty = "No thread has had work.";
    const int lines = list_lines_needed(list, base->sample, area.height - 1);
    probe_list_place(list, base, plan, take_top(&area, lines));
    view->idle = take_line(&area);
}

static void put_link(Area area, const Reading *link, bool is_first, bool is_last)
{
    Area line = take_line(&area);
    Area margin = take_left(&line, LINK_INDENT_COLUMNS);
    put_text(&margin, STYLE_FAINT, is_first ? "" : " ->");
    NumberText storage;
    put_format(&line, STYLE_STRONG, "%s %s  ", probe_text(link, &chain_name),
               format_field(link, &chain_tid, &storage));
    put_text(&line, is_last ? STYLE_WARNING : STYLE_ACCENT, probe_text(link, &chain_kind));
    if (reading_knows(link, &chain_object)) {
        put_format(&line, STYLE_PLAIN, "  %s", reading_text(link, &chain_object));
    }
    if (reading_number(link, &chain_threads) > 1) {
        put_format(&line, STYLE_FAINT, "  %.0f threads alike",
                   reading_number(link, &chain_threads));
    }
    if (row_number(link->now, CHAIN_INFERRED) != 0) {
        put_text(&line, STYLE_FAINT, "  inferred");
    }
    Buffer words = {};
    why_append_whereabouts(&words, link);
    take_left(&area, LINK_INDENT_COLUMNS);
    put_text(&area, STYLE_FAINT, buffer_string(&words));
    buffer_free(&words);
}

static void draw(const ProbeView *base, const Scene *, Area)
{
    const WhyView *view = (const WhyView *)base;
    Area answer = view->answer;
    put_paragraph(&answer, STYLE_STRONG, answer_of(base->sample));
    const Readings *links = sample_table(base->sample, &chain_table);
    Area chain = view->chain;
    // Where they do not all fit, each gives up its second line.
    const int lines = chain.height >= (int)links->count * LINES_PER_LINK ? LINES_PER_LINK : 1;
    for (size_t index = 0; index < links->count; index++) {
        put_link(take_top(&chain, lines), &links->items[index], index == 0,
                 index + 1 == links->count);
    }
    list_draw(&base->list);
    Buffer words = {};
    why_append_idle(&words, base->sample);
    Area idle = view->idle;
    put_text(&idle, STYLE_FAINT, buffer_string(&words));
    buffer_free(&words);
}

const ProbeViewKind why_view = {
    .probe = &why_probe,
    .title = WHY_TITLE,
    .tables = {&answer_table, &spent_table, &chain_table},
    .view_bytes = sizeof(WhyView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .hint = LIST_HINT,
};
