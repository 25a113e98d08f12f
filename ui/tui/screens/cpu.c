// All CPUs together, each on its own, and the tasks that use them most.
#include "tables/cpu.h"
#include "tables/numa.h"
#include "tables/sensor.h"
#include "tables/system.h"
#include "ui/tui/overlays/table_view.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/equipment.h"

typedef struct CpuPane {
    Pane pane;
    bool shows_counters;
    SensorLines sensors;
    SmallTable nodes;
    CpuMap map;
} CpuPane;

static const GraphPlan graphs[] = {
    {"Busy", &system_busy_pct},
    {"Stalled waiting for a CPU", &system_cpu_pressure_pct},
    {"In the kernel", &system_system_pct},
    {"Context switches", &system_context_switches_per_s},
};

static const FigureLine figures[] = {
    {"Time",
     {{"user", &system_user_pct},
      {"system", &system_system_pct},
      {"iowait", &system_iowait_pct},
      {"steal", &system_steal_pct},
      {"irq", &system_irq_pct},
      {"softirq", &system_softirq_pct},
      {"nice", &system_nice_pct},
      {"guest", &system_guest_pct},
      {"idle", &system_idle_pct}}},
    {"Tasks",
     {{"runnable", &system_run_queue},
      {"blocked", &system_blocked},
      {"switches/s", &system_context_switches_per_s},
      {"forks/s", &system_forks_per_s},
      {"waiting", &system_waiting},
      {"stalled", &system_cpu_pressure_pct},
      {"load", &system_load1}}},
};

static const Field *const clock_fields[] = {&cpu_frequency_hertz, &cpu_thermal_throttles, NULL};

static const Devices cpus = {"CPUs", &cpu_busy_pct, &cpu_busy_pct, .rare_fields = clock_fields};

static const Devices cpus_with_counters = {
    "CPUs", &cpu_busy_pct, &cpu_busy_pct,
    .more_fields =
        (const Field *const[]){&cpu_ipc, &cpu_branch_miss_pct, &cpu_cache_miss_pct, NULL},
    .rare_fields = clock_fields};

static void toggle_counters(void *state, const Input *input)
{
    CpuPane *cpu = state;
    cpu->shows_counters = !cpu->shows_counters;
    if (cpu->shows_counters) {
        status_say(input->status, STYLE_PLAIN,
                   "Hardware counters are on. If they stay unknown, key 0 says why.");
    }
}

static void show_sensors(void *, const Input *input)
{
    static const TableViewKind sensors = {"Sensors", &sensor_temperature_celsius, &sensor_chip,
                                          "This machine has no sensors."};
    table_view_open(input, &sensors);
}

static const Action actions[] = {
    {"sensors", "E", "All sensors", show_sensors},
    {"cpu-counters", "e", "IPC and miss rates", toggle_counters},
};

static const ActionGroup cpu_actions = ACTION_GROUP("CPU", actions);

static void update(Pane *pane, Plan *plan, Area area)
{
    CpuPane *cpu = (CpuPane *)pane;
    const Sample *sample = plan->scene->sample;
    wants_add_table(&plan->wants, &sensor_table);
    place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    pane->layout.figures = place_figures(&area, figures, LENGTH_OF(figures));
    sensor_lines_place(&cpu->sensors, &area, sample, MIN(area.height / 12, 3));
    small_table_place(&cpu->nodes, &numa_table, &area, sample, &plan->wants, area.height / 4);
    const int bottom = area.y + area.height * 3 / 5;
    cpu->map = (CpuMap){};
    if ((int)sample_table(sample, &cpu_table)->count >= bottom - area.y) {
        cpu->map = place_cpu_map(&area, sample, MAX(1, area.height / 5));
    }
    pane_place_devices(pane, plan, &area, cpu->shows_counters ? &cpus_with_counters : &cpus,
                       MAX(3, bottom - area.y));
    pane_place_tasks(pane, plan, area);
}

static void draw(const Pane *pane, const Scene *scene)
{
    const CpuPane *cpu = (const CpuPane *)pane;
    sensor_lines_draw(&cpu->sensors);
    small_table_draw(&cpu->nodes, "NUMA nodes");
    draw_cpu_map(&cpu->map, scene->sample);
}

static void free_members(Pane *pane)
{
    CpuPane *cpu = (CpuPane *)pane;
    selection_free(&cpu->sensors.sensors);
    list_free(&cpu->nodes.list);
}

const PaneKind cpu_pane = {&cpu_screen, update, draw, sizeof(CpuPane), free_members, &cpu_actions};
