// Live leaks on two pages: by function, and as a flame graph.
#include "collectors/probes/leaks/leaks.h"
#include "tables/probes/leak.h"
#include "tables/probes/stacks.h"
#include "ui/tui/probes/list_view.h"
#include "ui/tui/probes/paged_view.h"
#include "ui/views/leaks.h"

static const char *const pages[] = {" Functions ", " Flame graph ", NULL};

typedef struct LeaksView {
    PagedView paged;
    List functions;
} LeaksView;

static void update(ProbeView *base, Plan *plan, Area area)
{
    LeaksView *view = (LeaksView *)base;
    view->functions.when_empty = "Nothing leaks so far.";
    leaks_append_summary(&base->summary, base->sample);
    probe_place_summary(base, &area);
    paged_view_place(&view->paged, &view->functions, &leak_bytes_per_s, plan, area);
}

static void draw(const ProbeView *base, const Scene *scene, Area heading)
{
    const LeaksView *view = (const LeaksView *)base;
    const Reading *leak = paged_view_draw(&view->paged, &view->functions, scene, heading);
    Area details = view->paged.details;
    if (leak != NULL) {
        put_paragraph(&details, STYLE_PLAIN, probe_text(leak, &leak_stack));
    }
}

static void free_members(ProbeView *view)
{
    list_free(&((LeaksView *)view)->functions);
    flame_view_free(view);
}

const ProbeViewKind leaks_view = {
    .probe = &leaks_probe,
    .title = LEAKS_TITLE,
    .tables = {&heap_table, &leak_table, &frame_table},
    .view_bytes = sizeof(LeaksView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .take_key = paged_view_take_key,
    .pages = pages,
    .hint = "Tab page  " LIST_HINT,
    .free_members = free_members,
};
