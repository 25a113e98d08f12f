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

static bool take_input(View *base)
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

static void update(View *base, Plan *plan, Area area)
{
    ProbeView *view = (ProbeView *)base;
    plan->hint = view->sample != NULL ? view->kind->hint : "Escape back";
    if (view->sample == NULL) {
        return;
    }
    take_line(&area);
    const Readings *notes = sample_table(view->sample, &note_table);
    for (size_t index = 0; index < notes->count; index++) {
        take_paragraph(&area, reading_text(&notes->items[index], &note_text));
    }
    view->summary.length = 0;
    view->summary_area = (Area){};
    view->kind->update(view, plan, area);
}

static void draw(const View *base, const Scene *scene, Area area)
{
    const ProbeView *view = (const ProbeView *)base;
    Area heading = take_line(&area);
    put_heading(view, &heading);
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
    if (!area_is_empty(view->summary_area)) {
        Area summary = view->summary_area;
        put_paragraph(&summary, STYLE_PLAIN, view->summary.bytes);
    }
    view->kind->draw(view, scene, heading);
}

static void close_view(View *base)
{
    ProbeView *view = (ProbeView *)base;
    stop(view);
    if (view->kind->free_members != NULL) {
        view->kind->free_members(view);
    }
    buffer_free(&view->summary);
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

void probe_view_open(const Input *input, const ProbeViewKind *kind, const Reading *task)
{
    if (!input->scene->is_this_machine) {
        status_say(input->status, STYLE_PLAIN, "%s: only for the running machine, as it is now.",
                   kind->title);
        return;
    }
    // One probe at a time: they would measure each other.
    for (size_t index = views_overlay_count(input->views); index-- > 0;) {
        if (views_overlay(input->views, index)->draw == draw) {
            overlay_close(input, views_overlay(input->views, index));
        }
    }
    ProbeView *view = allocate_zeroed(1, kind->view_bytes);
    view->view = (View){PLACE_BODY,
                        update,
                        draw,
                        .take_key = kind->take_key,
                        .actions = kind->actions,
                        .descriptor = descriptor,
                        .take_input = take_input,
                        .close = close_view};
    view->kind = kind;
    aim_at(view, task);
    start(view);
    overlay_open(input, &view->view);
}

void probe_view_freeze(void *state, const Input *)
{
    ProbeView *view = state;
    view->is_frozen = !view->is_frozen && view->sample != NULL;
}

void probe_view_restart(void *state, const Input *input)
{
    ProbeView *view = state;
    if (view->results.has_ended && view->sample != NULL) {
        status_say(input->status, STYLE_PLAIN, "The task has exited.");
        return;
    }
    stop(view);
    start(view);
}
