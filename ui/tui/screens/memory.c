// Where memory is, how hard it is to come by, and the tasks that hold most.
#include "tables/memory.h"
#include "tables/numa.h"
#include "tables/swap.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/widgets/equipment.h"

enum {
    LINES_FOR_GRAPHS = 17 // with fewer, they would leave no room for tasks
};

typedef struct MemoryPane {
    Pane pane;
    SmallTable nodes;
    SmallTable swaps;
} MemoryPane;

static const GraphPlan graphs[] = {
    {"Used", &memory_used_pct},
    {"Stalled waiting for memory", &memory_pressure_pct},
    {"Swap", &memory_swap_in_bytes_per_s, &memory_swap_out_bytes_per_s, {"in", "out"}},
    {"Read again after eviction", &memory_refault_bytes_per_s},
};

static const FigureLine figures[] = {
    {"RAM",
     {{"total", &memory_total_bytes},
      {"used", &memory_used_bytes},
      {"available", &memory_available_bytes},
      {"free", &memory_free_bytes},
      {"anonymous", &memory_anonymous_bytes},
      {"active", &memory_active_bytes},
      {"inactive", &memory_inactive_bytes},
      {"locked", &memory_unevictable_bytes},
      {"committed", &memory_committed_bytes}}},
    {"Cache",
     {{"cache", &memory_cache_bytes},
      {"buffers", &memory_buffers_bytes},
      {"shared", &memory_shared_bytes},
      {"dirty", &memory_dirty_bytes},
      {"writeback", &memory_writeback_bytes},
      {"mapped", &memory_mapped_bytes},
      {"read/s", &memory_page_in_bytes_per_s},
      {"written/s", &memory_page_out_bytes_per_s}}},
    {"Swap",
     {{"total", &memory_swap_total_bytes},
      {"used", &memory_swap_used_bytes},
      {"in/s", &memory_swap_in_bytes_per_s},
      {"out/s", &memory_swap_out_bytes_per_s},
      {"free", &memory_swap_free_bytes},
      {"cached", &memory_swap_cached_bytes}}},
    {"Strain",
     {{"scans/s", &memory_scans_per_s},
      {"refault/s", &memory_refault_bytes_per_s},
      {"majflt/s", &memory_major_faults_per_s},
      {"OOM kills", &memory_oom_kills},
      {"reclaims/s", &memory_reclaimed_pages_per_s},
      {"stalls/s", &memory_allocation_stalls_per_s},
      {"faults/s", &memory_faults_per_s},
      {"all stall", &memory_full_pressure_pct}}},
    {"Kernel",
     {{"slab", &memory_slab_bytes},
      {"tables", &memory_page_table_bytes},
      {"huge pages", &memory_huge_total_bytes},
      {"THP", &memory_transparent_huge_bytes},
      {"huge free", &memory_huge_free_bytes},
      {"stacks", &memory_kernel_stack_bytes},
      {"fixed slab", &memory_slab_unreclaimable_bytes}}},
    // Last, since it is shown only while in use.
    {"Zswap",
     {{"in RAM", &memory_zswap_pool_bytes},
      {"stored", &memory_zswap_stored_bytes},
      {"in/s", &memory_zswap_in_bytes_per_s},
      {"out/s", &memory_zswap_out_bytes_per_s}}},
};

static void update(Pane *pane, Plan *plan, Area area)
{
    MemoryPane *memory = (MemoryPane *)pane;
    const Sample *sample = plan->scene->sample;
    const bool has_zswap = sample_number(sample, &memory_zswap_pool_bytes) > 0;
    const int table_lines =
        small_table_lines(sample, &numa_table) + small_table_lines(sample, &swap_table);
    if (table_lines == 0 || area.height - table_lines >= LINES_FOR_GRAPHS) {
        place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    }
    pane->layout.figures = place_figures(&area, figures, (int)LENGTH_OF(figures) - !has_zswap);
    small_table_place(&memory->nodes, &numa_table, &area, sample, &plan->wants, area.height / 3);
    small_table_place(&memory->swaps, &swap_table, &area, sample, &plan->wants, area.height / 3);
    pane_place_tasks(pane, plan, area);
}

static void draw(const Pane *pane, const Scene *)
{
    const MemoryPane *memory = (const MemoryPane *)pane;
    small_table_draw(&memory->nodes, "NUMA nodes");
    small_table_draw(&memory->swaps, "Swap");
}

static void free_members(Pane *pane)
{
    MemoryPane *memory = (MemoryPane *)pane;
    list_free(&memory->nodes.list);
    list_free(&memory->swaps.list);
}

const PaneKind memory_pane = {&memory_screen, update, draw, sizeof(MemoryPane), free_members};
