// All CPUs together, each on its own, and the tasks that use them most.
#include "tables/cpu.h"
#include "tables/numa.h"
#include "tables/sensor.h"
#include "tables/system.h"
#include "ui/tui/dashboard.h"
#include "ui/tui/overlays/table_view.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/equipment.h"
#include "ui/tui/widgets/figures.h"

static const Figure graphs[] = {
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

static const Devices cpus = {&cpu_busy_pct, &cpu_busy_pct, .rare_fields = clock_fields};

static const Devices cpus_with_counters = {
    &cpu_busy_pct, &cpu_busy_pct,
    .more_fields =
        (const Field *const[]){&cpu_ipc, &cpu_branch_miss_pct, &cpu_cache_miss_pct, NULL},
    .rare_fields = clock_fields};

static bool shows_counters;

static void toggle_counters(Dashboard *dashboard, const Action *)
{
    shows_counters = !shows_counters;
    if (shows_counters) {
        dashboard_say(dashboard, STYLE_PLAIN,
                      "Hardware counters are on. If they stay unknown, key 0 says why.");
    }
}

static void show_sensors(Dashboard *dashboard, const Action *)
{
    static const TableViewKind sensors = {"Sensors", &sensor_temperature_celsius, &sensor_chip,
                                          "This machine has no sensors."};
    table_view_open(dashboard, &sensors);
}

static const Action actions[] = {
    {"sensors", "E", "All sensors", show_sensors},
    {"cpu-counters", "e", "IPC and miss rates", toggle_counters},
};

static const ActionGroup cpu_actions = ACTION_GROUP("CPU", actions);

static void draw(Pane *pane, Dashboard *dashboard, Area area)
{
    const Feed *feed = dashboard->feed;
    put_graphs(&area, feed, graphs, LENGTH_OF(graphs));
    put_figures(&area, feed->sample, figures, LENGTH_OF(figures));
    put_sensors(&area, dashboard, MIN(area.height / 12, 3));
    put_small_table(&area, dashboard, &numa_table, area.height / 4);
    const int bottom = area.y + area.height * 3 / 5;
    if ((int)sample_table(feed->sample, &cpu_table)->count >= bottom - area.y) {
        put_cpu_map(&area, feed->sample, MAX(1, area.height / 5));
        take_top(&area, area.height > 16 ? 1 : 0);
    }
    pane_put_devices(pane, dashboard, &area, shows_counters ? &cpus_with_counters : &cpus,
                     MAX(3, bottom - area.y));
    pane_draw_tasks(pane, dashboard, area);
}

const PaneKind cpu_pane = {&cpu_screen, draw, &cpu_actions};
