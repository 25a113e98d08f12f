// Each interface, the protocols, the containers' links, the listeners, and the tasks.
#include "model/format.h"
#include "tables/net.h"
#include "tables/socket.h"
#include "tables/system.h"
#include "tables/tcp.h"
#include "tables/tcp_traffic.h"
#include "ui/tui/overlays/table_view.h"
#include "ui/tui/pane/users.h"
#include "ui/tui/widgets/hint.h"
#include "ui/tui/widgets/rule.h"
#include "ui/views/use_summary.h"

enum {
    MOST_EXCERPT_LINES = 7,
    LEAST_EXCERPT_LINES = 3,
    LEAST_TASK_LINES = 8,
    TWO_EXCERPTS_COLUMNS = 118
};

// The first rows of a list that a key opens in full.
typedef struct Excerpt {
    List list;
    Area title;
} Excerpt;

enum { EXCERPT_OF_CONTAINERS, EXCERPT_OF_LISTENERS, EXCERPT_COUNT };

typedef struct NetworkPane {
    Pane pane;
    Excerpt excerpts[EXCERPT_COUNT];
    Area attribution;
} NetworkPane;

static const GraphPlan graphs[] = {
    {"Traffic", &system_net_rx_bytes_per_s, &system_net_tx_bytes_per_s, {"in", "out"}},
    {"Loopback", &net_rx_bytes_per_s, .row_in = loopback_link},
    {"Dropped", &system_net_drops_per_s},
    {"TCP retransmits", &tcp_retransmits_per_s},
};

static const FigureLine figures[] = {
    {"TCP",
     {{"open", &tcp_connections},
      {"accepts/s", &tcp_passive_opens_per_s},
      {"retrans/s", &tcp_retransmits_per_s},
      {"overflow/s", &tcp_listen_overflows_per_s},
      {"connects/s", &tcp_active_opens_per_s},
      {"seg in/s", &tcp_rx_segments_per_s},
      {"seg out/s", &tcp_tx_segments_per_s},
      {"resets/s", &tcp_resets_per_s},
      {"failed/s", &tcp_failed_opens_per_s},
      {"errors/s", &tcp_rx_errors_per_s}}},
    {"UDP",
     {{"in/s", &tcp_udp_rx_datagrams_per_s},
      {"out/s", &tcp_udp_tx_datagrams_per_s},
      {"drops/s", &tcp_udp_rx_drops_per_s},
      {"no port/s", &tcp_udp_no_port_per_s},
      {"unsent/s", &tcp_udp_tx_drops_per_s},
      {"errors/s", &tcp_udp_rx_errors_per_s}}},
    {"Kernel",
     {{"sockets", &tcp_all_sockets},
      {"time-wait", &tcp_time_wait_sockets},
      {"overruns/s", &system_squeezes_per_s},
      {"drops/s", &system_backlog_drops_per_s},
      {"orphans", &tcp_orphan_sockets},
      {"TCP memory", &tcp_memory_bytes},
      {"UDP memory", &tcp_udp_memory_bytes}}},
};

static bool is_used(const Reading *link, const void *)
{
    return row_number(link->now, NET_RX_PACKETS) > 0 || row_number(link->now, NET_TX_PACKETS) > 0 ||
           reading_is_active(link);
}

static const Devices links = {"Links", &net_busy_pct, &net_bytes_per_s, is_used,
                              .rare_fields = (const Field *const[]){&net_container, NULL}};

static bool is_listener(const Reading *socket, const void *)
{
    return row_number(socket->now, SOCKET_KIND) == SOCKET_LISTENER;
}

// clang-format off
static const ShownField container_columns[] = {
    {&netns_link_netns, 1}, {&netns_link_name, 1}, {&netns_link_rx_bytes_per_s, 1},
    {&netns_link_tx_bytes_per_s, 1}, {&netns_link_rx_packets_per_s, 4},
    {&netns_link_tx_packets_per_s, 4}, {&netns_link_drops_per_s, 1}, {&netns_link_errors_per_s, 3},
    {&netns_link_qdisc_backlog_bytes, 2}, {&netns_link_qdisc, 5}, {},
};

static const ShownField listener_columns[] = {
    {&socket_port, 1}, {&socket_accept_queue, 1}, {&socket_backlog, 1}, {&socket_drops_per_s, 3},
    {&socket_unread_seconds, 5}, {&socket_pid, 4}, {&socket_name, 1}, {&socket_netns, 1},
    {&socket_local, 2}, {},
};

static const struct {
    TableViewKind kind;
    const char *hint;
} excerpt_kinds[EXCERPT_COUNT] = {
    [EXCERPT_OF_CONTAINERS] = {
        {"Links in containers", &netns_link_bytes_per_s, &netns_link_drops_per_s,
         "No other network namespace has had traffic.", is_used, container_columns}, "J all"},
    [EXCERPT_OF_LISTENERS] = {
        {"Listeners", &socket_accept_queue, &socket_unread_seconds,
         "Nothing listens.", is_listener, listener_columns}, "E all"},
};
// clang-format on

static void show_containers(void *, const Input *input)
{
    table_view_open(input, &excerpt_kinds[EXCERPT_OF_CONTAINERS].kind);
}

static void show_listeners(void *, const Input *input)
{
    table_view_open(input, &excerpt_kinds[EXCERPT_OF_LISTENERS].kind);
}

static void show_connections(void *, const Input *input)
{
    static const TableViewKind sockets = {"Connections and listeners", &socket_bytes_per_s,
                                          &socket_port, "There is no TCP or UDP socket."};
    table_view_open(input, &sockets);
}

