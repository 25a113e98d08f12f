#include "ui/tui/widgets/cpu_map.h"

#include "tables/cpu.h"
#include "ui/tui/widgets/chart.h"

enum {
    LABEL_COLUMNS = 11,
    MIN_BAR_COLUMNS = 8, // with its number and gap
    MAX_BAR_COLUMNS = 21,
    CELLS_IN_GROUP = 16,
};

static double busy_percent(const Readings *cpus, int index)
{
    return reading_number(&cpus->items[index], &cpu_busy_pct);
}

static int cpu_number(const Readings *cpus, int index)
{
    return (int)cpus->items[index].now->key.major;
}

static void draw_bars(Area line, const Readings *cpus)
{
    const int width = MIN(line.width / (int)cpus->count, MAX_BAR_COLUMNS);
    for (int index = 0; index < (int)cpus->count; index++) {
        Area cell = take_left(&line, width);
        put_format(&cell, STYLE_FAINT, "%d ", cpu_number(cpus, index));
        take_right(&cell, width > MIN_BAR_COLUMNS ? 2 : 1);
        draw_bar(cell, busy_percent(cpus, index));
    }
}

static void draw_cells(Area line, const Readings *cpus, int first, int end, int cpus_in_cell)
{
    for (int cell = 1; first < end; cell++) {
        double busiest = NAN;
        for (const int next = MIN(first + cpus_in_cell, end); first < next; first++) {
            busiest = fmax(busiest, busy_percent(cpus, first));
        }
        put_level(&line, busiest);
        take_left(&line, cell % CELLS_IN_GROUP == 0 ? 1 : 0);
    }
}

// A power of two, so that lines begin at round numbers.
static int cells_within(int columns)
{
    int cells = CELLS_IN_GROUP;
    while (2 * (cells + cells / CELLS_IN_GROUP) - 1 <= columns) {
        cells *= 2;
    }
    return cells;
}

CpuMap place_cpu_map(Area *area, const Sample *sample, int max_lines)
{
    const int count = (int)sample_table(sample, &cpu_table)->count;
    const int room = area->width - LABEL_COLUMNS;
    if (count == 0 || max_lines <= 0 || room < CELLS_IN_GROUP) {
        return (CpuMap){};
    }
    const int cells = cells_within(room);
    int cpus_in_cell = 1;
    while (cells * cpus_in_cell * max_lines < count) {
        cpus_in_cell *= 2;
    }
    const int cpus_in_line = cells * cpus_in_cell;
    const int lines = howmany(count, cpus_in_line) + (cpus_in_cell > 1);
    return (CpuMap){take_top(area, lines), cpus_in_cell, cpus_in_line};
}

void draw_cpu_map(const CpuMap *map, const Sample *sample)
{
    const Readings *cpus = sample_table(sample, &cpu_table);
    const int count = (int)cpus->count;
    Area area = map->area;
    for (int first = 0; first < count && area.height > 0; first += map->cpus_in_line) {
        const int end = MIN(first + map->cpus_in_line, count);
        Area line = take_line(&area);
        Area label = take_left(&line, LABEL_COLUMNS);
        if (count <= map->cpus_in_line && map->cpus_in_cell == 1) {
            put_text(&label, STYLE_FAINT, "per CPU");
        } else {
            put_format(&label, STYLE_FAINT, "%s%d-%d", first == 0 ? "CPU " : "",
                       cpu_number(cpus, first), cpu_number(cpus, end - 1));
        }
        if (count * MIN_BAR_COLUMNS <= line.width) {
            draw_bars(line, cpus);
        } else {
            draw_cells(line, cpus, first, end, map->cpus_in_cell);
        }
    }
    if (map->cpus_in_cell > 1) {
        take_left(&area, LABEL_COLUMNS);
        put_format(&area, STYLE_FAINT, "Each cell is the busiest of %d CPUs.", map->cpus_in_cell);
    }
}
