// Links that flap, or that have less to give than they should. No process is the cause.
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/net.h"

static constexpr double FLAP_SECONDS = 60;
// Down, up and down again. A veth gets as many from a container that starts and ends.
enum { LEAST_CHANGES = 3, LEAST_CHANGES_OF_VETH = 4 };

// Bridges, VLANs and tunnels only follow other links.
static bool is_of_kind(const Reading *link, const char *kinds)
{
    const char *kind = reading_text(link, &net_kind);
    return kind != NULL && span_lists(span_of(kinds), ' ', kind);
}

static void judge_flapping(const Inquiry *inquiry, const Reading *link)
{
    const bool goes_on = reading_number(link, &net_carrier_changes) > 0;
    if (!goes_on || !is_of_kind(link, "device bond team veth")) {
        return;
    }
    const Reading *period = reading_over(inquiry, link, FLAP_SECONDS);
    const double changes = reading_number(period, &net_carrier_changes);
    if (!(changes >= (is_of_kind(link, "veth") ? LEAST_CHANGES_OF_VETH : LEAST_CHANGES))) {
        return;
    }
    Finding finding = finding_begin_about(KIND_NET_FLAPPING, SEVERITY_WARNING, link, &net_name);
    finding.magnitude = changes;
    buffer_printf(&finding.summary, "%s flaps: its carrier has come or gone %s times in %s.",
                  buffer_string(&finding.subject), QUANTITY(UNIT_COUNT, changes),
                  QUANTITY(UNIT_SECONDS, period->seconds));
    finding_cite_text(&finding, "it is now", reading_number(link, &net_up) > 0 ? "up" : "down");
    finding_advise(&finding, "Check the cable, the transceiver and the switch's port.");
    finding_report_on_link(inquiry, &finding);
}

static void judge_bond(const Inquiry *inquiry, const Reading *bond)
{
    const double up = reading_number(bond, &net_members_up);
    Finding finding = finding_begin_about(KIND_NET_DEGRADED, severity_if(up == 0), bond, &net_name);
    buffer_printf(&finding.summary,
                  "The bond %s is degraded: it has %s of its %s members, and lacks %s.",
                  buffer_string(&finding.subject), QUANTITY(UNIT_COUNT, up),
                  FIGURE(bond, net_members), reading_text(bond, &net_members_down));
    finding_cite(&finding, "speed", bond, &net_speed_bytes_per_s);
    finding_advise(&finding, "See /proc/net/bonding, and check that member's cable and switch.");
    finding_report_on_link(inquiry, &finding);
}

// As the speeds of links are spoken of.
static unsigned long megabits(const Reading *link, ColumnId column)
{
    return (unsigned long)row_number(link->now, column);
}

static void judge_speed(const Inquiry *inquiry, const Reading *link)
{
    const bool is_slower = reading_number(link, &net_speed_bytes_per_s) <
                           reading_number(link, &net_best_speed_bytes_per_s);
    if (!(is_slower || reading_number(link, &net_half_duplex) > 0) ||
        !(reading_number(link, &net_up) > 0) || !is_of_kind(link, "device")) {
        return;
    }
    const bool hurts = is_slower || reading_number(link, &net_collisions_per_s) > 0;
    Finding finding = finding_begin_about(
        KIND_NET_DEGRADED, hurts ? SEVERITY_WARNING : SEVERITY_NOTE, link, &net_name);
    buffer_append_string(&finding.summary, buffer_string(&finding.subject));
    if (is_slower) {
        buffer_printf(&finding.summary, " has lost its speed: it runs at %lu Mb/s in place of %lu.",
                      megabits(link, NET_SPEED), megabits(link, NET_BEST_SPEED));
    } else {
        buffer_append_string(&finding.summary, " runs at half duplex.");
    }
    finding_cite(&finding, "busy", link, &net_busy_pct);
    finding_cite(&finding, "collisions", link, &net_collisions_per_s);
    finding_advise(&finding, "Check the cable, and what both ends offer: ethtool.");
    finding_report_on_link(inquiry, &finding);
}

void judge_link_health(const Inquiry *inquiry)
{
    const Readings *links = sample_table(inquiry->latest, &net_table);
    for (size_t index = 0; index < links->count; index++) {
        const Reading *link = &links->items[index];
        if (link->now != link->before) {
            judge_flapping(inquiry, link);
        }
        if (row_knows(link->now, NET_MEMBERS_DOWN)) {
            judge_bond(inquiry, link);
        } else if (row_knows(link->now, NET_SPEED)) {
            judge_speed(inquiry, link);
        }
    }
    // A veth is judged by its end here, but a card that a container was given has no such end.
    const Readings *others = sample_table(inquiry->latest, &netns_link_table);
    for (size_t index = 0; index < others->moved_count; index++) {
        const Reading *link = moved_reading(others, index);
        if (!is_of_kind(link, "veth")) {
            judge_flapping(inquiry, link);
        }
    }
}
