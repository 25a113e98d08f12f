// Each GPU, and the tasks that use them most.
#include "tables/gpu.h"
#include "tables/system.h"
#include "ui/tui/pane/pane.h"

static const GraphPlan graphs[] = {
    {"Busiest GPU", &system_busiest_gpu_pct},
    {"Fullest GPU's memory", &system_fullest_gpu_pct},
};

static const Field *const rare_fields[] = {&gpu_throttle, &gpu_errors, &gpu_model, NULL};
static const Devices gpus = {"GPUs", &gpu_busy_pct, &gpu_memory_used_bytes,
                             .rare_fields = rare_fields};

static void update(Pane *pane, Plan *plan, Area area)
{
    place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    pane_place_devices(pane, plan, &area, &gpus, MAX(3, area.height / 2));
    pane_place_tasks(pane, plan, area);
}

const PaneKind gpu_pane = {&gpu_screen, update};
