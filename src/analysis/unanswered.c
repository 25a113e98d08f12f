#include "analysis/unanswered.h"

#include "analysis/checklist.h"
#include "diagnose/processes.h"
#include "model/format.h"
#include "tables/checklist.h"
#include "tables/sensor.h"
#include "tables/task.h"

#include <stdlib.h>

// What is read on request has its first rates after this long.
static constexpr double STARTING_SECONDS = 2.5;

// What one sample hides from a condition.
typedef struct Lack {
    const Field *field; // NULL where it hides nothing, or the whole table
    size_t rows;
    char *first_row;
    bool is_total; // no row that the condition is about could be judged
} Lack;

typedef struct ConditionGaps {
    Lack lack; // the latest that there was
    bool lacks_now;
    double blind_seconds;
} ConditionGaps;

struct Unanswered {
    const Alerting *alerting;
    ConditionGaps *conditions;
    bool *has_seen_id;
    bool has_seen_scope;
    double seconds;
};

Unanswered *unanswered_new(const Alerting *alerting)
{
    Unanswered *unanswered = NEW(Unanswered);
    unanswered->alerting = alerting;
    unanswered->conditions = allocate_zeroed(alerting->conditions.count + 1, sizeof(ConditionGaps));
    unanswered->has_seen_id = allocate_zeroed(alerting->scope.id_count + 1, sizeof(bool));
    unanswered->has_seen_scope = !task_scope_narrows(&alerting->scope);
    return unanswered;
}

void unanswered_free(Unanswered *unanswered)
{
    for (size_t index = 0; index < unanswered->alerting->conditions.count; index++) {
        free(unanswered->conditions[index].lack.first_row);
    }
    free(unanswered->conditions);
    free(unanswered->has_seen_id);
    free(unanswered);
}

// Kernel threads and what has ended lack many figures by nature.
static bool is_expected_to_tell(const Alerting *alerting, const Reading *row)
{
    const bool is_task = field_belongs_to(&task_pid, row->now->type);
    return alerting_tests_row(alerting, row) &&
           !(is_task &&
             (is_kernel_task(row) || has_ended(row) || row_number(row->now, TASK_STATE) == 'Z'));
}

// Whether some row was judged by that field, and not passed over for its name or the like.
static bool is_decided_by(const Alerting *alerting, const Condition *condition,
                          const Readings *rows, const Field *field)
{
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        if (filter_truth(condition->filter, row, field) == TRUTH_UNKNOWN &&
            condition_lacks(condition, row) == NULL && is_expected_to_tell(alerting, row)) {
            return true;
        }
    }
    return false;
}

static Lack lack_in(const Alerting *alerting, const Condition *condition, const Sample *sample)
{
    const TableType *table = condition->filter->table;
    const Readings *rows = sample_table(sample, table);
    // A machine without sensors still has a temperature.
    const bool needs_rows = table == &sensor_table || table->shape == TABLE_OF_ONE;
    if (!rows->is_present || (rows->count == 0 && needs_rows)) {
        return (Lack){.is_total = true};
    }
    Lack lack = {};
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        const Field *field = condition_lacks(condition, row);
        if (field != NULL && is_expected_to_tell(alerting, row) && lack.rows++ == 0) {
            lack.field = field;
            lack.first_row = row_called(row);
        }
    }
    lack.is_total = lack.rows > 0 && !is_decided_by(alerting, condition, rows, lack.field);
    return lack;
}

static void add_to_gaps(ConditionGaps *gaps, Lack lack, double seconds)
{
    gaps->lacks_now = lack.is_total || lack.rows > 0;
    gaps->blind_seconds += lack.is_total ? seconds : 0;
    if (gaps->lacks_now) {
        free(gaps->lack.first_row);
        gaps->lack = lack;
    }
}

void unanswered_add(Unanswered *unanswered, const Sample *sample)
{
    const Alerting *alerting = unanswered->alerting;
    const TaskScope *scope = &alerting->scope;
    unanswered->has_seen_scope = unanswered->has_seen_scope || task_scope_is_seen(scope, sample);
    for (size_t index = 0; index < scope->id_count; index++) {
        unanswered->has_seen_id[index] |= process_with_any_id(sample, scope->ids[index]) != NULL;
    }
    unanswered->seconds += sample_seconds(sample);
    for (size_t index = 0; sample_has_interval(sample) && index < alerting->conditions.count;
         index++) {
        add_to_gaps(&unanswered->conditions[index],
                    lack_in(alerting, &alerting->conditions.items[index], sample),
                    sample_seconds(sample));
    }
}

int32_t unanswered_missing_id(const Unanswered *unanswered)
{
    const TaskScope *scope = &unanswered->alerting->scope;
    for (size_t index = 0; index < scope->id_count; index++) {
        if (!unanswered->has_seen_id[index]) {
            return scope->ids[index];
        }
    }
    return 0;
}

static void append_lack(Buffer *out, const Lack *lack, const TableType *table)
{
    if (lack->field == NULL) {
        buffer_printf(out, "nothing is known of the table %s", table->name);
        return;
    }
    buffer_printf(out, "%s is unknown", lack->field->name);
    if (lack->field->table->shape != TABLE_OF_ONE) {
        buffer_printf(out, " for %s", lack->first_row);
        if (lack->rows > 1) {
            buffer_printf(out, " and %zu more", lack->rows - 1);
        }
    }
}

static void append_condition(Table *spots, const Filter *filter, const ConditionGaps *gaps,
                             double seconds)
{
    Buffer reason = {};
    append_lack(&reason, &gaps->lack, filter->table);
    if (gaps->blind_seconds > 0 && gaps->blind_seconds < seconds) {
        buffer_printf(&reason, " in %s of %s",
                      format_quantity(UNIT_SECONDS, gaps->blind_seconds).text,
                      format_quantity(UNIT_SECONDS, seconds).text);
    }
    char *subject = format_string("the condition '%s'", filter->source);
    Row *spot = blind_spots_add(spots, subject, buffer_string(&reason), NULL);
    row_set(spot, BLIND_SPOT_IS_VITAL, gaps->lacks_now && gaps->lack.is_total);
    free(subject);
    buffer_free(&reason);
}

void unanswered_append(const Unanswered *unanswered, Table *blind_spots)
{
    const Alerting *alerting = unanswered->alerting;
    if (!unanswered->has_seen_scope) {
        Row *spot = blind_spots_add(blind_spots, "the scope", "no process matches it", NULL);
        row_set(spot, BLIND_SPOT_IS_VITAL, true);
    }
    for (size_t index = 0; index < alerting->conditions.count; index++) {
        const ConditionGaps *gaps = &unanswered->conditions[index];
        if (gaps->lacks_now || gaps->blind_seconds > STARTING_SECONDS) {
            append_condition(blind_spots, alerting->conditions.items[index].filter, gaps,
                             unanswered->seconds);
        }
    }
}
