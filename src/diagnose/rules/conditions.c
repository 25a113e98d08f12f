// The user's own conditions. Rates are taken over the recent period, as the other rules take them.
#include "diagnose/rules/rules.h"
#include "tables/task.h"
#include "time/period.h"

#include <stdlib.h>

// It says how much, where other tests pick the rows.
static bool is_measure(const Field *field)
{
    return field_is_number(field) && field->unit != UNIT_ID && field->unit != UNIT_BOOLEAN;
}

static bool tests_field(const Condition *condition, const Field *field)
{
    for (size_t index = 0; index < condition->tests.count; index++) {
        if (condition->tests.items[index]->field == field) {
            return true;
        }
    }
    return false;
}

static bool measures_all_of(const Condition *condition, const Condition *other)
{
    for (size_t index = 0; index < other->tests.count; index++) {
        const Field *field = other->tests.items[index]->field;
        if (is_measure(field) && !tests_field(condition, field)) {
            return false;
        }
    }
    return condition->filter->table == other->filter->table;
}

// A row that is past the critical level is not reported for the warning level too.
static bool is_outdone(const Conditions *all, const Condition *condition, const Reading *row)
{
    for (const Condition *other = all->items; other < all->items + all->count; other++) {
        if (other->severity > condition->severity && measures_all_of(other, condition) &&
            filter_keeps(other->filter, row)) {
            return true;
        }
    }
    return false;
}

static bool is_about_waiting(const Condition *condition)
{
    static const Field *const waits[] = {
        &task_run_wait_pct,
        &task_block_delay_pct,
        &task_swapin_delay_pct,
        &task_reclaim_delay_pct,
        &task_blocked_seconds,
        &task_wait_channel,
        &task_state,
    };
    for (size_t index = 0; index < LENGTH_OF(waits); index++) {
        if (tests_field(condition, waits[index])) {
            return true;
        }
    }
    return false;
}

static void name_process(Finding *finding, const Condition *condition, const Reading *process)
{
    if (is_about_waiting(condition)) {
        name_victim(finding, process);
    } else {
        blame_process(finding, process);
    }
}

// By what factor a value is past the test's number, on either side.
static double excess_of(const Filter *test, double value)
{
    const double factor = (fabs(value) + 1) / (fabs(test->number) + 1);
    return fmax(factor, 1 / factor);
}

// "/srv has used_pct 91%, which meets the condition 'filesystem.used_pct > 80'."
static void describe(Finding *finding, const Condition *condition, const Reading *row)
{
    const bool is_of_machine = row->now->type->shape == TABLE_OF_ONE;
    buffer_append_string(&finding->summary,
                         is_of_machine ? "The machine" : buffer_string(&finding->subject));
    size_t count = 0;
    for (size_t index = 0; index < condition->tests.count; index++) {
        const Filter *test = condition->tests.items[index];
        const Field *field = test->field;
        const Reading *source = filter_reading_for(row, field);
        if (!reading_knows(source, field)) {
            continue;
        }
        if (!is_measure(field)) {
            finding_cite_text(finding, field->name, format_field(source, field, &(NumberText){}));
            continue;
        }
        finding_cite(finding, field->name, source, field);
        buffer_printf(&finding->summary, " %s %s %s", count++ == 0 ? "has" : "and", field->name,
                      FIGURE(source, *field));
        if (source == row) {
            finding->magnitude =
                fmax(finding->magnitude, excess_of(test, reading_number(row, field)));
        }
    }
    buffer_printf(&finding->summary, "%s meets the condition '%s'.", count > 0 ? ", which" : "",
                  condition->filter->source);
}

static void report(const Inquiry *inquiry, const Condition *condition, const Reading *row)
{
    char *subject = row_called(row);
    Finding finding = finding_begin(KIND_CHECK_CONDITION, condition->severity, subject);
    free(subject);
    finding.variant = span_hash(span_of(condition->filter->source));
    describe(&finding, condition, row);
    name_process(&finding, condition, process_of_row(row));
    finding_report(inquiry, &finding);
}

// The recent period has no sums of the bulky tables.
static const Readings *rows_to_test(const Inquiry *inquiry, const TableType *table)
{
    const bool is_bulky = (bulky_tables() & table_bit(table)) != 0;
    return sample_table(is_bulky ? inquiry->latest : recent_period(inquiry), table);
}

void judge_conditions(const Inquiry *inquiry)
{
    const Conditions *all = &inquiry->alerting->conditions;
    for (size_t place = 0; place < all->count; place++) {
        const Condition *condition = &all->items[place];
        const Readings *rows = rows_to_test(inquiry, condition->filter->table);
        for (size_t index = 0; index < rows->count; index++) {
            const Reading *row = &rows->items[index];
            if (filter_keeps(condition->filter, row) &&
                alerting_tests_row(inquiry->alerting, row) && !is_outdone(all, condition, row)) {
                report(inquiry, condition, row);
            }
        }
    }
}
