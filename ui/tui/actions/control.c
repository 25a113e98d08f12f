// Tagging tasks, and changing them.
#include "collectors/reading/cpu_list.h"
#include "tables/task.h"
#include "ui/options/values.h"
#include "ui/tui/actions/groups.h"
#include "ui/tui/control/signal_menu.h"
#include "ui/tui/control/targets.h"
#include "ui/tui/overlays/prompt.h"
#include "ui/tui/pane/pane.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool accept_nice(void *state, const Input *input, const char *text, Error *error)
{
    Control *control = state;
    Span rest = span_trim(span_of(text));
    span_take_prefix(&rest, "+");
    int64_t nice = 0;
    if (!span_take_signed(&rest, &nice) || rest.length > 0 || nice < LOWEST_NICE ||
        nice > HIGHEST_NICE) {
        return fail(error, "give a number from %d to %d", LOWEST_NICE, HIGHEST_NICE);
    }
    char summary[32];
    snprintf(summary, sizeof summary, "Set nice %d for", (int)nice);
    targets_change(control, input, &(Change){CHANGE_NICE, (int)nice}, summary);
    return true;
}

static bool take_word_in_any_case(Span *rest, const char *word)
{
    const size_t length = strlen(word);
    const bool is_there = rest->length >= length && strncasecmp(rest->bytes, word, length) == 0;
    *rest = is_there ? (Span){rest->bytes + length, rest->length - length} : *rest;
    return is_there;
}

static bool accept_io_priority(void *state, const Input *input, const char *text, Error *error)
{
    Control *control = state;
    Span rest = span_trim(span_of(text));
    Change change = {CHANGE_IO_PRIORITY};
    bool is_valid = true;
    if (take_word_in_any_case(&rest, "idle")) {
        change.io_class = IO_CLASS_IDLE;
    } else if (!take_word_in_any_case(&rest, "none")) {
        change.io_class =
            take_word_in_any_case(&rest, "rt") ? IO_CLASS_REALTIME : IO_CLASS_BEST_EFFORT;
        uint64_t level = 0;
        is_valid = span_take_unsigned(&rest, &level) && level <= HIGHEST_IO_LEVEL;
        change.value = (int)level;
    }
    if (!is_valid || rest.length > 0) {
        return fail(error, "give 0 to 7, rt0 to rt7, idle or none");
    }
    targets_change(control, input, &change, "Set the I/O priority of");
    return true;
}

static bool accept_cpus(void *state, const Input *input, const char *text, Error *error)
{
    Control *control = state;
    Span rest = span_trim(span_of(text));
    Change change = {CHANGE_AFFINITY};
    if (take_word_in_any_case(&rest, "all") && rest.length == 0) {
        memset(change.cpus, UINT8_MAX, sizeof change.cpus);
    } else {
        rest = span_trim(span_of(text));
        do {
            uint64_t first = 0;
            uint64_t last = 0;
            if (!cpu_list_take_range(&rest, &first, &last) || last >= MAX_AFFINITY_CPUS) {
                return fail(error, "give a list such as 0-3,8, or all");
            }
            for (size_t cpu = (size_t)first; cpu <= last; cpu++) {
                CPU_SET_S(cpu, sizeof change.cpus, change.cpus);
            }
        } while (rest.length > 0);
    }
    targets_change(control, input, &change, "Set the CPUs of");
    return true;
}

static const struct {
    const char *what;
    const char *answers;
    bool (*accept)(void *state, const Input *input, const char *text, Error *error);
} questions[] = {
    [CHANGE_NICE] = {"Nice value", "-20 (most CPU) to 19", accept_nice},
    [CHANGE_IO_PRIORITY] = {"I/O priority", "0 (first) to 7, rt0-7, idle or none",
                            accept_io_priority},
    [CHANGE_AFFINITY] = {"CPUs", "such as 0-3,8, or all", accept_cpus},
};

static const char *possible_answers(const void *state, const List *, const char *)
{
    const Control *control = state;
    return questions[control->asked].answers;
}

static void ask(Control *control, const Input *input, ChangeKind kind)
{
    if (kind == CHANGE_SIGNAL) {
        signal_menu_open(control, input);
        return;
    }
    char *label = format_string("%s for %s:", questions[kind].what, control->title);
    prompt_open(control, input,
                &(Question){label, .accept = questions[kind].accept, .remark = possible_answers});
    free(label);
}

