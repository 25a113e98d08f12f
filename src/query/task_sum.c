#include "query/task_sum.h"

#include "model/sample.h"
#include "tables/catalog.h"
#include "tables/task.h"

static void add_own_columns(TaskSum *sum, const Reading *task)
{
    if (sum->sum.now == NULL) {
        sum_begin(&sum->sum, &process_table, (Key){});
    }
    sum_add_member(&sum->sum, task);
}

void task_sum_add_bare_thread(TaskSum *sum, const Reading *thread)
{
    add_own_columns(sum, thread);
    row_add(sum->sum.now, TASK_THREADS, row_number(thread->now, TASK_EXITED) == 0);
}

void task_sum_add_total(TaskSum *sum, const Reading *total, const Footprint *footprint)
{
    add_own_columns(sum, total);
    footprint_add(&sum->footprint, footprint);
}

static void add_footprint(TaskSum *sum, const Reading *process)
{
    const Footprint footprint = footprint_of(process);
    footprint_add(&sum->footprint, &footprint);
}

void task_sum_add(TaskSum *sum, const Reading *task)
{
    if (task->now->type != &thread_table) {
        add_own_columns(sum, task);
        add_footprint(sum, task);
        return;
    }
    task_sum_add_bare_thread(sum, task);
    const Reading *process = reading_owner(task);
    if (process != NULL && process != sum->last_process) {
        // Its other threads may not be members.
        const uint64_t threads = row_number(sum->sum.now, TASK_THREADS);
        sum_add_columns(&sum->sum, process, thread_table.column_count, sum->last_process == NULL);
        row_set(sum->sum.now, TASK_THREADS, threads);
        add_footprint(sum, process);
        sum->last_process = process;
    }
}

static void copy_labels(Row *row, const Reading *face)
{
    const Reading *owner = reading_owner(face);
    for (ColumnId column = 0; column < row->type->column_count; column++) {
        const ColumnKind kind = row->type->columns[column].kind;
        const Reading *holder = column < face->now->type->column_count ? face : owner;
        if ((kind == LABEL || kind == TEXT) && holder != NULL) {
            row_copy_cell(row, holder->now, column);
        }
    }
}

Reading task_sum_finish(TaskSum *sum, const Sample *sample, Key key, const Reading *face)
{
    Row *row = sum->sum.now;
    row->key = key;
    if (face != NULL) {
        copy_labels(row, face);
    }
    if (sum->sum.members > 1) {
        row_forget(row, TASK_OPEN_FILES_LIMIT); // It limits each process, and not their sum.
    }
    footprint_apply(&sum->footprint, sample, row, sum->sum.rise);
    sum->last_process = NULL;
    return sum_finish(&sum->sum, sample);
}

bool field_adds_up(const Field *field)
{
    if (!field_is_number(field) || field->unit == UNIT_ID || field == &task_lifetime_cpu_pct ||
        field == &task_open_files_pct) {
        return false;
    }
    return field->of.count == 0 || task_table.columns[field->of.columns[0]].kind != LABEL;
}
