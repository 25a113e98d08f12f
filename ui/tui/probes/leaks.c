// Live leaks on two pages: by function, and as a flame graph.
#include "collectors/probes/leaks/leaks.h"
#include "tables/probes/leak.h"
#include "tables/probes/stacks.h"
#include "ui/tui/probes/list_view.h"
#include "ui/tui/probes/paged_view.h"
#include "ui/views/leaks.h"

static const char *const pages[] = {" Functions ", " Flame graph ", NULL};

static void update(ProbeView *base, Plan *plan, Area area)
{
    base->list.when_empty = "Nothing leaks so far.";
    leaks_append_summary(&base->summary, base->sample);
    probe_place_summary(base, &area);
    paged_view_place((PagedView *)base, &base->list, &leak_bytes_per_s, plan, area);
}

static void draw(const ProbeView *base, const Scene *scene, Area heading)
{
    const PagedView *view = (const PagedView *)base;
    const Reading *leak = paged_view_draw(view, &base->list, scene, heading);
    Area details = view->details;
    if (leak != NULL) {
        put_paragraph(&details, STYLE_PLAIN, probe_text(leak, &leak_stack));
    }
}

const ProbeViewKind leaks_view = {
    .probe = &leaks_probe,
    .title = LEAKS_TITLE,
    .tables = {&heap_table, &leak_table, &frame_table},
    .view_bytes = sizeof(PagedView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .take_key = paged_view_take_key,
    .pages = pages,
    .hint = "Tab page  " LIST_HINT,
    .free_members = flame_view_free,
};
