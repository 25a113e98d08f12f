#include "ui/tui/widgets/histogram.h"

#include "ui/views/histogram.h"

#include <stdlib.h>

enum { LONGEST_BAR = 80 };

void put_histogram(Area *area, const Reading *row, const Field *field)
{
    const HistogramLines lines = histogram_lines(row, field, (size_t)MAX(area->height, 0));
    for (size_t index = 0; index < lines.count; index++) {
        const double length = lines.items[index].length;
        Area line = take_line(area);
        put_text(&line, length > 0 ? STYLE_PLAIN : STYLE_FAINT, lines.items[index].label);
        take_left(&line, 2);
        const int halves = (int)ceil(length * 2 * MIN(line.width, LONGEST_BAR));
        put_repeated(&line, STYLE_CHART, symbols()->bar, halves / 2);
        put_repeated(&line, STYLE_CHART, symbols()->bar_half, halves % 2);
    }
    free(lines.items);
}
