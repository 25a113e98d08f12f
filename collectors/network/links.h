// The two readers of network interfaces, and what they share.
#pragma once

#include "collectors/collector.h"
#include "tables/network_key.h"

enum {
    LINK_COUNTERS = 16 // the columns of /proc/net/dev
};

// One packet can pass a veth, a bridge, a VLAN, a bond and a card. Totals count it once by taking
// only the links of the highest rank that this network namespace has.
typedef enum LinkRank {
    RANK_NEVER,    // loopback, and links that only pass traffic to others here
    RANK_TUNNEL,   // leads to a program or through another link
    RANK_DOORWAY,  // leads to another namespace, as a container's eth0 does
    RANK_HARDWARE, // a network card
} LinkRank;

// The rank of a link that is known only by its kind.
LinkRank link_kind_rank(Span kind);

// Each holds a reference.
typedef ARRAY_OF(Row *) LinkRows;

// A blank row of the table that has that namespace's links.
Row *link_row_new(NetworkId network, Key key);
// Leaves the list empty.
void link_rows_free(LinkRows *rows);

// From /proc/net/dev: under a sysroot, and where rtnetlink is refused.
void links_read_proc(Collection *collection);
// The same for the text of any namespace.
LinkRows links_parse(const Collection *collection, NetworkId network, Span text);
// One line of that file. Returns how many counters it has: none for a heading.
size_t link_parse_line(Span line, Span *name, uint64_t counters[LINK_COUNTERS]);

typedef struct LinkWatch LinkWatch;

// Through rtnetlink. On failure errno says why, and nothing has been written.
LinkWatch *link_watch_open(void);
bool link_watch_read(LinkWatch *watch, Collection *collection);
// Takes NULL.
void link_watch_close(LinkWatch *watch);
// A single reading, of the namespace that this thread is in. Empty on failure.
LinkRows links_list(Collection *collection, NetworkId network);
