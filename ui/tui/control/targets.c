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

void draw_tags(const Control *control, const List *list)
{
    if (control->tags.count == 0 || !field_belongs_to(&task_pid, list->query.table)) {
        return;
    }
    Area rows = list->area;
    take_line(&rows);
    for (int index = list->scroll.top; index < list->scroll.count && rows.height > 0; index++) {
        const Area line = take_line(&rows);
        if (key_map_get(&control->tags, list->selection.rows.items[index]->now->key) != NULL) {
            Area margin = {line.canvas, line.x - 1, line.y, line.x > 0, 1};
            put_symbol(&margin, STYLE_ACCENT, L'*');
            if (!list->scroll.is_marked || index != list->scroll.cursor) {
                area_restyle(line, STYLE_ACCENT);
            }
        }
    }
}

bool control_is_allowed(Dashboard *dashboard)
{
    if (dashboard->options.is_read_only) {
        dashboard_say(dashboard, STYLE_WARNING, "Nothing can be changed with --read-only.");
    } else if (!dashboard->feed->is_this_machine) {
        dashboard_say(dashboard, STYLE_WARNING,
                      "Tasks can be changed only on the running machine, as it is now.");
    }
    return !dashboard->options.is_read_only && dashboard->feed->is_this_machine;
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

void targets_choose_one(Dashboard *dashboard, const Reading *task, bool whole_processes)
{
    dashboard->control.targets.count = 0;
    add_target(&dashboard->control, task, whole_processes);
    settle_targets(&dashboard->control);
}

// In a view of one task, that task is meant and not the tagged ones behind it.
bool targets_choose(Dashboard *dashboard, bool whole_processes)
{
    Control *control = &dashboard->control;
    control->targets.count = 0;
    for (size_t index = 0; dashboard->overlay_count == 0 && index < control->tags.capacity;
         index++) {
        const Reading *task = tagged_task(&control->tags.slots[index], dashboard->feed->sample);
        if (task != NULL) {
            add_target(control, task, whole_processes);
        }
    }
    const Reading *selected = dashboard_selected_task(dashboard);
    if (control->targets.count == 0 && selected != NULL) {
        add_target(control, selected, whole_processes);
    }
    settle_targets(control);
    return control->targets.count > 0;
}

const char *targets_title(const Dashboard *dashboard)
{
    return dashboard->control.title;
}

// The start time of a task that no sample saw alive is an estimate, and could be its successor's.
static bool change_target(const Target *target, const Change *change, Error *error)
{
    return target->has_exited ? fail(error, "it has exited")
                              : task_change(&target->identity, change, error);
}

void targets_change(Dashboard *dashboard, const Change *change, const char *deed)
{
    if (!control_is_allowed(dashboard)) {
        return;
    }
    Control *control = &dashboard->control;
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
        dashboard_say(dashboard, STYLE_PLAIN, "%s %s.", deed, control->title);
    } else if (control->targets.count == 1) {
        dashboard_say(dashboard, STYLE_WARNING, "Failed for %s: %s.", failed->title, error.message);
    } else {
        dashboard_say(dashboard, STYLE_WARNING, "Failed for %zu of %zu, such as %s: %s.", failures,
                      control->targets.count, failed->title, error.message);
    }
}
