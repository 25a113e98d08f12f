#include "collectors/connects/connects.h"

#include "collectors/reading/endpoint.h"
#include "tables/connect.h"

#include <stdlib.h>

static_assert(CONNECT_PORTLESS - CONNECT_SUCCEEDED == OUTCOME_PORTLESS);

#ifndef HAVE_LIBBPF
const Tracer connect_bpf_tracer = {&connect_table};
#endif

typedef struct ConnectSource {
    const Tracer *way;
    void *state;
} ConnectSource;

void connects_add(Tracing *tracing, const ConnectKey *key, const ConnectCounts *counts)
{
    Row *row =
        tracing_row(tracing, (Key){key->owner, span_hash((Span){(const char *)key, sizeof *key})});
    row_set_owner(row, CONNECT_PID, &counts->owner);
    if (!row_knows(row, CONNECT_PEER)) {
        row_set_string(row, CONNECT_PEER,
                       endpoint_text(key->family, key->address, ntohs(key->port)).text);
        row_set(row, CONNECT_NAMESPACE, key->network);
    }
    for (size_t outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        row_add(row, (ColumnId)(CONNECT_SUCCEEDED + outcome), counts->outcomes[outcome]);
    }
}

static void *start(Collection *collection, Error *error)
{
    static const Tracer *const ways[] = {&connect_bpf_tracer, &connect_closes_tracer};
    for (size_t index = 0; index < LENGTH_OF(ways); index++) {
        void *state = ways[index]->start != NULL ? ways[index]->start(collection, error) : NULL;
        if (state != NULL) {
            ConnectSource *source = NEW(ConnectSource);
            *source = (ConnectSource){ways[index], state};
            return source;
        }
    }
    return NULL;
}

static void read_source(void *opened, Tracing *tracing, Collection *collection)
{
    const ConnectSource *source = opened;
    source->way->read(source->state, tracing, collection);
}

static void stop(void *opened)
{
    ConnectSource *source = opened;
    source->way->stop(source->state);
    free(source);
}

static void *open_tracing(void)
{
    static const Tracer tracer = {&connect_table, start, read_source, stop};
    return tracing_open(&tracer);
}

const Collector connects_collector = {
    .name = "connects",
    .tables = {&connect_table},
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_tracing,
    .collect = tracing_collect,
    .stop = tracing_stop,
    .close = tracing_close,
};
