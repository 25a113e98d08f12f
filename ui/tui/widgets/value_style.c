#include "ui/tui/widgets/value_style.h"

#include "model/evaluate.h"
#include "tables/catalog.h"
#include "tables/task.h"

// Shorter waits are part of normal life.
static const double long_wait_percent = 25;
// Being busy is no fault in itself, so the critical colour is left to the findings.
static const double high_load_percent = 85;

bool is_high_load(double percent)
{
    return percent >= high_load_percent;
}

bool is_long_wait(const Field *field, double value)
{
    return field->role == USE_SATURATION && field->unit == UNIT_PERCENT &&
           value >= long_wait_percent;
}

static Style style_of_state(char state)
{
    switch (state) {
    case 'R':
        return STYLE_GOOD;
    case 'D':
        return STYLE_WARNING;
    case 'S':
    case 'I':
        return STYLE_FAINT;
    default:
        return STYLE_PLAIN;
    }
}

Style style_of_value(const Reading *row, const Field *field, const char *text)
{
    if (field->table == task_pid.table && row_number(row->now, TASK_EXITED) != 0) {
        return STYLE_FAINT;
    }
    if (field == &task_state) {
        return style_of_state(text[0]);
    }
    const bool is_amount = field_is_number(field) && field->unit != UNIT_ID;
    if (strcmp(text, "-") == 0 || (is_amount && text[strspn(text, "0.:")] == '\0')) {
        return STYLE_FAINT;
    }
    if (is_amount && field->role == USE_ERRORS) {
        return STYLE_WARNING;
    }
    const bool is_wait = is_amount && field->role == USE_SATURATION;
    return is_wait && is_long_wait(field, reading_number(row, field)) ? STYLE_WARNING : STYLE_PLAIN;
}
