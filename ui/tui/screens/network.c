// Each interface, the protocols, and the tasks.
#include "model/format.h"
#include "tables/net.h"
#include "tables/socket.h"
#include "tables/system.h"
#include "tables/tcp.h"
#include "tables/tcp_traffic.h"
#include "ui/tui/overlays/table_view.h"
#include "ui/tui/pane/users.h"
#include "ui/tui/widgets/hint.h"

typedef struct NetworkPane {
    Pane pane;
    Area attribution;
} NetworkPane;

static const Figure graphs[] = {
    {"Received", &system_net_rx_bytes_per_s},
    {"Sent", &system_net_tx_bytes_per_s},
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
      {"squeezes/s", &system_squeezes_per_s},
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

static const Devices links = {&net_busy_pct, &net_bytes_per_s, is_used};

static void show_connections(void *, const Input *input)
{
    static const TableViewKind sockets = {"Connections and listeners", &socket_bytes_per_s,
                                          &socket_port, "There is no TCP or UDP socket."};
    table_view_open(input, &sockets);
}

static const Action actions[] = {
    {"connections", "e", "Every connection", show_connections},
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

static void update(Pane *pane, Plan *plan, Area area)
{
    pane->layout.graphs = place_graphs(&area, graphs, LENGTH_OF(graphs));
    pane->layout.figures = place_figures(&area, figures, LENGTH_OF(figures));
    pane_place_devices(pane, plan, &area, &links, MAX(3, area.height / 2));
    Area *attribution = &((NetworkPane *)pane)->attribution;
    if (pane_place_users(pane, plan, area)) {
        *attribution = (Area){};
        return;
    }
    wants_add_table(&plan->wants, &tcp_traffic_table);
    *attribution = take_bottom(&area, area.height > 3 ? 1 : 0);
    pane_place_tasks(pane, plan, area);
}

const PaneKind network_pane = {&network_screen,
                               update,
                               draw_attribution,
                               sizeof(NetworkPane),
                               .actions = &network_actions,
                               .uses = &network_use_kind};
