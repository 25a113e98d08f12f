#include "model/sum.h"

#include "model/evaluate.h"

static void row_mark_known(Row *row, ColumnSet columns)
{
    for (size_t word = 0; word < LENGTH_OF(columns.words); word++) {
        row->known[word] |= columns.words[word];
    }
}

static uint64_t bits_below(size_t column, size_t word)
{
    return column / 64 > word   ? UINT64_MAX
           : column / 64 < word ? 0
                                : ((uint64_t)1 << column % 64) - 1;
}

static ColumnSet column_range(ColumnId first, ColumnId end)
{
    ColumnSet columns;
    for (size_t word = 0; word < LENGTH_OF(columns.words); word++) {
        columns.words[word] = bits_below(end, word) & ~bits_below(first, word);
    }
    return columns;
}

// Rows are summed by the thousand, so these loops set what is known once, and touch only cells.
static void add_rises(Row *rises, const Reading *reading, ColumnSet counters)
{
    const Row *now = reading->now;
    const Row *before = reading->before;
    counters = row_known_among(now, counters);
    if (before == NULL) {
        for (ColumnId column; reading->from_zero && column_set_take(&counters, &column);) {
            row_add(rises, column, now->cells[column].number);
        }
        return;
    }
    ColumnSet risen = row_known_among(before, counters);
    ColumnSet rest = risen;
    for (ColumnId column; now != before && column_set_take(&rest, &column);) {
        uint64_t delta = now->cells[column].number - before->cells[column].number;
        if (delta <= now->cells[column].number ||
            reading_delta_after_fall(reading, column, &delta)) {
            rises->cells[column].number += delta;
        } else {
            risen.words[column / 64] &= ~((uint64_t)1 << column % 64);
        }
    }
    row_mark_known(rises, risen);
}

static void add_cells(Row *sum, const Row *row, ColumnSet columns)
{
    row_mark_known(sum, columns);
    for (ColumnId column; row != NULL && column_set_take(&columns, &column);) {
        sum->cells[column].number += row->cells[column].number;
    }
}

void sum_begin(Sum *sum, const TableType *type, Key key)
{
    *sum = (Sum){.now = row_new(type, key), .rise = row_new(type, key)};
}

// A label or a text stays known while all agree.
static void add_other(Sum *sum, const Row *row, ColumnId column, bool is_first)
{
    if (row->type->columns[column].kind == REAL) {
        if (row_knows(row, column)) {
            row_set_real(sum->now, column, sum->now->cells[column].real + row->cells[column].real);
        }
    } else if (is_first) {
        row_copy_cell(sum->now, row, column);
    } else if (row_knows(sum->now, column) && !row_cell_equals(sum->now, row, column)) {
        row_forget(sum->now, column);
    }
}

void sum_add_columns(Sum *sum, const Reading *reading, ColumnId first, bool is_first)
{
    const Row *row = reading->now;
    const ColumnSet columns = column_range(first, row->type->column_count);
    ColumnSet counters = {};
    ColumnSet gauges = {};
    ColumnSet others = {};
    for (size_t word = 0; word < LENGTH_OF(columns.words); word++) {
        const uint64_t known = columns.words[word] & row->known[word];
        counters.words[word] = known & row->type->counters.words[word];
        gauges.words[word] = known & row->type->gauges.words[word];
        others.words[word] = columns.words[word] & (row->known[word] | sum->now->known[word]) &
                             ~(row->type->counters.words[word] | row->type->gauges.words[word]);
    }
    add_rises(sum->rise, reading, counters);
    add_cells(sum->now, row, counters);
    add_cells(sum->now, row, gauges);
    add_cells(sum->rise, reading->before != NULL || reading->from_zero ? reading->before : row,
              gauges);
    for (ColumnId column; column_set_take(&others, &column);) {
        add_other(sum, row, column, is_first);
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
    const Row *start = first->before != NULL ? first->before : first->now;
    ColumnSet rest = row_known_among(start, start->type->gauges);
    for (ColumnId column; column_set_take(&rest, &column);) {
        row_set(sum->rise, column, first->from_zero ? 0 : start->cells[column].number);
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
    add_rises(sum->rise, reading, reading->now->type->counters);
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
        before->cells[column].number =
            sum->now->cells[column].number - before->cells[column].number;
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
