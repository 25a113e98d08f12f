// Fields of the machine as a whole: a row of graphs, and lines of labelled figures.
// Both are listed by importance, and what does not fit is left out from the end.
#pragma once

#include "ui/tui/feeds/feed.h"

enum { MAX_FIGURES = 11 };

typedef struct Figure {
    const char *label; // at most ten columns in a FigureLine
    const Field *field;
} Figure;

typedef struct FigureLine {
    const char *title;
    Figure figures[MAX_FIGURES];
} FigureLine;

// Each takes its lines from the top of `area`, with a blank one below.
void put_graphs(Area *area, const Feed *feed, const Figure graphs[], size_t count);
void put_figures(Area *area, const Sample *sample, const FigureLine lines[], int count);

// No graph or sparkline is wider, whether it stands alone on a narrow screen or beside others.
size_t widest_graph_columns(int screen_columns);
