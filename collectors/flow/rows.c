#include "collectors/flow/rows.h"

#include "collectors/reading/endpoint.h"
#include "tables/flow.h"

#include <netinet/in.h>

static Key row_key(FlowKey key)
{
    key.shard = 0;
    return (Key){key.owner % (1U << OWNER_PID_BITS), span_hash((Span){(char *)&key, sizeof key})};
}

static Span link_name(const char name[FLOW_LINK_NAME_BYTES])
{
    return (Span){name, strnlen(name, FLOW_LINK_NAME_BYTES)};
}

// An entry of another interval may have known it.
static void update_text(Row *row, ColumnId column, Span text)
{
    if (text.length > 0 && !(row_knows(row, column) && span_equals(text, row_text(row, column)))) {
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
                       : "*:*");
}

static void update_hops(Row *row, const FlowHop hops[FLOW_MOST_HOPS])
{
    char names[FLOW_MOST_HOPS * (FLOW_LINK_NAME_BYTES + 1)];
    char *end = names;
    for (size_t place = 0; place < FLOW_MOST_HOPS && hops[place].index != 0; place++) {
        if (place > 0) {
            *end++ = ' ';
        }
        const Span name = link_name(hops[place].name);
        end = mempcpy(end, name.bytes, name.length);
    }
    update_text(row, FLOW_VIA, (Span){names, (size_t)(end - names)});
}

void flow_rows_add(Tracing *tracing, const FlowKey *key, const FlowEntry *entry,
                   uint32_t own_network)
{
    Row *row = tracing_row(tracing, row_key(*key));
    if (!row_knows(row, FLOW_PROTOCOL)) {
        describe(row, key, own_network);
    }
    row_set_owner(row, FLOW_PID, &entry->owner);
    update_text(row, FLOW_INTERFACE, link_name(entry->interface));
    update_text(row, FLOW_OTHER_END, link_name(entry->other_end));
    update_hops(row, entry->hops);
    row_add(row, FLOW_RX_BYTES, entry->counts.rx_bytes);
    row_add(row, FLOW_RX_PACKETS, entry->counts.rx_packets);
    row_add(row, FLOW_TX_BYTES, entry->counts.tx_bytes);
    row_add(row, FLOW_TX_PACKETS, entry->counts.tx_packets);
}
