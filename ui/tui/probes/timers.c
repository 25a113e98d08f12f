// The live list of timers.
#include "collectors/probes/timers/timers.h"
#include "tables/probes/timer.h"
#include "ui/tui/probes/list_view.h"
#include "ui/views/waits.h"

typedef struct TimersView {
    ProbeView probe;
    List timers;
} TimersView;

static void update(ProbeView *view, Plan *plan, Area area)
{
    take_line(&area);
    List *timers = &((TimersView *)view)->timers;
    probe_list_prepare(timers, &timer_period_seconds);
    probe_list_place(timers, view, plan, area);
}

static void draw(const ProbeView *view, const Scene *, Area)
{
    list_draw(&((const TimersView *)view)->timers);
}

static void free_members(ProbeView *view)
{
    list_free(&((TimersView *)view)->timers);
}

const ProbeViewKind timers_view = {
    .probe = &timers_probe,
    .title = TIMERS_TITLE,
    .tables = {&timer_table},
    .view_bytes = sizeof(TimersView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .hint = LIST_HINT,
    .free_members = free_members,
};
