#include "ui/tui/widgets/graph.h"

#include "base/clock.h"
#include "model/format.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/rule.h"
#include "ui/tui/widgets/value_style.h"

enum {
    SCALE_COLUMNS = 5,
    // A braille cell.
    DOTS_ACROSS = 2,
    DOTS_HIGH = 4,
};

static constexpr double LEAST_TICK_COLUMNS = 12;
// A rise of less than this part of the scale is flat.
static constexpr double LEAST_MOVEMENT = 0.05;

// How the intervals are dealt to the dots, from the right. Each dot keeps its intervals as time
// goes on, so that the picture moves without changing.
typedef struct Deal {
    size_t per_dot;
    size_t missing; // the latest dot still lacks so many
} Deal;

typedef struct Ages {
    size_t first;
    size_t end;
} Ages;

// All of them, unless the window has only gone on since the last read.
static size_t count_new_intervals(const Graph *graph, const Window *window, size_t count)
{
    const size_t steps = window_serial(window) - graph->serial;
    if (graph->count == 0 || steps >= count || graph->count + steps < count) {
        return count;
    }
    const int64_t gap_nanoseconds =
        sample_moment(window_latest(window))->uptime_nanoseconds - graph->uptime_nanoseconds;
    return fabs(seconds_from_nanoseconds(gap_nanoseconds) - window_seconds_of(window, steps)) < 1e-3
               ? steps
               : count;
}

static void read_values(Graph *graph, float values[], GraphSource source, size_t new_count)
{
    memmove(values + new_count, values, (graph->count - new_count) * sizeof *values);
    Series series = window_series(source.window, source.row, source.field, new_count);
    for (size_t age = 0; age < new_count; age++) {
        values[age] = (float)bucket_highest(series_at(&series, new_count - 1 - age));
    }
    series_free(&series);
    for (size_t age = 0; age < graph->count; age++) {
        graph->lowest =
            isnan(graph->lowest) || values[age] < graph->lowest ? values[age] : graph->lowest;
        graph->highest =
            isnan(graph->highest) || values[age] > graph->highest ? values[age] : graph->highest;
    }
}

void graph_read(Graph *graph, const GraphPlan *plan, const Window *window, const Reading *row)
{
    const size_t count = MIN(window_count(window), (size_t)GRAPH_SAMPLES);
    const size_t new_count = count_new_intervals(graph, window, count);
    graph->plan = plan;
    graph->count = count;
    graph->lowest = graph->highest = NAN;
    graph->serial = window_serial(window);
    graph->uptime_nanoseconds = sample_moment(window_latest(window))->uptime_nanoseconds;
    read_values(graph, graph->values[0], (GraphSource){window, row, plan->field}, new_count);
    if (plan->mirrored != NULL) {
        read_values(graph, graph->values[1], (GraphSource){window, row, plan->mirrored}, new_count);
    }
}

// Steady work is worth seeing, but a level that stands still is not.
bool graph_is_flat(const Graph *graph)
{
    const Field *field = graph->plan->field;
    const double floor = hue_of(field) == STYLE_MEMORY && field->role != USE_SATURATION &&
                                 field->unit != UNIT_BYTES_PER_SECOND
                             ? graph->lowest
                             : 0;
    return !(graph->highest - floor >= LEAST_MOVEMENT * scale_top(field, graph->highest));
}

static Ages ages_of(Deal deal, size_t first_dot, size_t dots, size_t count)
{
    const size_t first = first_dot * deal.per_dot;
    return (Ages){first - MIN(first, deal.missing),
                  MIN(first + dots * deal.per_dot - deal.missing, count)};
}

// The highest, so that no spike is lost.
static double value_at(const Graph *graph, size_t side, Deal deal, size_t dot)
{
    const Ages ages = ages_of(deal, dot, 1, graph->count);
    double highest = NAN;
    for (size_t age = ages.first; age < ages.end; age++) {
        const double value = graph->values[side][age];
        highest = isnan(highest) || value > highest ? value : highest;
    }
    return highest;
}

// A cell with so many dots in each column, from its bottom or its top.
static wchar_t dots_cell(int left, int right, bool hangs)
{
    static const uint8_t columns[2][DOTS_ACROSS][DOTS_HIGH + 1] = {
        {{0, 0x40, 0x44, 0x46, 0x47}, {0, 0x80, 0xa0, 0xb0, 0xb8}},
        {{0, 0x01, 0x03, 0x07, 0x47}, {0, 0x08, 0x18, 0x38, 0xb8}},
    };
    left = MAX(0, MIN(left, DOTS_HIGH));
    right = MAX(0, MIN(right, DOTS_HIGH));
    if (symbols()->coarse_dots[hangs] != NULL) {
        return symbols()->coarse_dots[hangs][MAX(left, right)];
    }
    return (wchar_t)(0x2800 | columns[hangs][0][left] | columns[hangs][1][right]);
}

static void draw_dots(const Graph *graph, size_t side, Deal deal, Area area, double top)
{
    const bool hangs = side == 1;
    const Style hue = hue_of(graph->plan->field);
    const int steps = DOTS_HIGH * area.height;
    for (size_t dot = 0; area.width > 0; dot += DOTS_ACROSS) {
        Area column = take_right(&area, 1);
        const double later = value_at(graph, side, deal, dot);
        const double earlier = value_at(graph, side, deal, dot + 1);
        int right = steps_of(later, top, steps);
        int left = steps_of(earlier, top, steps);
        // The floor shows that zero was measured.
        const bool is_floor = left == 0 && right == 0 && !hangs;
        right = is_floor ? !isnan(later) : right;
        left = is_floor ? !isnan(earlier) : left;
        for (; left > 0 || right > 0; left -= DOTS_HIGH, right -= DOTS_HIGH) {
            Area cell = hangs ? take_top(&column, 1) : take_bottom(&column, 1);
            put_symbol(&cell,
                       is_floor ? STYLE_RULE
                       : hangs  ? soft_tone(hue)
                                : hue,
                       dots_cell(left, right, hangs));
        }
    }
}

