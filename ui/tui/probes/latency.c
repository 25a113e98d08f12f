// Live latencies: the histogram of all, or of the selected thread or disk, above their list.
#include "ui/views/latency.h"
#include "tables/probes/latency.h"
#include "ui/tui/probes/list_view.h"
#include "ui/tui/widgets/histogram.h"

enum { LEAST_LIST_LINES = 4 };

typedef struct LatencyView {
    ProbeView probe;
    Area histogram;
} LatencyView;

static void put_chosen_histogram(Area *area, const LatencyView *view)
{
    const Sample *sample = view->probe.sample;
    const Reading *row = list_selected(&view->probe.list, sample);
    const bool is_of_disks =
        ((const LatencySettings *)view->probe.kind->settings)->kind == LATENCY_OF_DISKS;
    Area title = take_line(area);
    if (row == NULL) {
        put_text(&title, STYLE_HEADING, is_of_disks ? "All disks" : "All threads");
        put_histogram(area, sample_only(sample, &latency_total_table), &latency_total_histogram);
        return;
    }
    put_text(&title, STYLE_HEADING, probe_text(row, &latency_name));
    if (reading_knows(row, &latency_tid)) {
        put_format(&title, STYLE_FAINT, "  thread %.0f", reading_number(row, &latency_tid));
    }
    put_histogram(area, row, &latency_histogram);
}

static void update(ProbeView *base, Plan *plan, Area area)
{
    LatencyView *view = (LatencyView *)base;
    const int rows = (int)sample_table(base->sample, &latency_table)->count;
    if (rows == 0) {
        return;
    }
    const LatencySettings *settings = base->kind->settings;
    latency_append_summary(&base->summary, sample_only(base->sample, &latency_total_table),
                           settings->kind);
    probe_place_summary(base, &area);

    // The list keeps its place, however many bars the selected row has.
    const int lines = MIN(1 + rows, MAX(LEAST_LIST_LINES, area.height / 3));
    probe_list_prepare(&view->probe.list, &latency_total_seconds);
    latency_drop_idle_fields(&view->probe.list.fields, settings);
    probe_list_place(&view->probe.list, base, plan, take_top(&area, lines));
    take_line(&area);
    view->histogram = area;
}

static void draw(const ProbeView *base, const Scene *, Area)
{
    const LatencyView *view = (const LatencyView *)base;
    if (sample_table(base->sample, &latency_table)->count > 0) {
        list_draw(&view->probe.list);
        Area area = view->histogram;
        put_chosen_histogram(&area, view);
    }
}

static void go_back(void *state, const Input *input)
{
    LatencyView *view = state;
    if (view->probe.list.scroll.is_marked) {
        list_unselect(&view->probe.list);
    } else {
        overlay_close(input, &view->probe.view);
    }
}

static const Action actions[] = {
    {"latency-back", "Escape", "Show all together, or go back", go_back},
    PROBE_VIEW_ACTIONS,
};

static const ActionGroup latency_actions = ACTION_GROUP("Latency", actions);

#define LATENCY_VIEW(latency_kind, view_title)                                   \
    .probe = &latency_probe, .settings = &(const LatencySettings){latency_kind}, \
    .title = (view_title), .tables = {&latency_total_table, &latency_table},     \
    .view_bytes = sizeof(LatencyView), .update = update, .draw = draw,           \
    .actions = &latency_actions, .hint = LIST_HINT

const ProbeViewKind run_queue_view = {LATENCY_VIEW(LATENCY_OF_RUN_QUEUE, RUN_QUEUE_TITLE)};
const ProbeViewKind disk_latency_view = {LATENCY_VIEW(LATENCY_OF_DISKS, DISK_LATENCY_TITLE)};
