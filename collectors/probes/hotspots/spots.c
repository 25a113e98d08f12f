#include "collectors/probes/hotspots/spots.h"

#include <stdlib.h>

// Recordings keep a probe's results at once only while they are small.
constexpr size_t MOST_ROWS_WITH_CALLS = 4;

typedef struct ActivitySum {
    SpotCount hottest;
    uint64_t samples;
} ActivitySum;

typedef ARRAY_OF(ActivitySum) ActivitySums;

static bool is_same_activity(const Spot *left, const Spot *right)
{
    const char *calls[] = {left->system_call, right->system_call};
    return left->activity == right->activity &&
           (calls[0] != NULL && calls[1] != NULL ? strcmp(calls[0], calls[1]) == 0
                                                 : calls[0] == calls[1]);
}

void spots_add(SpotCounts *counts, Spot spot)
{
    for (size_t index = 0; index < counts->count; index++) {
        SpotCount *count = &counts->items[index];
        if (count->spot.function == spot.function && is_same_activity(&count->spot, &spot)) {
            count->samples++;
            return;
        }
    }
    ARRAY_PUSH(counts, (SpotCount){spot, 1});
}

static void add_to_activity(ActivitySums *sums, const SpotCount *count, uint64_t samples)
{
    for (size_t index = 0; index < sums->count; index++) {
        ActivitySum *sum = &sums->items[index];
        if (is_same_activity(&sum->hottest.spot, &count->spot)) {
            sum->samples += samples;
            sum->hottest = count->samples > sum->hottest.samples ? *count : sum->hottest;
            return;
        }
    }
    ARRAY_PUSH(sums, (ActivitySum){*count, samples});
}

static int compare_sums(const void *left, const void *right)
{
    return COMPARE(((const ActivitySum *)right)->samples, ((const ActivitySum *)left)->samples);
}

static void append_row(Table *table, const Row *pattern, const ActivitySum *sum)
{
    const Spot *spot = &sum->hottest.spot;
    Row *row = table_append(table);
    for (ColumnId column = 0; column < hotspot_table.column_count; column++) {
        row_copy_cell(row, pattern, column);
    }
    row_set(row, HOTSPOT_ACTIVITY, spot->activity);
    row_set_string(row, HOTSPOT_SYSTEM_CALL, spot->system_call);
    row_set(row, HOTSPOT_SAMPLES, sum->samples);
    if (spot->function != NULL && strcmp(spot->function->symbol, "[unknown]") != 0) {
        row_set_string(row, HOTSPOT_SYMBOL, spot->function->symbol);
        row_set(row, HOTSPOT_SYMBOL_SAMPLES, sum->hottest.samples);
    }
}

// Sorts them, and joins the light ones of each activity whatever their system calls.
static void condense(ActivitySums *sums)
{
    ARRAY_SORT(sums, compare_sums);
    ActivitySums few = {};
    for (size_t index = 0; index < sums->count; index++) {
        ActivitySum *sum = &sums->items[index];
        if (index >= MOST_ROWS_WITH_CALLS) {
            sum->hottest.spot.system_call = NULL;
        }
        add_to_activity(&few, &sum->hottest, sum->samples);
    }
    ARRAY_SORT(&few, compare_sums);
    free(sums->items);
    *sums = few;
}

void spots_fill(SpotCounts *counts, const Row *pattern, Table *table)
{
    ActivitySums sums = {};
    for (size_t index = 0; index < counts->count; index++) {
        add_to_activity(&sums, &counts->items[index], counts->items[index].samples);
    }
    condense(&sums);
    for (size_t index = 0; index < sums.count; index++) {
        append_row(table, pattern, &sums.items[index]);
    }
    free(sums.items);
    free(counts->items);
    *counts = (SpotCounts){};
}
