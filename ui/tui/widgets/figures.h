// Fields of the machine as a whole: a row of graphs, and lines of labelled figures.
// Both are listed by importance, and what does not fit is left out from the end.
#pragma once

#include "ui/tui/widgets/graph.h"

enum { MAX_FIGURES = 11, MAX_GRAPH_PLANS = 6 };

typedef struct Figure {
    const char *label; // at most ten columns in a FigureLine
    const Field *field;
} Figure;

typedef struct FigureLine {
    const char *title;
    Figure figures[MAX_FIGURES];
} FigureLine;

// It starts zeroed, and serves one list of plans.
typedef struct Graphs {
    Area area;
    Graph all[MAX_GRAPH_PLANS];
    const Graph *shown[MAX_GRAPH_PLANS];
    size_t count;
} Graphs;

typedef struct Figures {
    Area area; // a line for each
    const FigureLine *lines;
} Figures;

// Each takes its lines from the top of `area`, and the arrays must last. Flat graphs give their
// room to the others, and the first stays alone, and low, if all are flat.
void place_graphs(Graphs *graphs, Area *area, const Window *window, const GraphPlan plans[],
                  size_t count);
Figures place_figures(Area *area, const FigureLine lines[], int count);

void draw_graphs(const Graphs *graphs, const Window *window);
void draw_figures(const Figures *figures, const Sample *sample);
