#include "diagnose/culprits/talkers.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/net.h"
#include "tables/system.h"
#include "tables/tcp.h"

static void cite_traffic(Finding *finding, const Reading *link)
{
    finding_cite(finding, "receiving", link, &net_rx_bytes_per_s);
    finding_cite(finding, "sending", link, &net_tx_bytes_per_s);
}

// A shaper sets a speed that the link does not tell of, but its queue then never empties.
static double standing_queue_seconds(const Inquiry *inquiry, const Reading *link)
{
    if (!(reading_number(link, &net_qdisc_backlog_bytes) > 0)) {
        return 0;
    }
    return divide(bucket_lowest(recent_values(inquiry, link, &net_qdisc_backlog_bytes)),
                  bucket_mean(recent_values(inquiry, link, &net_tx_bytes_per_s)));
}

static void judge_saturation(const Inquiry *inquiry, const Reading *latest)
{
    const double delay = standing_queue_seconds(inquiry, latest);
    const bool is_full =
        persists(inquiry, KIND_NET_SATURATED, latest, &net_busy_pct, inquiry->limit->link_busy_pct);
    if (!is_full && !reaches_for(inquiry, KIND_NET_SATURATED, latest, delay,
                                 inquiry->limit->link_delay_seconds)) {
        return;
    }
    const Reading *link = recent_reading(inquiry, latest);
    Finding finding = finding_begin_about(KIND_NET_SATURATED, SEVERITY_WARNING, link, &net_name);
    buffer_printf(&finding.summary, "%s is saturated: ", buffer_string(&finding.subject));
    if (is_full) {
        buffer_printf(&finding.summary, "it runs at %s of its speed.", FIGURE(link, net_busy_pct));
    } else {
        buffer_printf(&finding.summary, "packets wait %s to be sent.",
                      QUANTITY(UNIT_SECONDS, delay));
    }
    blame_for_traffic(inquiry, &finding, link,
                      !is_full || reading_number(link, &net_tx_bytes_per_s) >=
                                      reading_number(link, &net_rx_bytes_per_s));
    cite_traffic(&finding, link);
    finding_cite(&finding, "speed", link, &net_speed_bytes_per_s);
    finding_cite(&finding, "queued", link, &net_qdisc_backlog_bytes);
    finding_advise(&finding, "Limit the traffic, or raise the "
                             "link's speed or its shaper's rate (tc qdisc show).");
    finding_report_on_link(inquiry, &finding);
}

typedef struct DropSite {
    const Field *drops;
    bool is_outgoing;
    const char *where;
    const char *advice;
} DropSite;

// They share a link's finding: the graver tells it, and of equals the later.
static const DropSite drop_sites[] = {
    {&net_tx_drops_per_s, true, "on the way out",
     "See the driver's counters with ethtool -S, and check the other end."},
    {&net_rx_missed_per_s, false, "for lack of room in the card",
     "Enlarge its ring (ethtool -G), or spread its interrupts over more CPUs."},
    {&net_qdisc_drops_per_s, true, "in its send queue",
     "See the queue with tc -s qdisc show. Raise its rate or limit, or send less."},
};

static Finding begin_drops(const Inquiry *inquiry, const Reading *link, double lost_pct, bool hurts)
{
    const Severity severity = severity_if(lost_pct >= inquiry->limit->critical_loss_pct);
    Finding finding =
        finding_begin_about(KIND_NET_DROPS, hurts ? severity : SEVERITY_NOTE, link, &net_name);
    finding.magnitude = lost_pct;
    buffer_printf(&finding.summary, "%s drops %s of the packets ", buffer_string(&finding.subject),
                  QUANTITY(UNIT_PERCENT, lost_pct));
    return finding;
}

// These drops are not among the packets that the link counts as passed.
static void judge_drops_at(const Inquiry *inquiry, const Reading *latest, const DropSite *site)
{
    const Thresholds *limit = inquiry->limit;
    if (!averages(inquiry, KIND_NET_DROPS, latest, site->drops, limit->lost_packets_per_s)) {
        return;
    }
    const Reading *link = recent_reading(inquiry, latest);
    const double drops = reading_number(link, site->drops);
    const Field *passed = site->is_outgoing ? &net_tx_packets_per_s : &net_rx_packets_per_s;
    const double lost_pct = 100 * divide(drops, drops + reading_number(link, passed));
    if (!reaches_for(inquiry, KIND_NET_DROPS, link, lost_pct, limit->drop_pct)) {
        return;
    }
    // A bridge floods broadcasts to a port whose guest is off, too, and nobody waits for those.
    const bool is_unplugged = reading_number(link, &net_up) == 0 &&
                              reading_number(link, &net_outer) == 0 &&
                              reading_number(link, passed) == 0;
    Finding finding = begin_drops(inquiry, link, lost_pct, !is_unplugged);
    buffer_printf(&finding.summary, "%s.", is_unplugged ? "for want of a carrier" : site->where);
    if (!is_unplugged) {
        blame_for_traffic(inquiry, &finding, link, site->is_outgoing);
    }
    finding_cite(&finding, "drops", link, site->drops);
    cite_traffic(&finding, link);
    finding_cite_text(&finding, "qdisc", site->is_outgoing ? reading_text(link, &net_qdisc) : NULL);
    finding_advise(&finding, site->advice);
    finding_report_on_link(inquiry, &finding);
}

