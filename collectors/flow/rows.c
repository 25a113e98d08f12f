#include "collectors/flow/rows.h"

#include "collectors/reading/endpoint.h"
#include "tables/flow.h"

#include <netinet/in.h>

static Key row_key(const FlowEntry *entry)
{
    FlowKey key = entry->key;
    key.shard = 0;
    return (Key){owner_pid(&entry->owner), span_hash((Span){(char *)&key, sizeof key})};
}

static Span link_name(const char name[FLOW_LINK_NAME_BYTES])
{
    return (Span){name, strnlen(name, FLOW_LINK_NAME_BYTES)};
}

// An entry of another interval may have known it.
static void update_text(Row *row, ColumnId column, Span text)
{
    if (text.length > 0) {
        row_set_text(row, column, text);
    }
}

static void describe(Row *row, const FlowKey *key, uint32_t own_network)
{
    row_set_string(row, FLOW_PROTOCOL, key->protocol == IPPROTO_TCP ? "tcp" : "udp");
    row_set(row, FLOW_NAMESPACE, key->network == own_network ? 0 : key->network);
    row_set_string(row, FLOW_PEER,
                   key->detail <= FLOW_BY_ADDRESS
                       ? endpoint_text(AF_INET6, key->address, ntohs(key->port)).text
                       : FLOW_MANY_PEERS);
}

static void update_hops(Row *row, const char hops[FLOW_MOST_HOPS][FLOW_LINK_NAME_BYTES])
{
    char names[FLOW_MOST_HOPS * (FLOW_LINK_NAME_BYTES + 1)];
    char *end = names;
    for (size_t place = 0; place < FLOW_MOST_HOPS && hops[place][0] != '\0'; place++) {
        if (place > 0) {
            *end++ = ' ';
        }
        const Span name = link_name(hops[place]);
        end = mempcpy(end, name.bytes, name.length);
    }
    update_text(row, FLOW_VIA, (Span){names, (size_t)(end - names)});
}

static Row *row_of(Tracing *tracing, const FlowEntry *entry, uint32_t own_network)
{
    Row *row = tracing_row(tracing, row_key(entry));
    if (!row_knows(row, FLOW_PROTOCOL)) {
        describe(row, &entry->key, own_network);
    }
    row_set_owner(row, FLOW_PID, &entry->owner);
    update_text(row, FLOW_INTERFACE, link_name(entry->interface));
    update_text(row, FLOW_OTHER_END, link_name(entry->other_end));
    update_hops(row, entry->hops);
    return row;
}

static void add_rise(Row *row, const FlowCounts *now, const FlowCounts *before)
{
    row_add(row, FLOW_RX_BYTES, now->rx_bytes - before->rx_bytes);
    row_add(row, FLOW_RX_PACKETS, now->rx_packets - before->rx_packets);
    row_add(row, FLOW_TX_BYTES, now->tx_bytes - before->tx_bytes);
    row_add(row, FLOW_TX_PACKETS, now->tx_packets - before->tx_packets);
}

void sheet_take(SheetReader *reader, const FlowSheet *sheet, Tracing *tracing)
{
    for (size_t place = 0; place < FLOW_ENTRIES; place++) {
        const FlowEntry *entry = &sheet->entries[place];
        if (sheet->hashes[place] == 0 || entry->is_described == 0) {
            continue;
        }
        atomic_thread_fence(memory_order_acquire);
        const FlowCounts counts = entry->counts;
        if (memcmp(&counts, &reader->taken[place], sizeof counts) != 0) {
            add_rise(row_of(tracing, entry, reader->own_network), &counts, &reader->taken[place]);
            reader->taken[place] = counts;
        }
    }
}

void sheet_clear(SheetReader *reader, FlowSheet *sheet)
{
    for (size_t place = 0; place < FLOW_ENTRIES; place++) {
        if (sheet->hashes[place] != 0) {
            sheet->hashes[place] = 0;
            sheet->entries[place] = (FlowEntry){};
            reader->taken[place] = (FlowCounts){};
        }
    }
    sheet->quotas = (FlowQuotas){};
}
