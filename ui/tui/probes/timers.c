// The live list of timers.
#include "collectors/probes/timers/timers.h"
#include "tables/probes/timer.h"
#include "ui/tui/probes/list_view.h"
#include "ui/views/waits.h"

static void update(ProbeView *view, Plan *plan, Area area)
{
    take_line(&area);
    probe_list_prepare(&view->list, &timer_period_seconds);
    probe_list_place(&view->list, view, plan, area);
}

static void draw(const ProbeView *view, const Scene *, Area)
{
    list_draw(&view->list);
}

const ProbeViewKind timers_view = {
    .probe = &timers_probe,
    .title = TIMERS_TITLE,
    .tables = {&timer_table},
    .view_bytes = sizeof(ProbeView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .hint = LIST_HINT,
};
