// Utilization, saturation and errors of every resource, above the busiest tasks.
#include "model/format.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/finding.h"
#include "ui/views/use_summary.h"

enum {
    NAME_COLUMNS = 11,
    VALUE_COLUMNS = 7,
    GAP_COLUMNS = 2,
    MAX_SUMMARY_COLUMNS = 160,
    MAX_BAR_COLUMNS = 30,
    LEAST_COLUMNS_FOR_TREND = 12,
    TALL_LINES = 34,
};

typedef struct WordColumns {
    int least_width; // of the whole line
    int saturation, errors, device;
} WordColumns;

typedef struct SummaryCells {
    Area name, bar, value, trend, saturation, errors, device;
} SummaryCells;

typedef struct OverviewPane {
    Pane pane;
    Area resources;
    CpuMap map;
    Area findings; // all that was left for them, of which they take the top
} OverviewPane;

static const Figure graphs[] = {
    {"CPU busy", &system_busy_pct},
    {"Memory used", &memory_used_pct},
    {"Disk traffic", &system_disk_bytes_per_s},
    {"Network traffic", &system_net_bytes_per_s},
};

// The first that the line is wide enough for.
static const WordColumns *word_columns_for(int width)
{
    static const WordColumns choices[] = {
        {118, 34, 16, 16}, {68, 26, 12, 7}, {53, 26, 12}, {39, 26}, {0}};
    const WordColumns *choice = choices;
    while (width < choice->least_width) {
        choice++;
    }
    return choice;
}

// Words get their room first, and the pictures share the rest.
static SummaryCells cut_line(Area line)
{
    line.width = MIN(line.width, MAX_SUMMARY_COLUMNS);
    const WordColumns *words = word_columns_for(line.width);
    SummaryCells cells = {.name = take_left(&line, NAME_COLUMNS)};
    cells.device = take_right(&line, words->device);
    cells.errors = take_right(&line, words->errors);
    cells.saturation = take_right(&line, words->saturation);
    take_right(&line, GAP_COLUMNS);
    const int pictures = line.width - VALUE_COLUMNS;
    cells.bar = take_left(&line, pictures < LEAST_COLUMNS_FOR_TREND
                                     ? pictures
                                     : MIN(pictures * 3 / 5, MAX_BAR_COLUMNS));
    cells.value = take_left(&line, VALUE_COLUMNS);
    cells.trend = line;
    take_right(&cells.value, 1);
    take_right(&cells.saturation, 1);
    take_right(&cells.errors, 1);
    return cells;
}

static void draw_titles(Area line, bool names_device)
{
    SummaryCells cells = cut_line(line);
    cells.bar.width = cells.trend.x - cells.bar.x;
    put_text(&cells.bar, STYLE_HEADING, "UTILIZATION");
    put_text(&cells.saturation, STYLE_HEADING, "SATURATION");
    put_text(&cells.errors, STYLE_HEADING, "ERRORS");
    put_text(&cells.device, STYLE_HEADING, names_device ? "BUSIEST" : "");
}

static void put_utilization(Area *cell, const UseLine *use)
{
    if (!isnan(use->utilization)) {
        put_right(cell, STYLE_STRONG, use->field->unit == UNIT_PERCENT ? "%" : "/s");
    }
    const Unit unit = use->field->unit == UNIT_PERCENT ? UNIT_COUNT : use->field->unit;
    put_right(cell, STYLE_STRONG, format_number(unit, use->utilization).text);
}

static void draw_resource(Area line, const Scene *scene, const UseLine *use)
{
    SummaryCells cells = cut_line(line);
    const Style alarm = use->alarm != NULL ? style_of_finding(use->alarm) : STYLE_PLAIN;
    put_text(&cells.name, alarm, use->name);
    if (use->field->unit == UNIT_PERCENT) {
        draw_bar(cells.bar, use->utilization);
    } else if (!isnan(use->utilization)) {
        put_text(&cells.bar, STYLE_FAINT, cells.bar.width > 12 ? "speed unknown" : "speed ?");
    }
    put_utilization(&cells.value, use);
    draw_sparkline(cells.trend, (GraphSource){scene->window, use->row, use->field});
    if (use->alarm != NULL) {
        put_severity(&cells.saturation, use->alarm);
    }
    put_clauses(&cells.saturation, alarm, use->saturation);
    put_text(&cells.errors, use->has_errors ? STYLE_WARNING : STYLE_FAINT, use->errors);
    put_text(&cells.device, STYLE_FAINT, use->device);
}

static void draw_resources(Area area, const Scene *scene)
{
    const Area titles = take_line(&area);
    bool names_device = false;
    for (Resource resource = 0; resource < resource_count(scene->sample); resource++) {
        const UseLine use = use_line(scene->sample, resource);
        draw_resource(take_line(&area), scene, &use);
        names_device |= use.device[0] != '\0';
    }
    draw_titles(titles, names_device);
}

// The verdict has the first one.
static void put_lesser_findings(Area *area, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    Area room = *area;
    room.height /= 6;
    size_t shown = 1;
    for (; shown < findings->count && room.height > 0; shown++) {
        put_finding(&room, &findings->items[shown]);
    }
    take_top(area, room.y - area->y);
    if (findings->count > 1) {
        Area gap = take_line(area);
        if (shown < findings->count) {
            put_format(&gap, STYLE_FAINT, "  %zu more: key 6 lists all.", findings->count - shown);
        }
    }
}

static void update(Pane *pane, Plan *plan, Area area)
{
    OverviewPane *overview = (OverviewPane *)pane;
    const Sample *sample = plan->scene->sample;
    const bool is_tall = area.height >= TALL_LINES;
    use_summary_want(&plan->wants);
    overview->resources = take_top(&area, 1 + (int)resource_count(sample));
    overview->map = place_cpu_map(&area, sample, is_tall ? 8 : area.height / 7);
    take_line(&area);
    overview->findings = area;
    Area rest = area_for_measuring(area);
    put_lesser_findings(&rest, sample);
    take_top(&area, rest.y - area.y);
    if (is_tall) {
        pane->layout.graphs = place_graphs(&area, graphs, LENGTH_OF(graphs));
    }
    pane_place_tasks(pane, plan, area);
}

static void draw(const Pane *pane, const Scene *scene)
{
    const OverviewPane *overview = (const OverviewPane *)pane;
    draw_resources(overview->resources, scene);
    draw_cpu_map(&overview->map, scene->sample);
    Area findings = overview->findings;
    put_lesser_findings(&findings, scene->sample);
}

const PaneKind overview_pane = {&overview_screen, update, draw, sizeof(OverviewPane)};
