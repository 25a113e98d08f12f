#include "model/evaluate.h"

#include "base/clock.h"
#include "model/sample.h"

#include <assert.h>

static bool is_counter(ColumnKind kind)
{
    return kind == COUNTER || kind == COUNTER32;
}

static inline double in_base_unit(const Reading *reading, ColumnId column, double raw)
{
    switch (reading->now->type->columns[column].unit) {
    case RAW_HUNDREDTHS:
        return raw / 1e2;
    case RAW_THOUSANDTHS:
    case RAW_MILLISECONDS:
        return raw / 1e3;
    case RAW_MILLIONTHS:
    case RAW_MICROSECONDS:
        return raw / 1e6;
    case RAW_NANOSECONDS:
        return raw / 1e9;
    case RAW_THOUSANDS:
        return raw * 1e3;
    case RAW_SECTORS:
        return raw * 512;
    case RAW_KIB:
        return raw * 1024;
    case RAW_MEGABITS:
        return raw * 1e6 / 8;
    case RAW_PAGES:
        return raw * sample_moment(reading->sample)->page_bytes;
    case RAW_TICKS:
        return raw / sample_moment(reading->sample)->ticks_per_second;
    case RAW_PLAIN:
    case RAW_BYTES:
    case RAW_SECONDS:
        break;
    }
    return raw;
}

// The reading that stores a column: for a thread that may be its process.
static const Reading *holder_of(const Reading *reading, ColumnId column)
{
    if (reading == NULL || column < reading->now->type->column_count) {
        return reading;
    }
    return reading_owner(reading);
}

static inline double cell_number(const Row *row, ColumnId column)
{
    if (!row_knows(row, column)) {
        return NAN;
    }
    switch (row->type->columns[column].kind) {
    case LABEL:
        return (double)row_signed(row, column);
    case REAL:
        return row->cells[column].real;
    default:
        return (double)row_number(row, column);
    }
}

double reading_current(const Reading *reading, ColumnId column)
{
    reading = holder_of(reading, column);
    return reading != NULL ? in_base_unit(reading, column, cell_number(reading->now, column)) : NAN;
}

double time_since(const Reading *reading, const Field *field)
{
    const int64_t uptime = sample_moment(reading->sample)->uptime_nanoseconds;
    const double now = uptime > 0 ? seconds_from_nanoseconds(uptime) : NAN;
    return at_least_zero(now - reading_current(reading, field->of.columns[0]));
}

double power_drawn(const Reading *reading, const Field *field)
{
    const ColumnId energy = field->of.columns[1];
    return row_knows(reading->now, energy)
               ? divide(reading_delta(reading, energy), reading->seconds)
               : reading_current(reading, field->of.columns[0]);
}

double reading_change(const Reading *reading, ColumnId column)
{
    reading = holder_of(reading, column);
    if (reading == NULL) {
        return NAN;
    }
    const double before = reading->from_zero ? 0 : cell_number(reading->before, column);
    return in_base_unit(reading, column, cell_number(reading->now, column) - before);
}

bool reading_delta_after_fall(const Reading *reading, ColumnId column, uint64_t *delta)
{
    if (reading->members > 0) {
        return true;
    }
    if (reading->now->type->columns[column].kind == COUNTER32 &&
        row_number(reading->before, column) <= UINT32_MAX) {
        // A wrap leaves a small rise; a counter that was reset would seem to leap.
        *delta &= UINT32_MAX;
        return *delta <= INT32_MAX;
    }
    *delta = 0; // Jitter, as iowait has it.
    return true;
}

static bool was_remade(const Row *before, const Row *now)
{
    ColumnSet rest = row_known_among(now, now->type->counters);
    for (ColumnId column; column_set_take(&rest, &column);) {
        if (now->cells[column].number < row_number(before, column) &&
            now->type->columns[column].kind == COUNTER) {
            return true;
        }
    }
    return false;
}

bool reading_is_possible(const Reading *reading)
{
    const TableType *type = reading->now->type;
    return !(type->falls_when_remade && was_remade(reading->before, reading->now)) &&
           (type->is_possible == NULL || type->is_possible(reading));
}

double reading_delta(const Reading *reading, ColumnId column)
{
    reading = holder_of(reading, column);
    uint64_t delta = 0;
    if (reading == NULL || !reading_raw_delta(reading, column, &delta)) {
        return NAN;
    }
    return in_base_unit(reading, column, (double)delta);
}

bool reading_is_active(const Reading *reading)
{
    if (reading->now == reading->before) {
        return false;
    }
    ColumnSet rest = row_known_among(reading->now, reading->now->type->counters);
    for (ColumnId column; column_set_take(&rest, &column);) {
        uint64_t delta = 0;
        if (reading_raw_delta(reading, column, &delta) && delta > 0) {
            return true;
        }
    }
    return false;
}

// What a column contributes to a ratio.
static double amount(const Reading *reading, ColumnId column)
{
    return is_counter(reading->now->type->columns[column].kind) ? reading_delta(reading, column)
                                                                : reading_current(reading, column);
}

typedef double (*ColumnMeasure)(const Reading *, ColumnId);

