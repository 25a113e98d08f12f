// A heat map of interrupts: a row for each source, a column for each CPU. Below it, the kernel
// threads that serve them.
#include "tables/irq.h"
#include "model/format.h"
#include "tables/cpu.h"
#include "tables/system.h"
#include "ui/tui/pane/pane.h"
#include "ui/views/rows.h"

enum {
    NUMBER_COLUMNS = 7, // a cell with room for its shade and its figure
    MIN_LABEL_COLUMNS = 5,
    LEAST_LINES_FOR_TASKS = 12,
    TEXT_COLUMNS = 46, // what the map leaves for names, counts and affinities
};

typedef struct HeatMap {
    const Readings *cpus;
    const Readings *cells;
    int cpus_in_cell;
    int cell_columns;
} HeatMap;

typedef struct IrqPane {
    Pane pane;
    HeatMap map;
    Area legend;
} IrqPane;

static const GraphPlan graphs[] = {
    {"Interrupts", &system_interrupts_per_s},
    {"Time in interrupts, busiest CPU", &system_busiest_interrupt_pct},
    {"Softirqs", &system_softirqs_per_s},
    {"Packet work cut short", &system_squeezes_per_s},
};

static const ShownField columns[] = {
    {&irq_name},        {&irq_count_per_s}, {&irq_busiest_cpu, 3}, {&irq_busiest_cpu_pct, 4},
    {&irq_affinity, 2}, {&irq_kind, 5},     {&irq_device, 1},
};

// Each shade is ten times the one before, so a picture means the same on every machine.
static const char *const heat_names[HEAT_STEPS + 1] = {"", "1", "10", "100", "1k", "10k"};

static int heat_of(double per_second)
{
    return per_second > 0 ? MAX(1, MIN(1 + (int)log10(per_second), HEAT_STEPS)) : 0;
}

static void put_heat(Area *line, int heat, int width)
{
    put_repeated(line, heat == HEAT_STEPS ? STYLE_WARNING : STYLE_CHART, symbols()->heats[heat],
                 width);
}

static int cell_count(const HeatMap *map)
{
    return ((int)map->cpus->count + map->cpus_in_cell - 1) / map->cpus_in_cell;
}

static HeatMap plan_map(const Sample *sample, int room)
{
    HeatMap map = {sample_table(sample, &cpu_table), sample_table(sample, &irq_cpu_table), 1};
    while (cell_count(&map) > MAX(room, 1)) {
        map.cpus_in_cell *= 2;
    }
    const int widest = room / MAX(cell_count(&map), 1);
    map.cell_columns = widest >= NUMBER_COLUMNS ? NUMBER_COLUMNS : MIN(widest, 3);
    return map;
}

static void draw_cpu_numbers(const HeatMap *map, Area line)
{
    int step = 1;
    while (step * map->cell_columns < MIN_LABEL_COLUMNS) {
        step *= 2;
    }
    for (int cell = 0; cell < cell_count(map); cell += step) {
        Area label = take_left(&line, step * map->cell_columns);
        const int cpu = (int)map->cpus->items[(ptrdiff_t)cell * map->cpus_in_cell].now->key.major;
        const bool is_named = map->cell_columns == NUMBER_COLUMNS;
        put_format(&label, STYLE_HEADING, "%s%d", is_named ? "CPU" : "", cpu);
    }
}

static void draw_heat_cell(const HeatMap *map, Area line, int cell, double per_second)
{
    take_left(&line, cell * map->cell_columns);
    const bool has_number = map->cell_columns == NUMBER_COLUMNS;
    put_heat(&line, heat_of(per_second), has_number ? 1 : map->cell_columns);
    if (has_number && per_second > 0) {
        put_format(&line, STYLE_PLAIN, " %s", format_number(UNIT_PER_SECOND, per_second).text);
    }
}

static void draw_heat(const void *context, Area line, const ListRow *source)
{
    const HeatMap *map = context;
    if (source == NULL) {
        draw_cpu_numbers(map, line);
        return;
    }
    const Key key = source->reading->now->key;
    size_t cpu = 0;
    int latest_cell = -1;
    double hottest = 0;
    for (size_t index = readings_lower_bound(map->cells, key);
         index < map->cells->count && map->cells->items[index].now->key.major == key.major;
         index++) {
        const Reading *count = &map->cells->items[index];
        while (cpu + 1 < map->cpus->count &&
               map->cpus->items[cpu].now->key.major < count->now->key.minor) {
            cpu++;
        }
        const int cell = (int)cpu / map->cpus_in_cell;
        const double per_second = reading_number(count, &irq_cpu_count_per_s);
        if (per_second > (cell == latest_cell ? hottest : 0)) {
            draw_heat_cell(map, line, cell, per_second);
            latest_cell = cell;
            hottest = per_second;
        }
    }
}

static void draw_legend(const Pane *pane, const Scene *)
{
    const IrqPane *irq = (const IrqPane *)pane;
    Area line = irq->legend;
    put_text(&line, STYLE_FAINT, "Per second, from");
    for (int heat = 1; heat <= HEAT_STEPS; heat++) {
        take_left(&line, 2);
        put_heat(&line, heat, 1);
        put_format(&line, STYLE_FAINT, " %s", heat_names[heat]);
    }
    if (irq->map.cpus_in_cell > 1) {
        put_format(&line, STYLE_FAINT, "  (busiest of %d CPUs)", irq->map.cpus_in_cell);
    }
}

static void place_heat_map(IrqPane *irq, Plan *plan, Area *area, int max_lines)
{
    const Sample *sample = plan->scene->sample;
    List *list = &irq->pane.devices;
    list->query = rows_query(plan->scene->options, &irq_table, &irq_count_per_s);
    list->fields.count = 0;
    shown_add(&list->fields, columns, LENGTH_OF(columns));
    irq->map = plan_map(sample, MAX(area->width - TEXT_COLUMNS, area->width / 4));
    list->picture = (Picture){cell_count(&irq->map) * irq->map.cell_columns, &irq_count_per_s,
                              draw_heat, &irq->map};
    list->when_empty = "No interrupts can be read: key 0 says why.";
    const int legend_lines = max_lines > 6 ? 1 : 0;
    pane_place_list(&irq->pane, plan, list,
                    take_top(area, list_lines_needed(list, sample, max_lines - legend_lines)));
    irq->legend = take_top(area, legend_lines);
}

static void update(Pane *pane, Plan *plan, Area area)
{
    wants_add_table(&plan->wants, &irq_cpu_table);
    place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    const int task_lines = area.height >= LEAST_LINES_FOR_TASKS ? area.height / 3 : 0;
    place_heat_map((IrqPane *)pane, plan, &area, area.height - task_lines);
    pane_place_tasks(pane, plan, area);
}

const PaneKind irq_pane = {&irq_screen, update, draw_legend, sizeof(IrqPane),
                           .starts_on_devices = true};
