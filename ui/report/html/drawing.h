// Charts as inline SVG. Shapes stretch to any width and labels stand at percentages, so a page
// needs no script.
#pragma once

#include "base/buffer.h"
#include "ui/report/html/charts.h"

// A finding on the time axis.
typedef struct FindingMark {
    const Reading *finding;
    size_t number;
} FindingMark;

typedef ARRAY_OF(FindingMark) Marks;

// The shapes that the drawings below refer to.
void draw_shared_shapes(Buffer *out, const Charts *charts, const Marks *marks);
// When one finding was seen.
void draw_lane(Buffer *out, const Axis *axis, const FindingMark *mark);
void draw_chart(Buffer *out, const Axis *axis, Chart *chart, const Marks *marks);
