#include "ui/tui/actions/groups.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/probes/probe_view.h"
#include "ui/tui/screens/checklist.h"
#include "ui/tui/screens/follow.h"

// With no task selected, it is about the whole machine.
static void open_on_selection(const Input *input, const ProbeViewKind *kind)
{
    const Reading *task = selected_task(input);
    const Pane *pane = shown_pane(input);
    const bool had_task = !pane->is_on_devices && pane->tasks.scroll.is_marked;
    if (task == NULL && had_task && input->scene->is_this_machine) {
        status_say(input->status, STYLE_PLAIN, "The selected task has exited.");
    } else {
        probe_view_open(input, kind, task);
    }
}

static void show_profile(void *, const Input *input)
{
    open_on_selection(input, &profile_view);
}

static void show_latency(void *, const Input *input)
{
    const bool is_on_disks = views_shown_screen(input->views) == &disk_screen;
    open_on_selection(input, is_on_disks ? &disk_latency_view : &run_queue_view);
}

static void show_waits(void *, const Input *input)
{
    open_on_selection(input, &waits_view);
}

static void open_on_task(const Input *input, const ProbeViewKind *kind)
{
    if (selected_task(input) == NULL && input->scene->is_this_machine) {
        status_say(input->status, STYLE_PLAIN, "Select a task first.");
    } else {
        open_on_selection(input, kind);
    }
}

static void show_why(void *, const Input *input)
{
    open_on_task(input, &why_view);
}

static void show_leaks(void *, const Input *input)
{
    open_on_task(input, &leaks_view);
}

static void show_thieves(void *, const Input *input)
{
    open_on_selection(input, &thieves_view);
}

static void show_timers(void *, const Input *input)
{
    open_on_selection(input, &timers_view);
}

static void show_next_step(void *, const Input *input)
{
    const Reading *finding = chosen_finding(input);
    if (finding != NULL) {
        take_next_step(input, finding);
    }
}

static const Action actions[] = {
    {"next-step", "!", "The finding's next step", show_next_step},
    {"why", "y", "Why the task is slow", show_why},
    {"profile", "F", "Flame graph of the task", show_profile},
    {"latency", "L", "Run-queue or disk latency", show_latency},
    {"waits", "B", "Where the task blocks", show_waits},
    {"leaks", "m", "What the task leaks", show_leaks},
    {"thieves", "X", "Who takes the task's CPU", show_thieves},
    {"timers", "D", "Timers and their periods", show_timers},
};

const ActionGroup probe_actions = ACTION_GROUP("Probes", actions);
