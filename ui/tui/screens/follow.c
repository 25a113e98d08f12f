#include "ui/tui/screens/follow.h"

#include "diagnose/kinds.h"
#include "diagnose/parties.h"
#include "model/format.h"
#include "tables/cgroup_path.h"
#include "tables/finding.h"
#include "tables/task.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/probes/probe_view.h"
#include "ui/tui/widgets/hint.h"
#include "ui/views/rows.h"

#include <stdio.h>

static const struct {
    const ProbeViewKind *view; // NULL for the finding's screen
    const char *hint;
} next_steps[NEXT_STEP_COUNT] = {
    [NEXT_PROFILE] = {&profile_view, "! flame graph"},
    [NEXT_WAITS] = {&waits_view, "! its waits"},
    [NEXT_THIEVES] = {&thieves_view, "! CPU thieves"},
    [NEXT_DISK_LATENCY] = {&disk_latency_view, "! disk latency"},
    [NEXT_WHY] = {&why_view, "! why"},
    [NEXT_LEAKS] = {&leaks_view, "! leaks"},
};

void append_party(Buffer *out, const Reading *party)
{
    buffer_printf(out, "%s (%.0f)", format_field(party, &culprit_name, &(NumberText){}),
                  reading_number(party, &culprit_pid));
}

const Screen *screen_of_finding(const Reading *finding)
{
    const char *name = finding_kinds[kind_with_id(reading_text(finding, &finding_id))].screen;
    const Screen *const *screen = all_screens;
    while (screen[1] != NULL && strcmp((*screen)->name, name) != 0) {
        screen++;
    }
    return *screen;
}

// The first of the finding's culprits or victims that is still there, or NULL.
static const Reading *first_living(const Reading *finding, const Field *parties)
{
    const Reading *process = NULL;
    for (size_t index = 0; process == NULL && index < reading_child_count(finding, parties);
         index++) {
        process = party_process(reading_child(finding, parties, index).now, finding->sample);
    }
    return process;
}

// Or else the one that has been blocked longest. NULL while threads are not read.
static const Reading *busiest_thread(const Reading *process)
{
    const int32_t pid = (int32_t)row_signed(process->now, TASK_PID);
    const Readings *threads = sample_table(process->sample, &thread_table);
    const Reading *best = NULL;
    double most = -1;
    for (size_t index = readings_lower_bound(threads, thread_key(pid, 0, 0));
         index < threads->count && row_signed(threads->items[index].now, TASK_PID) == pid;
         index++) {
        const Reading *thread = &threads->items[index];
        const double weight = known_or_zero(reading_number(thread, &task_cpu_pct)) +
                              known_or_zero(reading_number(thread, &task_blocked_seconds));
        best = weight > most ? thread : best;
        most = fmax(most, weight);
    }
    return best;
}

static void select_process(Pane *pane, const Options *options, const Reading *process)
{
    const bool lists_threads = pane->kind->screen->lists_threads || options->shows_threads;
    const Reading *task = lists_threads ? busiest_thread(process) : process;
    pane->is_on_devices = false;
    if (task != NULL) {
        list_select(&pane->tasks, task);
    } else {
        // The screen will have threads read. Only the main one is known before that.
        const int32_t pid = (int32_t)row_signed(process->now, TASK_PID);
        list_select_key(&pane->tasks, &thread_table, thread_key(pid, pid, process->now->key.minor));
    }
}

// A selected victim must not pass for the culprit: the next key may be k.
static void tell_of_no_culprit(Status *status, const Reading *finding, const Reading *victim)
{
    Buffer words = {};
    const bool had_culprit = reading_child_count(finding, &finding_culprits) > 0;
    const Field *parties = had_culprit ? &finding_culprits : &finding_victims;
    if (had_culprit || (victim == NULL && reading_child_count(finding, parties) > 0)) {
        const Reading gone = reading_child(finding, parties, 0);
        append_party(&words, &gone);
        buffer_append_string(&words, " has exited. ");
    }
    if (victim != NULL) {
        buffer_printf(&words, "%s (%.0f) is a victim, not the cause.",
                      format_field(victim, &task_name, &(NumberText){}),
                      reading_number(victim, &task_pid));
    }
    status_say(status, STYLE_PLAIN, "%s", buffer_string(&words));
    buffer_free(&words);
}

