#include "ui/tui/widgets/resources.h"

#include "model/format.h"
#include "tables/cpu.h"
#include "tables/memory.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/rule.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>

enum { NAME_COLUMNS = 12, VALUE_COLUMNS = 7, MOST_METER_COLUMNS = 40, MOST_TREND_COLUMNS = 40 };

typedef struct WordColumns {
    int least_width; // of the whole line
    int amounts, saturation, errors;
} WordColumns;

typedef struct UseCells {
    Area name, meter, value, amounts, trend, saturation, errors;
} UseCells;

static const Style hues[RESOURCE_COUNT] = {
    [RESOURCE_CPU] = STYLE_CPU,         [RESOURCE_MEMORY] = STYLE_MEMORY,
    [RESOURCE_DISK] = STYLE_DISK,       [RESOURCE_SPACE] = STYLE_DISK,
    [RESOURCE_NETWORK] = STYLE_NETWORK, [RESOURCE_INTERRUPTS] = STYLE_CPU,
    [RESOURCE_GPU] = STYLE_GPU,
};

// The first that the line is wide enough for.
static const WordColumns *word_columns_for(int width)
{
    static const WordColumns choices[] = {{150, 34, 34, 14},
                                          {112, 27, 29, 12},
                                          {92, 17, 25, 11},
                                          {74, 15, 24, 7},
                                          {56, 0, 24, 7},
                                          {42, 0, 20},
                                          {0}};
    const WordColumns *choice = choices;
    while (width < choice->least_width) {
        choice++;
    }
    return choice;
}

// Words get their room first, and the pictures share the rest.
static UseCells cut_line(Area line)
{
    const WordColumns *words = word_columns_for(line.width);
    UseCells cells = {.name = take_left(&line, NAME_COLUMNS)};
    const int pictures =
        line.width - VALUE_COLUMNS - words->amounts - words->saturation - words->errors;
    cells.meter =
        take_left(&line, pictures < 12 ? pictures : MIN(pictures * 3 / 5, MOST_METER_COLUMNS));
    cells.value = take_left(&line, VALUE_COLUMNS);
    cells.amounts = take_left(&line, words->amounts);
    cells.trend = take_left(&line, MIN(pictures - cells.meter.width, MOST_TREND_COLUMNS));
    cells.errors = line;
    cells.saturation = take_left(&cells.errors, words->saturation);
    take_left(&cells.name, 1);
    take_right(&cells.value, 1);
    take_left(&cells.amounts, words->amounts > 20 ? 1 : 0);
    take_right(&cells.amounts, 1);
    take_right(&cells.trend, 1);
    take_left(&cells.saturation, 1);
    take_left(&cells.errors, 1);
    return cells;
}

// Over that cell, if there is room for it.
static void put_caption(Area cell, const char *caption)
{
    if (text_columns(caption) <= cell.width) {
        Area gap = {cell.canvas, cell.x - 1, cell.y, cell.width + 2, cell.height};
        put_rule_title(&gap, STYLE_FAINT, caption);
    }
}

static void draw_titles(Area line, const Window *window)
{
    Area rule = draw_rule(line);
    put_rule_title(&rule, STYLE_STRONG, "Resources");
    UseCells cells = cut_line(line);
    Area utilization = rule;
    take_left(&utilization, 1);
    utilization.width = cells.trend.x - utilization.x - 2;
    put_caption(utilization, "UTILIZATION");
    const size_t shown = MIN((size_t)cells.trend.width, window_count(window));
    if (shown > 0) {
        const double seconds = window_seconds_of(window, shown) / (double)shown * cells.trend.width;
        char *caption =
            format_string("last %s", format_quantity(UNIT_SECONDS, round(seconds)).text);
        put_caption(cells.trend, caption);
        free(caption);
    }
    put_caption(cells.saturation, "SATURATION");
    put_caption(cells.errors, "ERRORS");
}

static Meter meter_of(const Sample *sample, Resource resource, const UseLine *use)
{
    if (resource == RESOURCE_CPU) {
        return cpu_meter(sample_total(sample, &cpu_table));
    }
    Meter meter = {hues[resource], {use->utilization}};
    if (resource == RESOURCE_MEMORY) {
        const double free_pct = 100 * divide(sample_number(sample, &memory_free_bytes),
                                             sample_number(sample, &memory_total_bytes));
        meter.parts_pct[2] = at_least_zero(100 - use->utilization - free_pct);
    }
    return meter;
}

static void put_utilization(Area *cell, const UseLine *use)
{
    const bool is_share = use->field->unit == UNIT_PERCENT;
    const Style style = use->alarm != NULL ? style_of_finding(use->alarm) : STYLE_STRONG;
    if (!isnan(use->utilization)) {
        put_right(cell, style, is_share ? "%" : "/s");
    }
    put_right(cell, style,
              format_number(is_share ? UNIT_COUNT : use->field->unit, use->utilization).text);
}

static void draw_resource(Area line, const Window *window, Resource resource)
{
    const Sample *sample = window_latest(window);
    const UseLine use = use_line(sample, resource);
    UseCells cells = cut_line(line);
    const Style alarm = use.alarm != NULL ? style_of_finding(use.alarm) : STYLE_PLAIN;
    if (use.alarm != NULL) {
        Area margin = margin_of(line);
        put_severity(&margin, use.alarm);
    }
    put_text(&cells.name, use.alarm != NULL ? alarm : hues[resource], use.name);
    if (use.field->unit == UNIT_PERCENT) {
        Meter meter = meter_of(sample, resource, &use);
        meter.hue = use.alarm != NULL ? alarm : meter.hue;
        draw_meter(cells.meter, meter);
    } else if (!isnan(use.utilization)) {
        put_text(&cells.meter, STYLE_FAINT, cells.meter.width > 12 ? "speed unknown" : "speed ?");
    }
    put_utilization(&cells.value, &use);
    put_clauses(&cells.amounts, STYLE_PLAIN, use.amounts);
    draw_sparkline(cells.trend, (GraphSource){window, use.row, use.field});
    put_clauses(&cells.saturation, use.alarm != NULL ? alarm : STYLE_FAINT, use.saturation);
    const char *calm = use.errors[0] == '-' ? "-" : "none";
    put_text(&cells.errors, use.has_errors ? STYLE_WARNING : STYLE_FAINT,
             use.has_errors ? use.errors : calm);
}

int resource_lines(const Sample *sample)
{
    int lines = 1;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        lines += has_resource(sample, resource);
    }
    return lines;
}

void draw_resources(Area area, const Window *window)
{
    draw_titles(take_line(&area), window);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (has_resource(window_latest(window), resource)) {
            draw_resource(take_line(&area), window, resource);
        }
    }
}
