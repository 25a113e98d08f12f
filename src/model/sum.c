#include "model/sum.h"

#include "model/evaluate.h"

static void add_rise(Sum *sum, const Reading *reading, ColumnId column)
{
    uint64_t delta = 0;
    if (reading_raw_delta(reading, column, &delta)) {
        row_add(sum->rise, column, delta);
    }
}

void sum_begin(Sum *sum, const TableType *type, Key key)
{
    *sum = (Sum){.now = row_new(type, key), .rise = row_new(type, key)};
}

static void add_column(Sum *sum, const Reading *reading, ColumnId column)
{
    const Row *row = reading->now;
    switch (row->type->columns[column].kind) {
    case COUNTER:
    case COUNTER32:
        if (reading->before == row) {
            row_add(sum->rise, column, 0);
        } else {
            add_rise(sum, reading, column);
        }
        row_add(sum->now, column, row_number(row, column));
        break;
    case GAUGE:
        row_add(sum->now, column, row_number(row, column));
        row_add(sum->rise, column,
                row_number(reading->before != NULL || reading->from_zero ? reading->before : row,
                           column));
        break;
    default:
        row_set_real(sum->now, column, sum->now->cells[column].real + row->cells[column].real);
        break;
    }
}

void sum_add_columns(Sum *sum, const Reading *reading, ColumnId first, bool is_first)
{
    const Row *row = reading->now;
    for (ColumnId column = first; column < row->type->column_count; column++) {
        const ColumnKind kind = row->type->columns[column].kind;
        if (kind != LABEL && kind != TEXT && kind != ROWS) {
            if (row_knows(row, column)) {
                add_column(sum, reading, column);
            }
        } else if (is_first) {
            row_copy_cell(sum->now, row, column);
        } else if (row_knows(sum->now, column) && !row_cell_equals(sum->now, row, column)) {
            row_forget(sum->now, column);
        }
    }
}

void sum_add_member(Sum *sum, const Reading *reading)
{
    sum_add_columns(sum, reading, 0, sum->members == 0);
    sum->members += reading->members > 0 ? reading->members : 1;
    sum->seconds = fmax(sum->seconds, reading->seconds);
}

static void start_at(Sum *sum, const Reading *first)
{
    const TableType *type = first->now->type;
    const Row *start = first->before != NULL ? first->before : first->now;
    for (ColumnId column = 0; column < type->column_count; column++) {
        if (type->columns[column].kind == GAUGE && row_knows(start, column)) {
            row_set(sum->rise, column, first->from_zero ? 0 : row_number(start, column));
        }
    }
}

// Shared, not copied: a sum over time never writes to its latest row.
static void end_at(Sum *sum, const Reading *last)
{
    row_release(sum->now);
    sum->now = (Row *)row_retain(last->now);
    sum->members = last->members > 1 ? last->members : 1;
}

// Returns whether it was the first.
static bool add_interval(Sum *sum, const Reading *reading, double table_seconds)
{
    const bool is_first = sum->rise == NULL;
    if (is_first) {
        sum->rise = row_new(reading->now->type, reading->now->key);
    }
    ColumnSet rest = row_known_among(reading->now, reading->now->type->counters);
    for (ColumnId column; column_set_take(&rest, &column);) {
        add_rise(sum, reading, column);
    }
    const bool has_rates = reading->before != NULL || reading->from_zero;
    sum->blind_seconds += table_seconds - (has_rates ? reading->seconds : 0);
    return is_first;
}

void sum_add_later(Sum *sum, const Reading *reading, double table_seconds)
{
    if (add_interval(sum, reading, table_seconds)) {
        start_at(sum, reading);
    }
    end_at(sum, reading);
}

void sum_add_earlier(Sum *sum, const Reading *reading, double table_seconds)
{
    if (add_interval(sum, reading, table_seconds)) {
        end_at(sum, reading);
    }
    start_at(sum, reading);
}

Reading sum_finish(Sum *sum, const Sample *sample)
{
    Row *before = sum->rise;
    ColumnSet rest = row_known_among(before, before->type->counters);
    for (ColumnId column; column_set_take(&rest, &column);) {
        // Modulo 2^64, which the evaluator undoes exactly for a reading with members.
        row_set(before, column, row_number(sum->now, column) - row_number(before, column));
    }
    const Reading reading = {sample, sum->now, before, sum->seconds, sum->members};
    *sum = (Sum){};
    return reading;
}

void sum_free(Sum *sum)
{
    row_release(sum->now);
    row_release(sum->rise);
    *sum = (Sum){};
}

void reading_retain(const Reading *reading)
{
    row_retain(reading->now);
    row_retain(reading->before);
}

void reading_release(const Reading *reading)
{
    row_release(reading->now);
    row_release(reading->before);
}
