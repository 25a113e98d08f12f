#include "ui/tui/probes/probe_view.h"

#include "base/clock.h"
#include "model/format.h"
#include "tables/probes/note.h"
#include "tables/probes/probe.h"
#include "tables/task.h"
#include "ui/probes/results.h"

#include <stdlib.h>

const char *probe_text(const Reading *reading, const Field *field)
{
    const char *text = reading_text(reading, field);
    return text != NULL ? text : "-";
}

static void ask_afresh(ProbeView *view)
{
    static uint32_t last_run_id;
    const ProbeViewKind *kind = view->kind;
    view->request = (Request){
        .tables = table_bit(&note_table),
        .target = view->request.target,
        .settings = kind->settings,
        .title = kind->title,
        .run_id = ++last_run_id,
        .delivery = DELIVER_PROMPTLY,
    };
    for (size_t index = 0; index < LENGTH_OF(kind->tables) && kind->tables[index] != NULL;
         index++) {
        view->request.tables |= table_bit(kind->tables[index]);
    }
}

static char *describe(const Sample *sample, ProbeTarget target)
{
    if (target.pid == 0) {
        return copy_string("the whole machine");
    }
    const bool is_thread = target.tid != 0;
    const pid_t id = is_thread ? target.tid : target.pid;
    const Reading *task =
        is_thread ? sample_find_major(sample, &thread_table, thread_key(target.pid, id, 0).major)
                  : sample_find_major(sample, &process_table, (uint64_t)id);
    return format_string("%s (%s%d)", probe_text(task, &task_name), is_thread ? "thread " : "", id);
}

// A probe that has settings may have measured something else.
static const Row *recorded_status(const ProbeViewKind *kind, const Sample *sample)
{
    const Row *status = probe_row(sample_snapshot(sample), kind->probe->name);
    const char *title = row_text(status, PROBE_TITLE);
    const bool fits = kind->settings == NULL || (title != NULL && strcmp(title, kind->title) == 0);
    return fits && row_knows(status, PROBE_ELAPSED) ? status : NULL;
}

// Of the present, only the view's own run counts.
static const Row *status_on_show(const ProbeView *view, const Scene *scene)
{
    if (!scene->is_this_machine) {
        return recorded_status(view->kind, scene->sample);
    }
    const Row *status = probe_row(sample_snapshot(scene->sample), view->kind->probe->name);
    const bool is_own =
        view->request.tables != 0 && row_number(status, PROBE_RUN_ID) == view->request.run_id;
    return is_own ? status : NULL;
}

static void take_results(ProbeView *view, const Scene *scene)
{
    const Row *status = status_on_show(view, scene);
    if (status == view->status) {
        return;
    }
    row_release(view->status);
    sample_free(view->sample);
    view->status = row_retain(status);
    view->sample = row_knows(status, PROBE_ELAPSED)
                       ? probe_results_sample(sample_snapshot(scene->sample), status)
                       : NULL;
    const ProbeTarget target = {(pid_t)row_signed(status, PROBE_PID),
                                (pid_t)row_signed(status, PROBE_TID)};
    // A task that has exited has no name any more.
    if (status != NULL &&
        (target.pid != view->described.pid || target.tid != view->described.tid)) {
        free(view->subject);
        view->subject = describe(scene->sample, target);
        view->described = target;
    }
}

static void put_heading(const ProbeView *view, Area *line)
{
    put_format(line, STYLE_STRONG, "%s of %s", view->kind->title, view->subject);
    if (view->sample == NULL) {
        return;
    }
    const double seconds = seconds_from_nanoseconds(row_signed(view->status, PROBE_ELAPSED));
    put_format(line, STYLE_FAINT, "  %s", format_quantity(UNIT_SECONDS, seconds).text);
    if (probe_state_of(view->status) == PROBE_TARGET_EXITED || view->is_frozen) {
        put_text(line, STYLE_WARNING, view->is_frozen ? "  frozen" : "  exited");
    }
    take_left(line, 2);
}

static void update(View *base, Plan *plan, Area area)
{
    ProbeView *view = (ProbeView *)base;
    if (!view->is_frozen) {
        take_results(view, plan->scene);
    }
    plan->hint = view->sample != NULL ? view->kind->hint : "Escape back";
    if (view->sample == NULL) {
        return;
    }
    take_line(&area);
    const Readings *notes = sample_table(view->sample, &note_table);
    for (size_t index = 0; index < notes->count; index++) {
        take_paragraph(&area, probe_text(&notes->items[index], &note_text));
    }
    view->summary.length = 0;
    view->summary_area = (Area){};
    view->kind->update(view, plan, area);
}

static void want(const View *base, Wants *wants)
{
    wants_request(wants, &((const ProbeView *)base)->request);
}

static void put_lack_of_results(const ProbeView *view, const Scene *scene, Area *area)
{
    if (row_knows(view->status, PROBE_REASON)) {
        put_paragraph(area, STYLE_WARNING, row_text(view->status, PROBE_REASON));
    } else if (scene->is_this_machine && view->request.tables != 0) {
        put_paragraph(area, STYLE_FAINT, "Starting...");
    } else {
        put_paragraph(area, STYLE_FAINT, "There are no results of this time.");
    }
}

static void draw(const View *base, const Scene *scene, Area area)
{
    const ProbeView *view = (const ProbeView *)base;
    Area heading = take_line(&area);
    put_heading(view, &heading);
    if (view->sample == NULL) {
        take_line(&area);
        put_lack_of_results(view, scene, &area);
        return;
    }
    const Readings *notes = sample_table(view->sample, &note_table);
    for (size_t index = 0; index < notes->count; index++) {
        put_paragraph(&area, STYLE_FAINT, probe_text(&notes->items[index], &note_text));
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
    row_release(view->status);
    sample_free(view->sample);
    if (view->kind->free_members != NULL) {
        view->kind->free_members(view);
    }
    list_free(&view->list);
    buffer_free(&view->summary);
    free(view->subject);
    free(view);
}

static ProbeTarget target_of(const Reading *task)
{
    if (task == NULL) {
        return (ProbeTarget){};
    }
    const bool is_thread = task->now->type == &thread_table;
    return (ProbeTarget){(pid_t)row_signed(task->now, TASK_PID),
                         is_thread ? (pid_t)row_signed(task->now, TASK_TID) : 0};
}

void probe_view_open(const Input *input, const ProbeViewKind *kind, const Reading *task)
{
    const Scene *scene = input->scene;
    if (!scene->is_this_machine && recorded_status(kind, scene->sample) == NULL) {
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
                        .want = want,
                        .close = close_view};
    view->kind = kind;
    view->described = view->request.target = target_of(scene->is_this_machine ? task : NULL);
    view->subject = describe(scene->sample, view->described);
    if (scene->is_this_machine) {
        ask_afresh(view);
    }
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
    if (!input->scene->is_this_machine || view->request.tables == 0) {
        status_say(input->status, STYLE_PLAIN, "These results are of the past.");
    } else if (probe_state_of(view->status) == PROBE_TARGET_EXITED) {
        status_say(input->status, STYLE_PLAIN, "The task has exited.");
    } else {
        view->is_frozen = false;
        ask_afresh(view);
    }
}
