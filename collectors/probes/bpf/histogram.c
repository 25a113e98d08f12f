#include "collectors/probes/bpf/histogram.h"

#include "tables/probes/durations.h"

#include <math.h>
#include <sys/param.h>

static uint64_t count_steps(const Histogram *histogram, size_t first, size_t steps)
{
    uint64_t count = 0;
    for (size_t step = first; step < first + steps; step++) {
        count += histogram->counts[step];
    }
    return count;
}

uint64_t histogram_count(const Histogram *histogram)
{
    return count_steps(histogram, 0, HISTOGRAM_STEPS);
}

void histogram_merge(Histogram *sum, const Histogram *part)
{
    sum->total_nanoseconds += part->total_nanoseconds;
    sum->longest_nanoseconds = MAX(sum->longest_nanoseconds, part->longest_nanoseconds);
    sum->shortest_inverted = MAX(sum->shortest_inverted, part->shortest_inverted);
    for (size_t step = 0; step < HISTOGRAM_STEPS; step++) {
        sum->counts[step] += part->counts[step];
    }
}

// Where a step begins. The last one ends with the longest event.
static double edge_nanoseconds(const Histogram *histogram, size_t step)
{
    const size_t octave = step / HISTOGRAM_STEPS_PER_OCTAVE;
    const size_t place = step % HISTOGRAM_STEPS_PER_OCTAVE;
    const size_t steps_from_zero = octave == 0 ? place : HISTOGRAM_STEPS_PER_OCTAVE + place;
    const double grains = ldexp((double)steps_from_zero, MAX((int)octave - 1, 0));
    const double edge = grains * 1000 / (double)HISTOGRAM_GRAINS_PER_MICROSECOND;
    return step < HISTOGRAM_STEPS ? edge : fmax(edge, (double)histogram->longest_nanoseconds);
}

uint64_t histogram_percentile_nanoseconds(const Histogram *histogram, double share)
{
    const uint64_t count = histogram_count(histogram);
    uint64_t rank = (uint64_t)fmax(ceil(share * (double)count), 1);
    if (rank >= count) {
        return histogram->longest_nanoseconds;
    }
    size_t step = 0;
    for (; rank > histogram->counts[step]; step++) {
        rank -= histogram->counts[step];
    }
    const double from =
        fmax(edge_nanoseconds(histogram, step), (double)~histogram->shortest_inverted);
    const double to =
        fmin(edge_nanoseconds(histogram, step + 1), (double)histogram->longest_nanoseconds);
    return (uint64_t)fmin((from + to) / 2, to);
}

Table *histogram_buckets(const Histogram *histogram)
{
    Table *buckets = table_new(&bucket_table);
    uint64_t left = histogram_count(histogram);
    for (size_t step = 0; left > 0; step += HISTOGRAM_STEPS_PER_OCTAVE) {
        const uint64_t count = count_steps(histogram, step, HISTOGRAM_STEPS_PER_OCTAVE);
        if (count == 0 && table_count(buckets) == 0) {
            continue;
        }
        Row *row = table_append(buckets);
        row_set(row, BUCKET_FROM, (uint64_t)edge_nanoseconds(histogram, step));
        row_set(row, BUCKET_TO,
                (uint64_t)edge_nanoseconds(histogram, step + HISTOGRAM_STEPS_PER_OCTAVE));
        row_set(row, BUCKET_COUNT, count);
        left -= count;
    }
    return buckets;
}

void histogram_fill_row(const Histogram *histogram, Row *row, ColumnId first)
{
    const uint64_t count = histogram_count(histogram);
    row_set(row, first + DURATION_COUNT, count);
    row_set(row, first + DURATION_TOTAL, histogram->total_nanoseconds);
    row_set_children(row, first + DURATION_HISTOGRAM, histogram_buckets(histogram));
    if (count > 0) {
        row_set(row, first + DURATION_MIN, ~histogram->shortest_inverted);
        row_set(row, first + DURATION_P50, histogram_percentile_nanoseconds(histogram, 0.5));
        row_set(row, first + DURATION_P99, histogram_percentile_nanoseconds(histogram, 0.99));
        row_set(row, first + DURATION_MAX, histogram->longest_nanoseconds);
    }
}