void follow_finding(const Input *input, const Reading *finding)
{
    views_show_screen(input->views, screen_of_finding(finding));
    Pane *pane = shown_pane(input);
    scope_leave(pane);
    const char *path = reading_text(finding, &finding_cgroup);
    const Reading *cgroup = path != NULL ? cgroup_find(finding->sample, span_of(path)) : NULL;
    if (cgroup != NULL && pane->kind->screen == &cgroups_screen) {
        list_select(&pane->devices, cgroup);
    }
    const Reading *process = first_living(finding, &finding_culprits);
    if (process == NULL) {
        process = first_living(finding, &finding_victims);
        tell_of_no_culprit(input->status, finding, process);
    }
    if (process != NULL) {
        select_process(pane, input->scene->options, process);
    } else {
        list_unselect(&pane->tasks);
    }
}

const char *follow_hint(const Reading *finding)
{
    if (first_living(finding, &finding_culprits) != NULL) {
        return "Enter goes to the culprit";
    }
    return first_living(finding, &finding_victims) != NULL ? "Enter goes to a victim"
                                                           : "Enter goes to its screen";
}

static NextStep next_step_of(const Reading *finding)
{
    return (NextStep)row_number(finding->now, FINDING_ACTION);
}

// The culprit or victim that the step is taken on. False for a step on the whole machine.
static bool find_party_of_step(const Reading *finding, Reading *party)
{
    static const Field *const lists[] = {&finding_culprits, &finding_victims};
    for (size_t list = 0; list < LENGTH_OF(lists); list++) {
        for (size_t index = 0; index < reading_child_count(finding, lists[list]); index++) {
            *party = reading_child(finding, lists[list], index);
            if (reading_number(party, &culprit_pid) ==
                reading_number(finding, &finding_action_pid)) {
                return true;
            }
        }
    }
    return false;
}

static void open_probe(const Input *input, const ProbeViewKind *view, const Reading *finding)
{
    Reading party;
    if (!find_party_of_step(finding, &party)) {
        probe_view_open(input, view, NULL);
        return;
    }
    const Reading *process = party_process(party.now, finding->sample);
    if (process != NULL) {
        probe_view_open(input, view, process);
        return;
    }
    Buffer name = {};
    append_party(&name, &party);
    status_say(input->status, STYLE_PLAIN, "%s: %s has exited.", view->title, buffer_string(&name));
    buffer_free(&name);
}

static bool has_lost_its_process(const Reading *finding)
{
    Reading party;
    return find_party_of_step(finding, &party) && party_process(party.now, finding->sample) == NULL;
}

void take_next_step(const Input *input, const Reading *finding)
{
    const ProbeViewKind *view = next_steps[next_step_of(finding)].view;
    if (view == NULL && screen_of_finding(finding) == &checklist_screen &&
        views_shown_screen(input->views) == &checklist_screen) {
        status_say(input->status, STYLE_PLAIN, "usetop has no more on this finding than is here.");
    } else if (view == NULL) {
        follow_finding(input, finding);
    } else {
        open_probe(input, view, finding);
    }
}

bool can_probe_next(const Reading *finding, const Scene *scene)
{
    return next_step_of(finding) != NEXT_SCREEN && scene->is_this_machine &&
           !has_lost_its_process(finding);
}

NextStepHint next_step_hint(const Reading *finding, const Scene *scene)
{
    const NextStep step = next_step_of(finding);
    NextStepHint hint = {};
    if (step == NEXT_SCREEN) {
        snprintf(hint.text, sizeof hint.text, "! %s screen", screen_of_finding(finding)->title);
    } else if (can_probe_next(finding, scene)) {
        snprintf(hint.text, sizeof hint.text, "%s", next_steps[step].hint);
    }
    return hint;
}

void put_next_step_hint(Area *line, const Reading *finding, const Scene *scene)
{
    put_hint_right(line, next_step_hint(finding, scene).text);
}
