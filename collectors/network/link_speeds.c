// Through a socket, because /sys/class/net may describe another namespace. Unlike its successor,
// ETHTOOL_GSET needs no handshake, and it tells every speed.
#include "collectors/network/link_speeds.h"

#include "base/clock.h"
#include "tables/net.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

// A bond's speed follows its members' without a notification.
static const int64_t period_nanoseconds = 10 * NANOSECONDS_PER_SECOND;
// Later answers go into a later snapshot.
static const int64_t patience_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;

typedef struct SpeedQuery {
    uint32_t index;
    char name[IFNAMSIZ];
    uint32_t megabits;         // 0 if unknown
    uint32_t offered_megabits; // the most that both ends do; 0 if unknown
    bool is_half_duplex;
} SpeedQuery;

typedef struct SpeedWork {
    WorkItem work;
    size_t count;
    SpeedQuery queries[];
} SpeedWork;

// A cable with a broken pair makes a card fall back, whatever it has agreed on.
static uint32_t highest_among(uint32_t modes)
{
    if ((modes & ADVERTISED_10000baseT_Full) != 0) {
        return 10000;
    }
    if ((modes & ADVERTISED_1000baseT_Full) != 0) {
        return 1000;
    }
    return (modes & ADVERTISED_100baseT_Full) != 0 ? 100 : 0;
}

static void ask_driver(int descriptor, SpeedQuery *query)
{
    struct ethtool_cmd settings = {.cmd = ETHTOOL_GSET};
    struct ifreq request = {.ifr_data = (void *)&settings};
    memcpy(request.ifr_name, query->name, sizeof request.ifr_name);
    if (ioctl(descriptor, SIOCETHTOOL, &request) != 0) {
        return;
    }
    const uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;
    query->megabits = megabits != UINT16_MAX && megabits <= INT32_MAX ? megabits : 0;
    query->offered_megabits = highest_among(settings.advertising & settings.lp_advertising);
    query->is_half_duplex = settings.duplex == DUPLEX_HALF;
}

static void ask_drivers(WorkItem *item)
{
    SpeedWork *work = (SpeedWork *)item;
    const int descriptor = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (descriptor >= 0) {
        for (size_t index = 0; index < work->count; index++) {
            ask_driver(descriptor, &work->queries[index]);
        }
        close(descriptor);
    }
}

static void set_speed(Link *link, const SpeedQuery *answer)
{
    Row *row = row_edit(&link->row);
    row_forget(row, NET_SPEED);
    row_forget(row, NET_HALF_DUPLEX);
    if (answer->megabits > 0) {
        row_set(row, NET_SPEED, answer->megabits);
        row_set(
            row, NET_BEST_SPEED,
            MAX(row_number(row, NET_BEST_SPEED), MAX(answer->megabits, answer->offered_megabits)));
        row_set(row, NET_HALF_DUPLEX, answer->is_half_duplex);
    }
}

void link_speeds_take(LinkSpeeds *speeds, const LinkFacts *facts)
{
    SpeedWork *work = speeds->is_asking ? (SpeedWork *)workers_take(speeds->workers) : NULL;
    if (work == NULL) {
        return;
    }
    for (size_t index = 0; index < work->count; index++) {
        Link *link = key_map_get(&facts->links, (Key){work->queries[index].index});
        if (link != NULL) {
            set_speed(link, &work->queries[index]);
        }
    }
    free(work);
    speeds->is_asking = false;
}

static bool is_due(const Link *link, int64_t uptime_nanoseconds)
{
    return link->has_real_speed &&
           (link->speed_read_nanoseconds == 0 ||
            uptime_nanoseconds - link->speed_read_nanoseconds >= period_nanoseconds);
}

// NULL if nothing is due. A link that is down has no speed to ask for.
static SpeedWork *plan_work(const LinkFacts *facts, int64_t uptime_nanoseconds)
{
    SpeedWork *work = NULL;
    size_t cursor = 0;
    for (Link *link; (link = key_map_next(&facts->links, &cursor)) != NULL;) {
        if (!is_due(link, uptime_nanoseconds)) {
            continue;
        }
        link->speed_read_nanoseconds = uptime_nanoseconds;
        if (row_number(link->row, NET_UP) == 0) {
            set_speed(link, &(SpeedQuery){});
            continue;
        }
        if (work == NULL) {
            work = allocate_zeroed(1, sizeof *work + facts->links.count * sizeof(SpeedQuery));
            work->work.run = ask_drivers;
        }
        SpeedQuery *query = &work->queries[work->count++];
        query->index = (uint32_t)row_number(link->row, NET_INDEX);
        snprintf(query->name, sizeof query->name, "%s", row_text(link->row, NET_NAME));
    }
    return work;
}

void link_speeds_ask(LinkSpeeds *speeds, const LinkFacts *facts, int64_t uptime_nanoseconds)
{
    SpeedWork *work = plan_work(facts, uptime_nanoseconds);
    if (work == NULL) {
        return;
    }
    speeds->workers = speeds->workers != NULL ? speeds->workers : workers_new();
    speeds->is_asking = true;
    workers_submit(speeds->workers, &work->work);
    workers_wait(speeds->workers, patience_nanoseconds);
    link_speeds_take(speeds, facts);
}

void link_speeds_free(LinkSpeeds *speeds)
{
    workers_free(speeds->workers);
}