static void draw_scale(Area area, const GraphPlan *plan, double top)
{
    const Unit unit = plan->field->unit;
    const bool is_plain = unit == UNIT_PERCENT || unit == UNIT_NUMBER || unit == UNIT_COUNT;
    const NumberText number = format_number(is_plain ? UNIT_COUNT : unit, top);
    take_right(&area, 1);
    Area ends[] = {take_line(&area), take_bottom(&area, plan->mirrored != NULL)};
    for (size_t index = 0; index < LENGTH_OF(ends); index++) {
        put_right(&ends[index], STYLE_FAINT, unit == UNIT_PERCENT ? "%" : "");
        put_right(&ends[index], STYLE_FAINT, number.text);
    }
}

static void put_ticks(Area line, double seconds_per_column)
{
    static const int rounds[] = {1,   2,   5,   10,   15,   30,       60,
                                 120, 300, 600, 1800, 3600, 4 * 3600, 86400};
    size_t choice = 0;
    while (choice + 1 < LENGTH_OF(rounds) &&
           rounds[choice] < LEAST_TICK_COLUMNS * seconds_per_column) {
        choice++;
    }
    const int step = rounds[choice];
    const int width = line.width;
    put_right(&line, STYLE_FAINT, "now");
    for (int seconds = step; step >= LEAST_TICK_COLUMNS * seconds_per_column &&
                             seconds < (width - 2) * seconds_per_column;
         seconds += step) {
        const int unit = seconds % 3600 == 0 ? 3600 : seconds % 60 == 0 ? 60 : 1;
        Area place = line;
        take_left(&place, width - 2 - (int)lround(seconds / seconds_per_column));
        put_format(&place, STYLE_FAINT, "-%d%c", seconds / unit,
                   unit == 1    ? 's'
                   : unit == 60 ? 'm'
                                : 'h');
    }
}

// Where a warning began, its sign, and from there a line for as long as it stood.
static void put_findings(Area line, const Window *window, Deal deal, size_t count)
{
    for (size_t dot = 0; line.width > 0; dot += DOTS_ACROSS) {
        Area cell = take_right(&line, 1);
        const Ages ages = ages_of(deal, dot, DOTS_ACROSS, count);
        const Severity severity = window_severity(window, ages.first, ages.end);
        if (severity > SEVERITY_NOTE) {
            const bool begins = window_severity(window, ages.end, ages.end + 1) < severity;
            put_symbol(&cell, style_of_severity(severity),
                       begins ? symbol_of_severity(severity) : symbols()->bar);
        }
    }
}

static void put_both_latest(Area *rule, const Graph *graph)
{
    const GraphPlan *plan = graph->plan;
    const Style hue = hue_of(plan->field);
    NumberText values[2];
    int columns = -1;
    for (size_t side = 0; side < 2; side++) {
        values[side] = format_number(plan->field->unit, graph->values[side][0]);
        columns += text_columns(plan->words[side]) + text_columns(values[side].text) + 3;
    }
    Area gap = take_rule_right(rule, columns);
    for (size_t side = 0; side < 2; side++) {
        put_symbol(&gap, side == 0 ? hue : soft_tone(hue),
                   side == 0 ? symbols()->up : symbols()->down);
        put_format(&gap, STYLE_FAINT, "%s ", plan->words[side]);
        put_text(&gap, STYLE_STRONG, values[side].text);
        take_left(&gap, 1);
    }
}

static void draw_title(const Graph *graph, Area line)
{
    const GraphPlan *plan = graph->plan;
    Area rule = draw_rule(line);
    if (graph->count > 0 && plan->mirrored != NULL) {
        put_both_latest(&rule, graph);
    } else if (graph->count > 0) {
        const NumberText latest = format_quantity(plan->field->unit, graph->values[0][0]);
        Area gap = take_rule_right(&rule, text_columns(latest.text));
        put_text(&gap, STYLE_STRONG, latest.text);
    }
    put_rule_title(&rule, hue_of(plan->field), plan->title);
}

void graph_draw(const Graph *graph, Area area, const Window *window)
{
    if (area.height < 3 || area.width <= 2 * SCALE_COLUMNS) {
        return;
    }
    draw_title(graph, take_line(&area));
    Area scale = take_left(&area, SCALE_COLUMNS);
    const Area axis = take_bottom(&area, 1);
    take_bottom(&scale, 1);
    const double top = scale_top(graph->plan->field, graph->highest);
    draw_scale(scale, graph->plan, top);

    const size_t per_dot = MAX(1, howmany(graph->count, (size_t)(DOTS_ACROSS * area.width)));
    const Deal deal = {per_dot, per_dot - 1 - window_serial(window) % per_dot};
    if (graph->plan->mirrored != NULL) {
        draw_dots(graph, 1, deal, take_bottom(&area, area.height / 2), top);
    }
    Area rest = area;
    Area unseen = take_bottom(&rest, 1);
    put_repeated(&unseen, STYLE_RULE, symbols()->bar_track,
                 area.width - (int)howmany(graph->count + deal.missing, DOTS_ACROSS * per_dot));
    draw_dots(graph, 0, deal, area, top);
    put_findings(axis, window, deal, graph->count);
    if (graph->count > 0) {
        const double interval_seconds =
            window_seconds_of(window, graph->count) / (double)graph->count;
        put_ticks(axis, interval_seconds * (double)(DOTS_ACROSS * per_dot));
    }
}
