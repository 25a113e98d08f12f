#include "ui/tui/control/targets.h"

#include "model/format.h"
#include "tables/task.h"

#include <stdio.h>
#include <stdlib.h>

// A map holds no constant pointers, so a tag is the address of one of these.
static char tag_of_process;
static char tag_of_thread;

void control_free(Control *control)
{
    key_map_free(&control->tags, NULL);
    free(control->targets.items);
}

void tags_toggle(Control *control, const Reading *task)
{
    if (key_map_remove(&control->tags, task->now->key) == NULL) {
        key_map_put(&control->tags, task->now->key,
                    task->now->type == &thread_table ? &tag_of_thread : &tag_of_process);
    }
}

// NULL for a free slot, and for a task that has exited.
static const Reading *tagged_task(const KeyMapSlot *tag, const Sample *sample)
{
    const TableType *table = tag->value == &tag_of_thread ? &thread_table : &process_table;
    const Reading *task = tag->value != NULL ? sample_find(sample, table, tag->key) : NULL;
    return reading_number(task, &task_exited) > 0 ? NULL : task;
}

void tags_drop_the_exited(Control *control, const Sample *sample)
{
    KeyMap living = {};
    for (size_t index = 0; index < control->tags.capacity; index++) {
        const KeyMapSlot *tag = &control->tags.slots[index];
        if (tagged_task(tag, sample) != NULL) {
            key_map_put(&living, tag->key, tag->value);
        }
    }
    key_map_free(&control->tags, NULL);
    control->tags = living;
}

bool control_is_allowed(const Input *input)
{
    if (input->scene->options->is_read_only) {
        status_say(input->status, STYLE_WARNING, "Nothing can be changed with --read-only.");
    } else if (!input->scene->is_this_machine) {
        status_say(input->status, STYLE_WARNING,
                   "Tasks can be changed only on the running machine, as it is now.");
    }
    return !input->scene->options->is_read_only && input->scene->is_this_machine;
}

static void add_target(Control *control, const Reading *task, bool whole_processes)
{
    const Reading *process = task->now->type == &thread_table ? reading_owner(task) : task;
    if (process == NULL) {
        return;
    }
    task = whole_processes ? process : task;
    Target target = {{(int32_t)row_signed(process->now, TASK_PID), process->now->key.minor}};
    target.has_exited = reading_number(task, &task_exited) > 0;
    if (task != process) {
        target.identity.tid = (int32_t)row_signed(task->now, TASK_TID);
        target.identity.thread_start_ticks = task->now->key.minor;
    }
    snprintf(target.title, sizeof target.title, "%.80s (%s%d)",
             format_field(task, &task_name, &(NumberText){}), task != process ? "thread " : "",
             task != process ? target.identity.tid : target.identity.pid);
    ARRAY_PUSH(&control->targets, target);
}

static int by_ids(const void *left, const void *right)
{
    const TaskIdentity *one = &((const Target *)left)->identity;
    const TaskIdentity *other = &((const Target *)right)->identity;
    return one->pid != other->pid ? COMPARE(one->pid, other->pid) : COMPARE(one->tid, other->tid);
}

// A whole process covers its threads, and several threads may stand for one process.
static void settle_targets(Control *control)
{
    ARRAY_SORT(&control->targets, by_ids);
    Target *targets = control->targets.items;
    size_t kept = 0;
    for (size_t index = 0; index < control->targets.count; index++) {
        const TaskIdentity *last = kept > 0 ? &targets[kept - 1].identity : NULL;
        if (last == NULL || last->tid != 0 || last->pid != targets[index].identity.pid) {
            targets[kept++] = targets[index];
        }
    }
    control->targets.count = kept;
    if (kept == 1) {
        memcpy(control->title, targets[0].title, sizeof control->title);
    } else {
        snprintf(control->title, sizeof control->title, "%zu tagged tasks", kept);
    }
}

void targets_choose_one(Control *control, const Reading *task, bool whole_processes)
{
    control->targets.count = 0;
    add_target(control, task, whole_processes);
    settle_targets(control);
}

// In a view of one task, that task is meant and not the tagged ones behind it.
bool targets_choose(Control *control, const Input *input, bool whole_processes)
{
    control->targets.count = 0;
    for (size_t index = 0; views_overlay_count(input->views) == 0 && index < control->tags.capacity;
         index++) {
        const Reading *task = tagged_task(&control->tags.slots[index], input->scene->sample);
        if (task != NULL) {
            add_target(control, task, whole_processes);
        }
    }
    const Reading *selected = selected_task(input);
    if (control->targets.count == 0 && selected != NULL) {
        add_target(control, selected, whole_processes);
    }
    settle_targets(control);
    return control->targets.count > 0;
}

// The start time of a task that no sample saw alive is an estimate, and could be its successor's.
static bool change_target(const Target *target, const Change *change, Error *error)
{
    return target->has_exited ? fail(error, "it has exited")
                              : task_change(&target->identity, change, error);
}

void targets_change(Control *control, const Input *input, const Change *change, const char *summary)
{
    if (!control_is_allowed(input)) {
        return;
    }
    control->has_reniced |= change->kind == CHANGE_NICE || change->kind == CHANGE_NICE_BY;
    const Target *failed = NULL;
    size_t failures = 0;
    Error error;
    for (size_t index = 0; index < control->targets.count; index++) {
        if (!change_target(&control->targets.items[index], change, &error)) {
            failed = &control->targets.items[index];
            failures++;
        }
    }
    if (failed == NULL) {
        status_say(input->status, STYLE_PLAIN, "%s %s.", summary, control->title);
    } else if (control->targets.count == 1) {
        status_say(input->status, STYLE_WARNING, "Failed for %s: %s.", failed->title,
                   error.message);
    } else {
        status_say(input->status, STYLE_WARNING, "Failed for %zu of %zu, such as %s: %s.", failures,
                   control->targets.count, failed->title, error.message);
    }
}
