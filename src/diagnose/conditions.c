#include "diagnose/conditions.h"

#include "diagnose/processes.h"
#include "model/format.h"
#include "tables/cgroup.h"
#include "tables/filesystem.h"
#include "tables/inspection.h"
#include "tables/socket.h"
#include "tables/task.h"

#include <stdlib.h>

// These have no value while all is well or no limit is set. The witness shows that they were read.
static const struct {
    const Field *field;
    const Field *witness;
} optional_fields[] = {
    {&task_blocked_seconds, &task_state},
    {&task_wait_channel, &task_state},
    {&task_exit_status, &task_state},
    {&filesystem_until_full_seconds, &filesystem_fill_bytes_per_s},
    {&filesystem_stale_seconds, &filesystem_size_bytes},
    {&filesystem_failure, &filesystem_size_bytes},
    {&socket_rtt_seconds, &socket_state},
    {&socket_accept_queue, &socket_state},
    {&cgroup_cpu_limit_pct, &cgroup_cpu_pct},
    {&cgroup_throttled_pct, &cgroup_cpu_pct},
    {&cgroup_throttled_time_pct, &cgroup_cpu_pct},
    {&cgroup_memory_limit_pct, &cgroup_memory_bytes},
    {&cgroup_pids_limit_pct, &cgroup_pids},
};

static void add_tests(Condition *condition, const Filter *filter)
{
    for (size_t index = 0; index < filter->parts.count; index++) {
        add_tests(condition, filter->parts.items[index]);
    }
    for (size_t index = 0; index < condition->tests.count; index++) {
        if (condition->tests.items[index]->field == filter->field) {
            return;
        }
    }
    if (filter->field != NULL) {
        ARRAY_PUSH(&condition->tests, filter);
    }
}

void conditions_add(Conditions *conditions, Severity severity, Filter *filter)
{
    Condition condition = {severity, filter};
    add_tests(&condition, filter);
    ARRAY_PUSH(conditions, condition);
}

void conditions_free(Conditions *conditions)
{
    for (size_t index = 0; index < conditions->count; index++) {
        filter_free(conditions->items[index].filter);
        free(conditions->items[index].tests.items);
    }
    free(conditions->items);
}

static bool is_measured(const Reading *row, ColumnId column)
{
    const TableType *table = row->now->type;
    return column < table->column_count &&
           !isnan(column_is_counter(&table->columns[column]) ? reading_delta(row, column)
                                                             : reading_current(row, column));
}

static bool has_nothing_to_measure(const Reading *row, const Field *field)
{
    for (size_t index = 0; index < LENGTH_OF(optional_fields); index++) {
        if (optional_fields[index].field == field) {
            return reading_knows(row, optional_fields[index].witness);
        }
    }
    // Of a ratio whose two sides are known, the divisor is 0.
    return row != NULL && field->derivation == DERIVE_RATIO &&
           is_measured(row, field->of.columns[0]) && is_measured(row, field->per.columns[0]);
}

const Field *condition_lacks(const Condition *condition, const Reading *row)
{
    if (filter_truth(condition->filter, row, NULL) != TRUTH_UNKNOWN) {
        return NULL;
    }
    for (size_t index = 0; index < condition->tests.count; index++) {
        const Field *field = condition->tests.items[index]->field;
        const Reading *source = filter_reading_for(row, field);
        if (!reading_knows(source, field) && !has_nothing_to_measure(source, field)) {
            return field;
        }
    }
    return NULL;
}

// The first of the fields by which tables name what a row is about.
static const char *object_of(const Reading *row)
{
    static const char *const names[] = {"path", "mount",  "file", "local",
                                        "peer", "target", "label"};
    for (size_t index = 0; index < LENGTH_OF(names); index++) {
        const Field *field = field_named(row->now->type, span_of(names[index]));
        if (field != NULL && reading_knows(row, field)) {
            return reading_text(row, field);
        }
    }
    return NULL;
}

char *row_called(const Reading *row)
{
    const TableType *table = row->now->type;
    const Field *name_field = field_named(table, span_of("name"));
    const char *name = name_field != NULL ? reading_text(row, name_field) : NULL;
    const char *object = object_of(row);
    if (table == &rlimit_table) {
        object = name;
        name = reading_text(process_of_row(row), &task_name);
    }
    const Field *id = table == &thread_table ? &task_tid : field_named(table, span_of("pid"));
    if (id != NULL && reading_knows(row, id)) {
        return format_string("%s (%.0f)%s%s", name != NULL ? name : "process",
                             reading_number(row, id), object != NULL ? " on " : "",
                             object != NULL ? object : "");
    }
    if (object != NULL || name != NULL) {
        return copy_string(object != NULL ? object : name);
    }
    const Field *first = table->fields[0];
    if (table->shape == TABLE_OF_ROWS && first->unit == UNIT_ID) {
        return format_string("%s %s", first->title, format_field(row, first, &(NumberText){}));
    }
    return copy_string(table->name);
}
