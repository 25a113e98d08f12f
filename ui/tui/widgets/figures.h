// Fields of the machine as a whole: a row of graphs, and lines of labelled figures.
// Both are listed by importance, and what does not fit is left out from the end.
#pragma once

#include "time/window.h"
#include "ui/tui/terminal/canvas.h"

enum { MAX_FIGURES = 11 };

typedef struct Figure {
    const char *label; // at most ten columns in a FigureLine
    const Field *field;
} Figure;

typedef struct FigureLine {
    const char *title;
    Figure figures[MAX_FIGURES];
} FigureLine;

typedef struct Graphs {
    Area area;
    const Figure *items;
    size_t count;
} Graphs;

typedef struct Figures {
    Area area; // a line for each
    const FigureLine *lines;
} Figures;

// Each takes its lines from the top of `area`, with a blank one below. The arrays must last.
Graphs place_graphs(Area *area, const Figure graphs[], size_t count);
Figures place_figures(Area *area, const FigureLine lines[], int count);

void draw_graphs(const Graphs *graphs, const Window *window);
void draw_figures(const Figures *figures, const Sample *sample);

// No graph or sparkline is wider, whether it stands alone on a narrow screen or beside others.
size_t widest_graph_columns(int screen_columns);
