#include "ui/tui/probes/probe_view.h"

#include "model/format.h"
#include "tables/probes/note.h"
#include "tables/task.h"

#include <stdlib.h>

static void start(ProbeView *view)
{
    const ProbeViewKind *kind = view->kind;
    TableSet wanted = 0;
    for (size_t index = 0; index < LENGTH_OF(kind->tables) && kind->tables[index] != NULL;
         index++) {
        wanted |= table_bit(kind->tables[index]);
    }
    view->live = live_probe_start(kind->probe, &view->target, kind->settings, wanted);
}

static void stop(ProbeView *view)
{
    live_probe_stop(view->live);
    sample_free(view->sample);
    view->sample = NULL;
    view->results = (LiveResults){};
    view->is_frozen = false;
}

static int descriptor(View *base)
{
    const ProbeView *view = (ProbeView *)base;
    return view->is_frozen ? -1 : live_probe_descriptor(view->live);
}

static bool take_input(View *base, Dashboard *)
{
    ProbeView *view = (ProbeView *)base;
    if (!live_probe_take(view->live, &view->results)) {
        return false;
    }
    if (view->results.snapshot != NULL) {
        sample_free(view->sample);
        view->sample = sample_new(NULL, view->results.snapshot);
        snapshot_release(view->results.snapshot);
    }
    return true;
}

static void put_heading(const ProbeView *view, Area *line)
{
    put_format(line, STYLE_STRONG, "%s of %s", view->kind->title, view->subject);
    if (view->sample == NULL) {
        return;
    }
    put_format(line, STYLE_FAINT, "  %s",
               format_quantity(UNIT_SECONDS, view->results.seconds).text);
    if (view->results.has_ended || view->is_frozen) {
        put_text(line, STYLE_WARNING, view->is_frozen ? "  frozen" : "  exited");
    }
    take_left(line, 2);
}

static void draw(View *base, Dashboard *dashboard, Area area)
{
    ProbeView *view = (ProbeView *)base;
    Area heading = take_line(&area);
    put_heading(view, &heading);
    dashboard->hint = view->sample != NULL ? view->kind->hint : "Escape back";
    if (view->sample == NULL) {
        take_line(&area);
        const bool has_failed = view->results.has_ended;
        put_paragraph(&area, has_failed ? STYLE_WARNING : STYLE_FAINT,
                      has_failed ? view->results.error.message : "Starting...");
        return;
    }
    const Readings *notes = sample_table(view->sample, &note_table);
    for (size_t index = 0; index < notes->count; index++) {
        put_paragraph(&area, STYLE_FAINT, reading_text(&notes->items[index], &note_text));
    }
    view->kind->draw(view, dashboard, heading, area);
}

static void close_view(View *base)
{
    ProbeView *view = (ProbeView *)base;
    stop(view);
    if (view->kind->free_members != NULL) {
        view->kind->free_members(view);
    }
    free(view->subject);
    free(view);
}

static void aim_at(ProbeView *view, const Reading *task)
{
    if (task == NULL) {
        view->subject = copy_string("the whole machine");
        return;
    }
    const bool is_thread = task->now->type == &thread_table;
    view->target.pid = (pid_t)row_signed(task->now, TASK_PID);
    view->target.tid = is_thread ? (pid_t)row_signed(task->now, TASK_TID) : 0;
    const char *name = reading_text(task, &task_name);
    view->subject =
        format_string("%s (%s%d)", name != NULL ? name : "-", is_thread ? "thread " : "",
                      is_thread ? view->target.tid : view->target.pid);
}

void probe_view_open(Dashboard *dashboard, const ProbeViewKind *kind)
{
    const Reading *task = dashboard_selected_task(dashboard);
    const Pane *pane = dashboard->pane;
    if (!dashboard->feed->is_this_machine) {
        dashboard_say(dashboard, STYLE_PLAIN, "%s: only for the running machine, as it is now.",
                      kind->title);
        return;
    }
    if (task == NULL && !pane->is_on_devices && pane->tasks.scroll.is_marked) {
        dashboard_say(dashboard, STYLE_PLAIN, "The selected task has exited.");
        return;
    }
    // One probe at a time: they would measure each other.
    for (size_t index = dashboard->overlay_count; index-- > 0;) {
        if (dashboard->overlays[index]->draw == draw) {
            dashboard_close_overlay(dashboard, dashboard->overlays[index]);
        }
    }
    ProbeView *view = allocate_zeroed(1, kind->view_bytes);
    view->view = (View){PLACE_BODY,
                        draw,
                        .take_key = kind->take_key,
                        .actions = kind->actions,
                        .descriptor = descriptor,
                        .take_input = take_input,
                        .close = close_view};
    view->kind = kind;
    aim_at(view, task);
    start(view);
    dashboard_open_overlay(dashboard, &view->view);
}

void probe_view_freeze(Dashboard *dashboard, const Action *)
{
    ProbeView *view = (ProbeView *)dashboard_top_view(dashboard);
    view->is_frozen = !view->is_frozen && view->sample != NULL;
}

void probe_view_restart(Dashboard *dashboard, const Action *)
{
    ProbeView *view = (ProbeView *)dashboard_top_view(dashboard);
    if (view->results.has_ended && view->sample != NULL) {
        dashboard_say(dashboard, STYLE_PLAIN, "The task has exited.");
        return;
    }
    stop(view);
    start(view);
}
