#include "ui/tui/widgets/figures.h"

#include "model/format.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/value_style.h"

enum {
    GRAPH_COLUMNS = 37, // at least
    GRAPH_GAP = 3,
    GRAPHS_PER_SCREEN = 4,
    MIN_GRAPH_LINES = 4,
    MAX_GRAPH_LINES = 11,
    TITLE_COLUMNS = 7,
    VALUE_COLUMNS = 6,
    FIGURE_COLUMNS = VALUE_COLUMNS + 11,
};

size_t widest_graph_columns(int screen_columns)
{
    return (size_t)MAX(screen_columns / GRAPHS_PER_SCREEN, 2 * GRAPH_COLUMNS + GRAPH_GAP);
}

Graphs place_graphs(Area *area, const Figure graphs[], size_t count)
{
    const int height = MIN(area->height / 5, MAX_GRAPH_LINES);
    if (height < MIN_GRAPH_LINES) {
        return (Graphs){};
    }
    const Area row = take_top(area, height);
    take_line(area);
    return (Graphs){row, graphs, count};
}

void draw_graphs(const Graphs *graphs, const Window *window)
{
    Area row = graphs->area;
    const Cells cells = cells_across(row, GRAPH_COLUMNS, GRAPH_GAP, graphs->count);
    for (int index = 0; index < cells.count && !area_is_empty(row); index++) {
        const Figure *graph = &graphs->items[index];
        draw_graph(take_cell(&row, cells), graph->label, (GraphSource){window, NULL, graph->field});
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
    const Area room = take_top(area, MIN(count, area->height / 3));
    take_top(area, room.height > 0 ? 1 : 0);
    return (Figures){room, lines};
}

void draw_figures(const Figures *figures, const Sample *sample)
{
    Area area = figures->area;
    for (const FigureLine *content = figures->lines; area.height > 0; content++) {
        Area line = take_line(&area);
        Area title = take_left(&line, TITLE_COLUMNS);
        put_text(&title, STYLE_HEADING, content->title);
        for (size_t place = 0; place < MAX_FIGURES && content->figures[place].field != NULL &&
                               line.width >= FIGURE_COLUMNS;
             place++) {
            draw_figure(take_left(&line, FIGURE_COLUMNS), sample, content->figures[place]);
            take_left(&line, area.width > 100 ? 1 : 0);
        }
    }
}
