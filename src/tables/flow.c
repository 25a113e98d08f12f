#include "tables/flow.h"

#include "model/row.h"
#include "tables/birth.h"
#include "tables/define.h"
#include "tables/net.h"

static bool names_link(const Row *flow, ColumnId column, const Row *link)
{
    const char *name = row_text(link, NET_NAME);
    const char *names = row_text(flow, column);
    return name != NULL && names != NULL && span_lists(span_of(names), ' ', name);
}

bool flow_is_reversed_on(const Row *flow, const Row *link)
{
    return row_number(link, NET_NAMESPACE) == 0 && names_link(flow, FLOW_OTHER_END, link);
}

bool flow_uses_link(const Row *flow, const Row *link)
{
    const uint64_t namespace = row_number(link, NET_NAMESPACE);
    return (row_number(flow, FLOW_NAMESPACE) == namespace &&
            names_link(flow, FLOW_INTERFACE, link)) ||
           flow_is_reversed_on(flow, link) || (namespace == 0 && names_link(flow, FLOW_VIA, link));
}

DEFINE_TABLE(flow, FLOW_COLUMNS, FLOW_FIELDS,
             .help = "TCP and UDP traffic by process, interface and peer.", .source = "BPF",
             .expensive = true, .sparse = true, .falls_when_remade = true,
             .starts_from_zero = is_always_born_at_zero);
