// Live waits on three pages: by stack, by lock, and as a flame graph.
#include "collectors/probes/waits/waits.h"
#include "model/format.h"
#include "tables/probes/stacks.h"
#include "tables/probes/wait.h"
#include "ui/tui/probes/list_view.h"
#include "ui/tui/probes/paged_view.h"
#include "ui/tui/widgets/stack_text.h"
#include "ui/views/waits.h"

enum { PAGE_OF_STACKS, PAGE_OF_LOCKS };

static const char *const pages[] = {" Stacks ", " Locks ", " Flame graph ", NULL};

typedef struct WaitsView {
    PagedView paged;
    List locks;
} WaitsView;

static void update(ProbeView *base, Plan *plan, Area area)
{
    WaitsView *view = (WaitsView *)base;
    view->locks.when_empty = "No thread has waited for a lock.";
    waits_append_summary(&base->summary, base->sample);
    probe_place_summary(base, &area);
    if (view->paged.page == PAGE_OF_LOCKS) {
        paged_view_place(&view->paged, &view->locks, &lock_total_seconds, plan, area);
    } else {
        paged_view_place(&view->paged, &base->list, &wait_total_seconds, plan, area);
    }
}

static void draw_stack(Area area, const Reading *wait)
{
    if (wait != NULL) {
        put_paragraph(&area, STYLE_PLAIN, probe_text(wait, &wait_stack));
    }
}

static size_t shared_with_waiters(const char *stack, const Reading *lock, size_t count)
{
    size_t most = 0;
    for (size_t index = 0; index < count; index++) {
        const Reading other = reading_child(lock, &lock_waiters, index);
        const size_t shared = stack_shared_bytes(stack, reading_text(&other, &waiter_stack));
        most = MAX(most, shared);
    }
    return most;
}

static void draw_waiters(Area area, const Reading *lock)
{
    const size_t count = lock != NULL ? reading_child_count(lock, &lock_waiters) : 0;
    Buffer words = {};
    for (size_t index = 0; index < count && !area_is_empty(area); index++) {
        const Reading waiter = reading_child(lock, &lock_waiters, index);
        Area line = take_line(&area);
        put_format(
            &line, STYLE_STRONG, "%7s  ",
            format_number(UNIT_SECONDS, reading_number(&waiter, &waiter_total_seconds)).text);
        words.length = 0;
        waits_append_waiter_name(&words, &waiter);
        put_text(&line, STYLE_PLAIN, buffer_string(&words));
        const char *stack = probe_text(&waiter, &waiter_stack);
        put_stack(&line, stack, shared_with_waiters(stack, lock, count));
    }
    buffer_free(&words);
}

static void draw(const ProbeView *base, const Scene *scene, Area heading)
{
    const WaitsView *view = (const WaitsView *)base;
    const PagedView *paged = &view->paged;
    if (paged->page == PAGE_OF_LOCKS) {
        draw_waiters(paged->details, paged_view_draw(paged, &view->locks, scene, heading));
    } else {
        draw_stack(paged->details, paged_view_draw(paged, &base->list, scene, heading));
    }
}

static void free_members(ProbeView *view)
{
    list_free(&((WaitsView *)view)->locks);
    flame_view_free(view);
}

const ProbeViewKind waits_view = {
    .probe = &waits_probe,
    .title = WAITS_TITLE,
    .tables = {&wait_class_table, &wait_table, &lock_table, &frame_table},
    .view_bytes = sizeof(WaitsView),
    .update = update,
    .draw = draw,
    .actions = &probe_list_actions,
    .take_key = paged_view_take_key,
    .pages = pages,
    .hint = "Tab page  " LIST_HINT,
    .free_members = free_members,
};
