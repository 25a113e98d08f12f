#include "ui/tui/widgets/cpu_map.h"

#include "model/format.h"
#include "tables/cpu.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/value_style.h"

enum {
    LABEL_COLUMNS = 11,
    VALUE_COLUMNS = 4,
    METER_GAP = 2,
    LEAST_METER_COLUMNS = 12, // with its two numbers
    MOST_METER_COLUMNS = 36,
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

Meter cpu_meter(const Reading *cpu)
{
    const double busy = reading_number(cpu, &cpu_busy_pct);
    const double user = at_most(reading_number(cpu, &cpu_user_pct) +
                                    known_or_zero(reading_number(cpu, &cpu_nice_pct)) +
                                    known_or_zero(reading_number(cpu, &cpu_guest_pct)),
                                busy);
    return (Meter){STYLE_CPU, {user, busy - user, reading_number(cpu, &cpu_iowait_pct)}};
}

static void draw_meters(Area line, const Readings *cpus, int first, int end, int in_line)
{
    const int width = MIN((line.width + METER_GAP) / in_line, MOST_METER_COLUMNS);
    const int last_number = cpu_number(cpus, (int)cpus->count - 1);
    const int digits = last_number < 10 ? 1 : last_number < 100 ? 2 : 3;
    for (int index = first; index < end; index++) {
        Area cell = take_left(&line, width - METER_GAP);
        take_left(&line, METER_GAP);
        put_format(&cell, STYLE_FAINT, "%*d ", digits, cpu_number(cpus, index));
        const double busy = busy_percent(cpus, index);
        Area value = take_right(&cell, VALUE_COLUMNS + 1);
        put_format(&value, style_of_share(busy), " %s%s",
                   format_number(UNIT_COUNT, round(busy)).text, isnan(busy) ? "" : "%");
        draw_meter(cell, cpu_meter(&cpus->items[index]));
    }
}

static void put_heat(Area *line, double percent)
{
    const int heat =
        isnan(percent) ? 0 : 1 + (int)lround(at_most(percent / 100, 1) * (HEAT_STEPS - 1));
    const Style style = is_high_load(percent) ? STYLE_WARM : heat > 1 ? STYLE_CPU : STYLE_RULE;
    put_symbol(line, style, symbols()->heats[heat]);
}

static void draw_cells(Area line, const Readings *cpus, int first, int end, int cpus_in_cell)
{
    for (int cell = 1; first < end; cell++) {
        double busiest = NAN;
        for (const int next = MIN(first + cpus_in_cell, end); first < next; first++) {
            busiest = fmax(busiest, busy_percent(cpus, first));
        }
        put_heat(&line, busiest);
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

// In line with the resources above, unless 64 cells need that column.
static int indent_within(int width)
{
    return width > 80 ? 1 : 0;
}

CpuMap place_cpu_map(Area *area, const Sample *sample, int max_lines)
{
    const int count = (int)sample_table(sample, &cpu_table)->count;
    const int room = area->width - indent_within(area->width) - LABEL_COLUMNS;
    if (count == 0 || max_lines <= 0 || room < CELLS_IN_GROUP) {
        return (CpuMap){};
    }
    const int meter_lines = howmany(count, (room + METER_GAP) / (LEAST_METER_COLUMNS + METER_GAP));
    if (meter_lines <= max_lines) {
        return (CpuMap){take_top(area, meter_lines), 0, howmany(count, meter_lines)};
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

static void put_legend(Area line)
{
    Area legend = take_right(&line, (int)strlen("0% 12345 100%"));
    if (line.width >= METER_GAP) {
        put_text(&legend, STYLE_FAINT, "0% ");
        for (int step = 0; step < HEAT_STEPS; step++) {
            put_heat(&legend, 100.0 * step / (HEAT_STEPS - 1));
        }
        put_text(&legend, STYLE_FAINT, " 100%");
    }
}

void draw_cpu_map(const CpuMap *map, const Sample *sample)
{
    const Readings *cpus = sample_table(sample, &cpu_table);
    const int count = (int)cpus->count;
    Area area = map->area;
    take_left(&area, indent_within(area.width));
    for (int first = 0; first < count && area.height > 0; first += map->cpus_in_line) {
        const int end = MIN(first + map->cpus_in_line, count);
        Area line = take_line(&area);
        Area label = take_left(&line, LABEL_COLUMNS);
        if (map->cpus_in_cell == 0) {
            put_text(&label, STYLE_FAINT, first == 0 ? "per CPU" : "");
            draw_meters(line, cpus, first, end, map->cpus_in_line);
            continue;
        }
        put_format(&label, STYLE_FAINT, "%s%d-%d", first == 0 ? "CPU " : "",
                   cpu_number(cpus, first), cpu_number(cpus, end - 1));
        const int cells = howmany(end - first, map->cpus_in_cell);
        draw_cells(take_left(&line, cells + cells / CELLS_IN_GROUP), cpus, first, end,
                   map->cpus_in_cell);
        if (first == 0) {
            put_legend(line);
        }
    }
    if (map->cpus_in_cell > 1) {
        take_left(&area, LABEL_COLUMNS);
        put_format(&area, STYLE_FAINT, "Each cell is the busiest of %d CPUs.", map->cpus_in_cell);
    }
}