static inline double sum_of(const Reading *reading, const Operands *operands, ColumnMeasure measure)
{
    double sum = measure(reading, operands->columns[0]);
    for (size_t index = 1; index < operands->count; index++) {
        sum += known_or_zero(measure(reading, operands->columns[index]));
    }
    return sum;
}

static inline double net_of(const Reading *reading, const Field *field, ColumnMeasure measure)
{
    const double sum = sum_of(reading, &field->of, measure);
    return field->less.count > 0 ? at_least_zero(sum - sum_of(reading, &field->less, measure))
                                 : sum;
}

static double derive(const Reading *reading, const Field *field)
{
    switch (field->derivation) {
    case DERIVE_CURRENT:
        return net_of(reading, field, reading_current);
    case DERIVE_DELTA:
        return net_of(reading, field, reading_delta);
    case DERIVE_RATE:
        return divide(net_of(reading, field, reading_delta), reading->seconds);
    case DERIVE_RATIO:
        return divide(net_of(reading, field, amount), sum_of(reading, &field->per, amount));
    case DERIVE_FORMULA:
        return field->formula(reading, field);
    case DERIVE_TOTAL:
    case DERIVE_PEAK:
        break;
    }
    return NAN;
}

[[maybe_unused]] static bool can_read(const Field *field, const TableType *table)
{
    return field_belongs_to(field, table) || field->table == table->extends;
}

double reading_number(const Reading *reading, const Field *field)
{
    if (reading == NULL) {
        return NAN;
    }
    assert(can_read(field, reading->now->type) && field_is_number(field));
    if (field->derivation == DERIVE_TOTAL) {
        return reading_number(sample_total(reading->sample, field->over->table), field->over);
    }
    if (field->derivation == DERIVE_PEAK) {
        return sample_peak(reading->sample, field->over);
    }
    const double number = derive(reading, field) * (field->unit == UNIT_PERCENT ? 100 : 1);
    if (isinf(number)) {
        return NAN;
    }
    const double rows = reading->members > 1 ? reading->members : 1;
    return field->cap > 0 ? at_most(number, field->cap * rows) : number;
}

const char *reading_column_text(const Reading *reading, ColumnId column)
{
    reading = holder_of(reading, column);
    return reading != NULL ? row_text(reading->now, column) : NULL;
}

const char *reading_choice(const Reading *reading, ColumnId column, const char *const names[],
                           size_t count)
{
    const double choice = reading_current(reading, column);
    return choice >= 0 && choice < (double)count ? names[(size_t)choice] : NULL;
}

static const char *letter_of(const Reading *reading, ColumnId column)
{
    static const char upper[] =
        "A\0B\0C\0D\0E\0F\0G\0H\0I\0J\0K\0L\0M\0N\0O\0P\0Q\0R\0S\0T\0U\0V\0W\0X\0Y\0Z";
    static const char lower[] =
        "a\0b\0c\0d\0e\0f\0g\0h\0i\0j\0k\0l\0m\0n\0o\0p\0q\0r\0s\0t\0u\0v\0w\0x\0y\0z";
    const double code = reading_current(reading, column);
    if (code >= 'A' && code <= 'Z') {
        return &upper[2 * (size_t)(code - 'A')];
    }
    return code >= 'a' && code <= 'z' ? &lower[2 * (size_t)(code - 'a')] : NULL;
}

const char *reading_text(const Reading *reading, const Field *field)
{
    if (reading == NULL) {
        return NULL;
    }
    assert(can_read(field, reading->now->type));
    if (field->text_formula != NULL) {
        return field->text_formula(reading, field);
    }
    if (field->unit == UNIT_LETTER) {
        return letter_of(reading, field->of.columns[0]);
    }
    assert(field->unit == UNIT_TEXT);
    return reading_column_text(reading, field->of.columns[0]);
}

bool reading_knows(const Reading *reading, const Field *field)
{
    if (field->unit == UNIT_ROWS) {
        return reading != NULL && row_knows(reading->now, field->of.columns[0]);
    }
    return field_is_number(field) ? !isnan(reading_number(reading, field))
                                  : reading_text(reading, field) != NULL;
}

size_t reading_child_count(const Reading *reading, const Field *field)
{
    return reading != NULL ? table_count(row_children(reading->now, field->of.columns[0])) : 0;
}

Reading reading_child(const Reading *reading, const Field *field, size_t index)
{
    const Table *children = row_children(reading->now, field->of.columns[0]);
    return (Reading){.sample = reading->sample, .now = children->rows.items[index]};
}

bool field_follows_activity(const Field *field)
{
    return field->of.count > 0 && field->derivation != DERIVE_CURRENT &&
           is_counter(field->table->columns[field->of.columns[0]].kind);
}

bool column_is_counter(const Column *column)
{
    return is_counter(column->kind);
}

bool field_counts_events(const Field *field)
{
    return field->over != NULL ? field_counts_events(field->over)
                               : field->derivation == DERIVE_DELTA;
}

double reading_weight(const Reading *reading, const Field *field, double seconds)
{
    if (field_counts_events(field)) {
        return 1;
    }
    const bool is_per_request = field->derivation == DERIVE_RATIO &&
                                column_is_counter(&field->table->columns[field->per.columns[0]]);
    return is_per_request ? known_or_zero(sum_of(reading, &field->per, reading_delta)) : seconds;
}
