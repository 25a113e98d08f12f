// Live waits on three pages: by stack, by lock, and as a flame graph.
#include "collectors/probes/waits/waits.h"
#include "model/format.h"
#include "tables/probes/stacks.h"
#include "tables/probes/wait.h"
#include "ui/tui/probes/flame_view.h"
#include "ui/tui/probes/list_view.h"
#include "ui/views/waits.h"

typedef enum WaitsPage { PAGE_OF_STACKS, PAGE_OF_LOCKS, PAGE_OF_FLAMES, PAGES } WaitsPage;

typedef struct WaitsView {
    FlameView flame;
    WaitsPage page;
    List stacks;
    List locks;
    Area details; // of the chosen row
} WaitsView;

// A key of the view itself, because the pages have different actions.
static bool take_key(View *base, const Input *input)
{
    const KeyPress key = input->key;
    WaitsView *view = (WaitsView *)base;
    if (strcmp(key.name, "Tab") != 0) {
        return false;
    }
    view->page = (view->page + 1) % PAGES;
    base->actions = view->page == PAGE_OF_FLAMES ? &flame_actions : &probe_list_actions;
    return true;
}

static void put_pages(Area line, WaitsPage shown)
{
    static const char *const titles[PAGES] = {" Stacks ", " Locks ", " Flame graph "};
    for (WaitsPage page = 0; page < PAGES; page++) {
        put_text(&line, page == shown ? STYLE_SELECTED : STYLE_FAINT, titles[page]);
    }
}

static void place_list(WaitsView *view, List *list, const Field *sorted_by, Plan *plan, Area area)
{
    probe_list_prepare(list, sorted_by);
    probe_list_place(list, &view->flame.probe, plan, take_top(&area, area.height * 3 / 4));
    take_line(&area);
    view->details = area;
}

static void update(ProbeView *base, Plan *plan, Area area)
{
    WaitsView *view = (WaitsView *)base;
    waits_append_summary(&base->summary, base->sample);
    probe_place_summary(base, &area);
    if (view->page == PAGE_OF_STACKS) {
        place_list(view, &view->stacks, &wait_total_seconds, plan, area);
    } else if (view->page == PAGE_OF_LOCKS) {
        view->locks.when_empty = "No thread has waited for a lock.";
        place_list(view, &view->locks, &lock_total_seconds, plan, area);
    } else {
        plan->hint = "Tab page  " FLAME_HINT;
        flame_view_place(&view->flame, area);
    }
}

// Without a selection, the details are those of the first row.
static const Reading *chosen_row(const List *list, const Sample *sample)
{
    const Reading *row = list_selected(list, sample);
    return row != NULL || list->selection.rows.count == 0 ? row : list->selection.rows.items[0];
}

static void draw_stack(Area area, const Reading *wait)
{
    if (wait != NULL) {
        put_paragraph(&area, STYLE_PLAIN, probe_text(wait, &wait_stack));
    }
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
        waits_append_waiter(&words, &waiter);
        put_text(&line, STYLE_PLAIN, buffer_string(&words));
    }
    buffer_free(&words);
}

static void draw(const ProbeView *base, const Scene *scene, Area heading)
{
    const WaitsView *view = (const WaitsView *)base;
    put_pages(heading, view->page);
    if (view->page == PAGE_OF_STACKS) {
        list_draw(&view->stacks);
        draw_stack(view->details, chosen_row(&view->stacks, base->sample));
    } else if (view->page == PAGE_OF_LOCKS) {
        list_draw(&view->locks);
        draw_waiters(view->details, chosen_row(&view->locks, base->sample));
    } else {
        flame_view_draw(&view->flame, scene);
    }
}

static void free_members(ProbeView *view)
{
    list_free(&((WaitsView *)view)->stacks);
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
    .take_key = take_key,
    .hint = "Tab page  " LIST_HINT,
    .free_members = free_members,
};