static const Action actions[] = {
    {"connections", "e", "Every connection", show_connections},
    {"listeners", "E", "Every listener", show_listeners},
    {"container-links", "J", "Links in containers", show_containers},
};

static const ActionGroup network_actions = ACTION_GROUP("Network", actions);

// How far the tasks below explain the traffic.
static void draw_attribution(const Pane *pane, const Scene *scene)
{
    Area line = ((const NetworkPane *)pane)->attribution;
    put_hint_right(&line, "e connections");
    const Sample *sample = scene->sample;
    const double all = sample_number(sample, &tcp_traffic_rx_bytes_per_s) +
                       sample_number(sample, &tcp_traffic_tx_bytes_per_s);
    const double stray = sample_number(sample, &tcp_traffic_unattributed_rx_bytes_per_s) +
                         sample_number(sample, &tcp_traffic_unattributed_tx_bytes_per_s);
    if (isnan(all)) {
        put_text(&line, STYLE_FAINT,
                 scene->is_this_machine ? "TCP by process is not measured yet: key 0 says more."
                                        : "TCP by process was not recorded.");
    } else if (stray > 0) {
        put_format(&line, STYLE_FAINT, "TCP data: %s, of which %s has no known process.",
                   format_quantity(UNIT_BYTES_PER_SECOND, all).text,
                   format_quantity(UNIT_PERCENT, 100 * stray / all).text);
    } else {
        put_format(&line, STYLE_FAINT, "TCP data: %s, all of it from known processes.",
                   format_quantity(UNIT_BYTES_PER_SECOND, all).text);
    }
}

static void draw(const Pane *pane, const Scene *scene)
{
    for (size_t index = 0; index < EXCERPT_COUNT; index++) {
        const Excerpt *excerpt = &((const NetworkPane *)pane)->excerpts[index];
        const Area title = excerpt->title;
        if (!area_is_empty(title)) {
            Area rule = draw_rule(title);
            put_rule_title(&rule, STYLE_STRONG, excerpt_kinds[index].kind.title);
            put_rule_hint(&rule, excerpt_kinds[index].hint);
            list_draw(&excerpt->list);
        }
    }
    draw_attribution(pane, scene);
}

// With its title; 0 where it has no rows.
static int prepare_excerpt(Excerpt *excerpt, const TableViewKind *kind, const Scene *scene)
{
    table_view_prepare(&excerpt->list, kind, scene);
    const Readings *rows = sample_table(scene->sample, excerpt->list.query.table);
    for (size_t index = 0; index < rows->count; index++) {
        if (query_admits(&excerpt->list.query, &rows->items[index])) {
            return 1 + list_lines_needed(&excerpt->list, scene->sample, MOST_EXCERPT_LINES - 1);
        }
    }
    return 0;
}

static void place_excerpt(Excerpt *excerpt, Plan *plan, Area area)
{
    excerpt->title = take_line(&area);
    list_update(&excerpt->list, area, plan->scene->sample, &plan->wants);
}

// Takes up to `lines`, as far as the tasks can spare them.
static Area take_band(Area *area, int lines)
{
    lines = MIN(lines, area->height - LEAST_TASK_LINES - 1);
    if (lines < LEAST_EXCERPT_LINES) {
        return (Area){};
    }
    return take_top(area, lines);
}

static void place_excerpts(Excerpt excerpts[EXCERPT_COUNT], Plan *plan, Area *area)
{
    int lines[EXCERPT_COUNT];
    for (size_t index = 0; index < EXCERPT_COUNT; index++) {
        lines[index] = prepare_excerpt(&excerpts[index], &excerpt_kinds[index].kind, plan->scene);
    }
    Area places[EXCERPT_COUNT];
    if (lines[0] > 0 && lines[1] > 0 && area->width >= TWO_EXCERPTS_COLUMNS) {
        places[1] = take_band(area, MAX(lines[0], lines[1]));
        places[0] = take_left(&places[1], area->width / 2 - 2);
        take_left(&places[1], 3);
    } else {
        places[0] = take_band(area, lines[0]);
        places[1] = take_band(area, lines[1]);
    }
    for (size_t index = 0; index < EXCERPT_COUNT; index++) {
        if (!area_is_empty(places[index])) {
            place_excerpt(&excerpts[index], plan, places[index]);
        }
    }
}

static void free_members(Pane *pane)
{
    for (size_t index = 0; index < EXCERPT_COUNT; index++) {
        list_free(&((NetworkPane *)pane)->excerpts[index].list);
    }
}

static void update(Pane *pane, Plan *plan, Area area)
{
    place_graphs(&pane->graphs, &area, plan->scene->window, graphs, LENGTH_OF(graphs));
    pane->layout.figures = place_figures(&area, figures, LENGTH_OF(figures));
    pane_place_devices(pane, plan, &area, &links, MAX(3, area.height / 2));
    Area *attribution = &((NetworkPane *)pane)->attribution;
    Excerpt *excerpts = ((NetworkPane *)pane)->excerpts;
    for (size_t index = 0; index < EXCERPT_COUNT; index++) {
        excerpts[index].title = (Area){};
    }
    if (pane_place_users(pane, plan, area)) {
        *attribution = (Area){};
        return;
    }
    wants_add_table(&plan->wants, &tcp_traffic_table);
    place_excerpts(excerpts, plan, &area);
    *attribution = take_bottom(&area, area.height > 3 ? 1 : 0);
    pane_place_tasks(pane, plan, area);
}

const PaneKind network_pane = {&network_screen,          update,       draw,
                               sizeof(NetworkPane),      free_members, .actions = &network_actions,
                               .uses = &network_use_kind};
