// A field's last minutes, in fine dots over a time axis that marks the findings.
#pragma once

#include "ui/tui/widgets/chart.h"

enum { GRAPH_SAMPLES = 240 };

// What a graph shows.
typedef struct GraphPlan {
    const char *title;
    const Field *field;
    // Optional: a second field, which hangs below the first, and a word for each.
    const Field *mirrored;
    const char *words[2];
    // For a table of rows: picks one, or returns NULL.
    const Reading *(*row_in)(const Sample *sample);
} GraphPlan;

// It starts zeroed.
typedef struct Graph {
    const GraphPlan *plan;
    float values[2][GRAPH_SAMPLES]; // of the two fields, newest first
    size_t count;
    double lowest;
    double highest;
    // Where the window stood, so that the next read takes only what is new.
    size_t serial;
    int64_t uptime_nanoseconds;
} Graph;

// `row` is NULL for a TABLE_OF_ONE.
void graph_read(Graph *graph, const GraphPlan *plan, const Window *window, const Reading *row);
// Whether it shows no more than its latest figure does.
bool graph_is_flat(const Graph *graph);
// It takes at least three lines: a titled rule, the dots and the axis.
void graph_draw(const Graph *graph, Area area, const Window *window);
