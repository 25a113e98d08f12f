// Interfaces from /proc/net/dev, where a long count can touch the colon after the name.
//
// /sys/class/net describes the namespace that mounted it, which need not be ours, so it is read
// only under a sysroot. Where it says nothing of a link's kind, the customary names have to.
#include "collectors/network/links.h"
#include "collectors/reading/kernel_files.h"
#include "tables/net.h"

#include <stdlib.h>
#include <sys/param.h>

static const char *kind_by_name(const char *name)
{
    static const struct {
        const char *prefix;
        const char *kind;
    } kinds[] = {
        {"veth", "veth"},   {"cali", "veth"},     {"lxc", "veth"},     {"br", "bridge"},
        {"cni", "bridge"},  {"docker", "bridge"}, {"virbr", "bridge"}, {"bond", "bond"},
        {"team", "team"},   {"vlan", "vlan"},     {"tun", "tun"},      {"tap", "tun"},
        {"vnet", "tun"},    {"wg", "wireguard"},  {"vxlan", "vxlan"},  {"ifb", "ifb"},
        {"dummy", "dummy"},
    };
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        if (span_starts_with(span_of(name), kinds[index].prefix)) {
            return kinds[index].kind;
        }
    }
    if (strchr(name, '.') != NULL) {
        return "vlan";
    }
    return strcmp(name, "lo") == 0 ? "loopback" : "device";
}

static void read_kind(KernelFiles *files, Row *row, const char *name)
{
    Span text;
    Span kind;
    if (kernel_path_exists(files, "sys/class/net/%s/device", name)) {
        row_set_string(row, NET_KIND, "device");
    } else if (kernel_read(files, &text, "sys/class/net/%s/uevent", name) &&
               span_find_line(text, "DEVTYPE=", &kind)) {
        row_set_text(row, NET_KIND, kind);
    }
}

static void read_sysfs(KernelFiles *files, Row *row, const char *name)
{
    read_kind(files, row, name);
    kernel_read_cell(files, row, NET_INDEX, "sys/class/net/%s/ifindex", name);
    kernel_read_cell(files, row, NET_MTU, "sys/class/net/%s/mtu", name);
    kernel_read_cell(files, row, NET_CARRIER_CHANGES, "sys/class/net/%s/carrier_changes", name);
    kernel_read_cell(files, row, NET_SPEED, "sys/class/net/%s/speed", name);
    if (row_signed(row, NET_SPEED) <= 0 || row_signed(row, NET_SPEED) > INT32_MAX) {
        row_forget(row, NET_SPEED);
    }
    Span text;
    if (kernel_read(files, &text, "sys/class/net/%s/duplex", name) &&
        !span_starts_with(text, "unknown")) {
        row_set(row, NET_HALF_DUPLEX, span_starts_with(text, "half"));
    }
    if (kernel_read(files, &text, "sys/class/net/%s/operstate", name)) {
        row_set(row, NET_UP, span_starts_with(text, "up") || span_starts_with(text, "unknown"));
    }
}

// It sorts by the start of the name. A link that is made anew has another index, and so key.
static Key key_of(const Row *row, NetworkId network)
{
    const Span name = span_of(row_text(row, NET_NAME));
    uint64_t start = 0;
    for (size_t index = 0; index < sizeof start; index++) {
        start = start << 8 | (index < name.length ? (unsigned char)name.bytes[index] : 0);
    }
    return network_key(network, start, span_hash(name) + row_number(row, NET_INDEX));
}

size_t link_parse_line(Span line, Span *name, uint64_t counters[LINK_COUNTERS])
{
    if (!span_take_until(&line, ':', name)) {
        return 0;
    }
    *name = span_trim(*name);
    return span_take_numbers(&line, counters, LINK_COUNTERS);
}

// NULL for the headings.
static Row *read_line(Span line, NetworkId network)
{
    Span name;
    uint64_t counters[LINK_COUNTERS];
    const size_t count = link_parse_line(line, &name, counters);
    if (count == 0) {
        return NULL;
    }
    Row *row = link_row_new(network, (Key){});
    row_set_text(row, NET_NAME, name);
    row_set_many(row, NET_RX, counters, count);
    return row;
}

static LinkRank rank_of(const Row *row)
{
    return link_kind_rank(span_of(row_text(row, NET_KIND)));
}

static void describe(Row *row, const Collection *collection, NetworkId network)
{
    const char *name = row_text(row, NET_NAME);
    row_set_string(row, NET_KIND, kind_by_name(name));
    if (!collection->is_live && network == OWN_NETWORK) {
        read_sysfs(collection->files, row, name);
    }
    row->key = key_of(row, network);
    const uint64_t best_speed =
        MAX(row_number(row, NET_SPEED),
            row_number(collection_previous_row(collection, row->type, row->key), NET_BEST_SPEED));
    if (best_speed > 0) {
        row_set(row, NET_BEST_SPEED, best_speed);
    }
}

LinkRows links_parse(const Collection *collection, NetworkId network, Span text)
{
    LinkRows links = {};
    for (Span line; span_take_line(&text, &line);) {
        Row *row = read_line(line, network);
        if (row != NULL) {
            ARRAY_PUSH(&links, row);
        }
    }
    LinkRank outer_rank = RANK_TUNNEL;
    for (size_t index = 0; index < links.count; index++) {
        describe(links.items[index], collection, network);
        outer_rank = MAX(outer_rank, rank_of(links.items[index]));
    }
    for (size_t index = 0; index < links.count; index++) {
        Row *row = links.items[index];
        row_set(row, NET_OUTER, rank_of(row) == outer_rank);
        // A container's eth0 only has the name of a card.
        if (network != OWN_NETWORK && rank_of(row) == RANK_HARDWARE) {
            row_forget(row, NET_KIND);
        }
    }
    return links;
}

void links_read_proc(Collection *collection)
{
    Span text;
    if (!collection_read(collection, "proc/net/dev", &text)) {
        return;
    }
    LinkRows links = links_parse(collection, OWN_NETWORK, text);
    draft_begin(collection->draft, &net_table);
    for (size_t index = 0; index < links.count; index++) {
        draft_put(collection->draft, links.items[index]);
    }
    link_rows_free(&links);
}