static bool others_tell_of_loss(const Inquiry *inquiry, const Reading *link)
{
    const Thresholds *limit = inquiry->limit;
    const Reading *tcp = network_counters(recent_period(inquiry), namespace_of(link));
    const double gaps = fmax(reading_number(tcp, &tcp_out_of_order_per_s),
                             reading_number(tcp, &tcp_retransmits_per_s));
    const double segments = fmax(reading_number(tcp, &tcp_rx_segments_per_s),
                                 reading_number(tcp, &tcp_tx_segments_per_s));
    return reading_number(link, &net_rx_fifo_errors_per_s) >= limit->lost_packets_per_s ||
           sample_number(recent_period(inquiry), &system_backlog_drops_per_s) >=
               limit->lost_packets_per_s ||
           (gaps >= limit->lost_packets_per_s && 100 * gaps >= limit->drop_pct * segments);
}

// What a veth cannot deliver is counted at both ends, and the sender's tells of it.
static bool is_lost_by_other_end(const Reading *link, double drops)
{
    return 2 * reading_number(other_end_of(link), &net_tx_drops_per_s) >= drops;
}

// One counter has real losses together with frames that nobody here wants: those of unknown
// protocols and VLANs, and duplicates on a bond's spare link. Most drivers also count them all as
// received.
static void judge_discards(const Inquiry *inquiry, const Reading *latest)
{
    const Thresholds *limit = inquiry->limit;
    if (!averages(inquiry, KIND_NET_DROPS, latest, &net_rx_discards_per_s,
                  limit->stray_packets_per_s)) {
        return;
    }
    const Reading *link = recent_reading(inquiry, latest);
    const double drops = reading_number(link, &net_rx_discards_per_s);
    const double lost_pct = 100 * drops / fmax(drops, reading_number(link, &net_rx_packets_per_s));
    if (!reaches_for(inquiry, KIND_NET_DROPS, link, lost_pct, limit->drop_pct) ||
        is_lost_by_other_end(link, drops)) {
        return;
    }
    const bool hurts = others_tell_of_loss(inquiry, link);
    Finding finding = begin_drops(inquiry, link, lost_pct, hurts);
    buffer_append_string(&finding.summary, "on the way in.");
    if (!hurts) {
        buffer_append_string(&finding.summary, " Nothing else tells of a loss, so they may be "
                                               "frames of unknown protocols.");
    }
    finding_cite(&finding, "drops", link, &net_rx_discards_per_s);
    cite_traffic(&finding, link);
    finding_advise(&finding, "See the driver's counters with ethtool -S, and what arrives with "
                             "tcpdump -e.");
    finding_report_on_link(inquiry, &finding);
}

static void judge_errors(const Inquiry *inquiry, const Reading *latest)
{
    if (!averages(inquiry, KIND_NET_ERRORS, latest, &net_errors_per_s,
                  inquiry->limit->network_errors_per_s)) {
        return;
    }
    const Reading *link = recent_reading(inquiry, latest);
    Finding finding = finding_begin_about(KIND_NET_ERRORS, SEVERITY_WARNING, link, &net_name);
    buffer_printf(&finding.summary, "%s has bad packets or failed sends: %s.",
                  buffer_string(&finding.subject), FIGURE(link, net_errors_per_s));
    finding_cite(&finding, "receive errors", link, &net_rx_errors_per_s);
    finding_cite(&finding, "send errors", link, &net_tx_errors_per_s);
    finding_cite(&finding, "bad frames", link, &net_rx_frame_errors_per_s);
    finding_cite(&finding, "carrier lost", link, &net_carrier_errors_per_s);
    finding_cite(&finding, "packets", link, &net_packets_per_s);
    finding_advise(&finding, "Check the cable, the transceiver, and that both ends agree on duplex "
                             "and MTU: ethtool -S.");
    finding_report_on_link(inquiry, &finding);
}

static void judge_backlog(const Inquiry *inquiry)
{
    if (!averages(inquiry, KIND_NET_DROPS, NULL, &system_backlog_drops_per_s,
                  inquiry->limit->lost_packets_per_s)) {
        return;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    Finding finding = finding_begin(KIND_NET_DROPS, SEVERITY_WARNING, "input queue");
    buffer_printf(&finding.summary, "Packets arrive faster than a CPU takes them: it drops %s.",
                  FIGURE(system, system_backlog_drops_per_s));
    finding_cite(&finding, "budget overruns", system, &system_squeezes_per_s);
    finding_cite(&finding, "interrupt time on the busiest CPU", system,
                 &system_busiest_interrupt_pct);
    finding_advise(&finding, "Spread the packets over more CPUs (RPS), or raise "
                             "net.core.netdev_max_backlog.");
    finding_report(inquiry, &finding);
}

static void judge_link(const Inquiry *inquiry, const Reading *link)
{
    judge_saturation(inquiry, link);
    judge_discards(inquiry, link);
    for (size_t site = 0; site < LENGTH_OF(drop_sites); site++) {
        judge_drops_at(inquiry, link, &drop_sites[site]);
    }
    judge_errors(inquiry, link);
}

void judge_links(const Inquiry *inquiry)
{
    const TableType *const tables[] = {&net_table, &netns_link_table};
    for (size_t table = 0; table < LENGTH_OF(tables); table++) {
        const Readings *links = sample_table(inquiry->latest, tables[table]);
        for (size_t index = 0; index < links->moved_count; index++) {
            judge_link(inquiry, moved_reading(links, index));
        }
    }
    judge_backlog(inquiry);
}