static const Reading *task_with_id(const Sample *sample, uint64_t id)
{
    const Reading *process = sample_find_major(sample, &process_table, id);
    const Readings *threads = sample_table(sample, &thread_table);
    for (size_t index = 0; process == NULL && index < threads->count; index++) {
        if (row_number(threads->items[index].now, TASK_TID) == id) {
            return &threads->items[index];
        }
    }
    return process;
}

// An empty answer keeps the target that the question named.
static bool accept_id(void *state, const Input *input, const char *text, Error *error)
{
    Control *control = state;
    const ChangeKind kind = control->asked;
    if (span_trim(span_of(text)).length > 0 || control->targets.count == 0) {
        uint64_t id = 0;
        const Reading *task = parse_integer(span_of(text), 1, INT32_MAX, &id, error)
                                  ? task_with_id(input->scene->sample, id)
                                  : NULL;
        if (task == NULL) {
            return fail(error, "no task has that id");
        }
        targets_choose_one(control, task, kind == CHANGE_SIGNAL);
    }
    ask(control, input, kind);
    return true;
}

// As in top, the first row is offered.
static void ask_for_id(Control *control, const Input *input, ChangeKind kind)
{
    const List *tasks = &shown_pane(input)->tasks;
    const bool has_first = input->list == tasks && tasks->query.group_by == NULL &&
                           tasks->scroll.top < tasks->scroll.count;
    if (has_first) {
        const Key key = tasks->selection.rows.items[tasks->scroll.top]->now->key;
        const Reading *first = sample_find(input->scene->sample, tasks->query.table, key);
        if (first != NULL) {
            targets_choose_one(control, first, kind == CHANGE_SIGNAL);
        }
    }
    char *label = control->targets.count > 0
                      ? format_string("Which pid? Enter for %s:", control->title)
                      : copy_string("Which pid?");
    prompt_open(control, input, &(Question){label, .accept = accept_id});
    free(label);
}

static void change(void *state, const Input *input)
{
    Control *control = state;
    const ChangeKind kind = (ChangeKind)input->argument;
    if (!control_is_allowed(input)) {
        return;
    }
    control->asked = kind;
    if (targets_choose(control, input, kind == CHANGE_SIGNAL)) {
        ask(control, input, kind);
    } else {
        ask_for_id(control, input, kind);
    }
}

static void step_nice(void *state, const Input *input)
{
    Control *control = state;
    if (!control_is_allowed(input)) {
        return;
    }
    if (targets_choose(control, input, false)) {
        targets_change(control, input, &(Change){CHANGE_NICE_BY, input->argument},
                       input->argument > 0 ? "Raised the nice value of"
                                           : "Lowered the nice value of");
    } else {
        status_say(input->status, STYLE_FAINT, "Select a task first, or tag some with Space.");
    }
}

static void tag(void *state, const Input *input)
{
    Control *control = state;
    if (views_overlay_count(input->views) == 0 && input->list == &shown_pane(input)->tasks) {
        list_ensure_selection(input->list);
    }
    const Reading *task = selected_task(input);
    if (task == NULL || views_overlay_count(input->views) > 0) {
        status_say(input->status, STYLE_FAINT, "Space tags the selected task of a screen's list.");
        return;
    }
    tags_toggle(control, task);
    scroll_by(&shown_pane(input)->tasks.scroll, 1);
    status_say(input->status, STYLE_PLAIN, "k, r, a and O act on the tagged tasks. U untags all.");
}

static void untag_all(void *state, const Input *input)
{
    Control *control = state;
    key_map_free(&control->tags, NULL);
    status_say(input->status, STYLE_PLAIN, "Nothing is tagged.");
}

static const Action actions[] = {
    {"tag", "Space", "Tag or untag the task", tag},
    {"untag-all", "U", "Untag all", untag_all},
    {"signal", "k F9", "Send a signal", change, CHANGE_SIGNAL},
    {"renice", "r", "Set the nice value", change, CHANGE_NICE},
    {"nice-down", "F7", "Nice -1: more CPU", step_nice, -1},
    {"nice-up", "F8", "Nice +1: less CPU", step_nice, 1},
    {"io-priority", "O", "Set the I/O priority", change, CHANGE_IO_PRIORITY},
    {"affinity", "a", "Set the CPUs to run on", change, CHANGE_AFFINITY},
};

const ActionGroup control_actions = ACTION_GROUP("Changing tasks", actions);
