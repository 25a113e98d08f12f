#include "ui/tui/widgets/figures.h"

#include "model/format.h"
#include "ui/tui/widgets/value_style.h"

enum {
    GRAPH_COLUMNS = 37, // at least
    GRAPH_GAP = 2,
    MOST_GRAPHS_ACROSS = 4,
    MIN_GRAPH_LINES = 4,
    MAX_GRAPH_LINES = 12,
    TITLE_COLUMNS = 7,
    VALUE_COLUMNS = 6,
    FIGURE_COLUMNS = VALUE_COLUMNS + 11,
};

void place_graphs(Graphs *graphs, Area *area, const Window *window, const GraphPlan plans[],
                  size_t count)
{
    // An even height lets a mirrored graph have two equal halves.
    const int height = MIN((area->height + 7) / 5, MAX_GRAPH_LINES) / 2 * 2;
    const size_t room =
        (size_t)cells_across(*area, GRAPH_COLUMNS, GRAPH_GAP, MOST_GRAPHS_ACROSS).count;
    graphs->count = 0;
    if (height < MIN_GRAPH_LINES) {
        return;
    }
    for (size_t index = 0; index < MIN(count, (size_t)MAX_GRAPH_PLANS) && graphs->count < room;
         index++) {
        const GraphPlan *plan = &plans[index];
        Graph *graph = &graphs->all[index];
        graph_read(graph, plan, window,
                   plan->row_in != NULL ? plan->row_in(window_latest(window)) : NULL);
        if (!graph_is_flat(graph)) {
            graphs->shown[graphs->count++] = graph;
        }
    }
    graphs->area = take_top(area, graphs->count > 0 ? height : MIN_GRAPH_LINES);
    if (graphs->count == 0) {
        graphs->shown[graphs->count++] = &graphs->all[0];
    }
}

void draw_graphs(const Graphs *graphs, const Window *window)
{
    Area row = graphs->area;
    const Cells cells = cells_across(row, GRAPH_COLUMNS, GRAPH_GAP, graphs->count);
    for (size_t index = 0; index < graphs->count; index++) {
        graph_draw(graphs->shown[index], take_cell(&row, cells), window);
    }
}

static void draw_figure(Area cell, const Sample *sample, Figure figure)
{
    const Reading *row = sample_only(sample, figure.field->table);
    const double number = reading_number(row, figure.field);
    const NumberText value = format_number(figure.field->unit, number);
    const Style style = style_of_value(row, figure.field, value.text);
    const char *sign = figure.field->unit == UNIT_PERCENT && !isnan(number) ? "%" : "";
    take_left(&cell, VALUE_COLUMNS - (int)(strlen(value.text) + strlen(sign)));
    put_text(&cell, style, value.text);
    put_text(&cell, style, sign);
    take_left(&cell, 1);
    put_text(&cell, STYLE_FAINT, figure.label);
}

Figures place_figures(Area *area, const FigureLine lines[], int count)
{
    return (Figures){take_top(area, MIN(count, area->height / 3)), lines};
}

void draw_figures(const Figures *figures, const Sample *sample)
{
    Area area = figures->area;
    for (const FigureLine *content = figures->lines; area.height > 0; content++) {
        Area line = take_line(&area);
        Area title = take_left(&line, TITLE_COLUMNS);
        put_text(&title, STYLE_STRONG, content->title);
        for (size_t place = 0; place < MAX_FIGURES && content->figures[place].field != NULL &&
                               line.width >= FIGURE_COLUMNS;
             place++) {
            draw_figure(take_left(&line, FIGURE_COLUMNS), sample, content->figures[place]);
            take_left(&line, area.width > 100 ? 1 : 0);
        }
    }
}
