// Utilization, saturation and errors of every resource, above the busiest tasks.
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/system.h"
#include "ui/tui/pane/scope.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/finding.h"
#include "ui/tui/widgets/resources.h"
#include "ui/tui/widgets/rule.h"
#include "ui/views/rows.h"
#include "ui/views/use_summary.h"

#include <stdio.h>

enum { TALL_LINES = 26 };

typedef struct OverviewPane {
    Pane pane;
    Area resources;
    CpuMap map;
    Area findings; // all that was left for them, of which they take the top
} OverviewPane;

static const GraphPlan graphs[] = {
    {"CPU", &system_busy_pct},
    {"Disk", &system_disk_read_bytes_per_s, &system_disk_write_bytes_per_s, {"read", "write"}},
    {"Network", &system_net_rx_bytes_per_s, &system_net_tx_bytes_per_s, {"in", "out"}},
    {"Memory", &memory_used_pct},
    {"GPU", &system_busiest_gpu_pct},
    {"Loopback", &net_rx_bytes_per_s, .row_in = loopback_link},
};

// The verdict has the first one.
static void put_lesser_findings(Area *area, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    if (findings->count <= 1) {
        return;
    }
    Area rule = draw_rule(take_line(area));
    put_rule_title(&rule, STYLE_STRONG, "More findings");
    Area room = *area;
    room.height /= 6;
    size_t shown = 1;
    for (; shown < findings->count && room.height > 0; shown++) {
        put_finding(&room, &findings->items[shown]);
    }
    take_top(area, room.y - area->y);
    if (shown < findings->count) {
        char remark[48];
        snprintf(remark, sizeof remark, "%zu more: key 6 lists all", findings->count - shown);
        put_rule_remark(&rule, remark);
    }
}

// One who asks for certain tasks gets them all.
static bool lists_all(const Pane *pane, const Options *options)
{
    return is_filtered(options) || options->pids.count > 0 || options->shows_tree ||
           options->group_by != NULL || pane->scope.value != NULL || pane->has_been_searched;
}

static void update(Pane *pane, Plan *plan, Area area)
{
    OverviewPane *overview = (OverviewPane *)pane;
    const Sample *sample = plan->scene->sample;
    const bool is_tall = area.height >= TALL_LINES;
    use_summary_want(&plan->wants);
    overview->resources = take_top(&area, resource_lines(sample));
    overview->map = place_cpu_map(&area, sample, is_tall ? 4 : area.height / 7);
    overview->findings = area;
    Area rest = area_for_measuring(area);
    put_lesser_findings(&rest, sample);
    take_top(&area, rest.y - area.y);
    if (is_tall) {
        place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    }
    pane->has_been_searched |= pane->tasks.search.text != NULL;
    pane->lists_only_notable = !lists_all(pane, plan->scene->options);
    pane_place_tasks(pane, plan, area);
}

static void draw(const Pane *pane, const Scene *scene)
{
    const OverviewPane *overview = (const OverviewPane *)pane;
    draw_resources(overview->resources, scene->window);
    draw_cpu_map(&overview->map, scene->sample);
    Area findings = overview->findings;
    put_lesser_findings(&findings, scene->sample);
}

const PaneKind overview_pane = {&overview_screen, update, draw, sizeof(OverviewPane)};
