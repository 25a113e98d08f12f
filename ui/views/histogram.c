#include "ui/views/histogram.h"

#include "model/format.h"
#include "tables/probes/durations.h"
#include "ui/views/paragraph.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LONGEST_TEXT_BAR = 50 };

typedef struct Bar {
    double from_seconds;
    double to_seconds;
    double count;
} Bar;

static Bar bar_of(const Reading *row, const Field *field, size_t first, size_t buckets)
{
    Bar bar = {INFINITY};
    const size_t end = MIN(first + buckets, reading_child_count(row, field));
    for (size_t index = first; index < end; index++) {
        const Reading bucket = reading_child(row, field, index);
        bar.from_seconds = fmin(bar.from_seconds, reading_number(&bucket, &bucket_from_seconds));
        bar.to_seconds = reading_number(&bucket, &bucket_to_seconds);
        bar.count += reading_number(&bucket, &bucket_count);
    }
    return bar;
}

static HistogramLine line_of(Bar bar, double total, double highest)
{
    HistogramLine line = {.length = bar.count / highest};
    const double percent = 100 * bar.count / total;
    char share[16] = "";
    if (bar.count > 0) {
        snprintf(share, sizeof share, percent < 0.05 ? "<0.1%%" : "%.1f%%", percent);
    }
    snprintf(line.label, sizeof line.label, "%6.8s - %-6.8s %7.16s %6s",
             format_number(UNIT_SECONDS, bar.from_seconds).text,
             format_number(UNIT_SECONDS, bar.to_seconds).text,
             format_number(UNIT_COUNT, bar.count).text, share);
    return line;
}

HistogramLines histogram_lines(const Reading *row, const Field *field, size_t most_lines)
{
    HistogramLines lines = {};
    const size_t buckets = reading_child_count(row, field);
    if (buckets == 0 || most_lines == 0) {
        return lines;
    }
    const size_t per_line = (buckets - 1) / most_lines + 1;
    double highest = 0;
    for (size_t first = 0; first < buckets; first += per_line) {
        highest = fmax(highest, bar_of(row, field, first, per_line).count);
    }
    const double total = bar_of(row, field, 0, buckets).count;
    for (size_t first = 0; first < buckets; first += per_line) {
        ARRAY_PUSH(&lines, line_of(bar_of(row, field, first, per_line), total, highest));
    }
    return lines;
}

void histogram_append(Buffer *out, const Reading *row, const Field *field, size_t width)
{
    const HistogramLines lines = histogram_lines(row, field, SIZE_MAX);
    for (size_t index = 0; index < lines.count; index++) {
        const HistogramLine *line = &lines.items[index];
        const size_t used = strlen(line->label) + 2;
        const size_t room = MIN(MAX(width, used + 1) - used, LONGEST_TEXT_BAR);
        buffer_printf(out, "%s  ", line->label);
        // Rounded up, because the rare slow events are the ones that people look for.
        buffer_append_repeated(out, '#', (size_t)ceil(line->length * (double)room));
        end_line(out);
    }
    free(lines.items);
}
