// /proc/net/bonding has a file for each bond, with a paragraph for each member. A member's "MII
// Status" is the bond's own judgement, so it also covers one that has a carrier but answers no ARP.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "tables/net.h"

#include <stdlib.h>

static constexpr int64_t retry_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

typedef struct Bonds {
    int64_t next_try_nanoseconds;
} Bonds;

static void read_members(Row *bond, Span text)
{
    Buffer down = {};
    Span member = {};
    row_set(bond, NET_MEMBERS, 0);
    row_set(bond, NET_MEMBERS_UP, 0);
    for (Span line; span_take_line(&text, &line);) {
        if (span_take_prefix(&line, "Slave Interface: ")) {
            member = line;
        } else if (member.length > 0 && span_take_prefix(&line, "MII Status: ")) {
            row_add(bond, NET_MEMBERS, 1);
            row_add(bond, NET_MEMBERS_UP, span_equals(line, "up"));
            if (!span_equals(line, "up")) {
                buffer_printf(&down, "%s%.*s", down.length > 0 ? ", " : "", (int)member.length,
                              member.bytes);
            }
        }
    }
    row_set_string(bond, NET_MEMBERS_DOWN, down.length > 0 ? buffer_string(&down) : NULL);
    buffer_free(&down);
}

static void read_bond(Collection *collection, const Table *links, const char *name)
{
    for (size_t index = 0; index < table_count(links); index++) {
        const Row *link = links->rows.items[index];
        const char *link_name = row_text(link, NET_NAME);
        Span text;
        if (link_name != NULL && strcmp(link_name, name) == 0 &&
            kernel_read(collection->files, &text, "proc/net/bonding/%s", name)) {
            read_members(supplement_row(collection->supplement, link->key), text);
        }
    }
}

static void collect(void *state, Collection *collection)
{
    Bonds *bonds = state;
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (collection->is_live && now < bonds->next_try_nanoseconds) {
        return;
    }
    supplement_clear(collection->supplement);
    DIR *listing = kernel_open_directory(collection->files, "proc/net/bonding");
    if (listing == NULL) {
        bonds->next_try_nanoseconds = now + retry_nanoseconds;
        return;
    }
    const Table *links = draft_settle(collection->draft, &net_table);
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        read_bond(collection, links, entry->d_name);
    }
    closedir(listing);
}

static void *open_bonds(void)
{
    return NEW(Bonds);
}

const Collector bonds_collector = {
    .name = "bonds",
    .tables = {&net_table},
    .supplies = {&net_table, NET_MEMBERS, NET_MEMBERS_DOWN},
    .open = open_bonds,
    .collect = collect,
    .close = free,
};
