#include "collectors/flow/tracer.h"

#include "collectors/flow/program.h"
#include "collectors/flow/rows.h"
#include "tables/flow.h"

#include "collectors/flow/flow.skel.h"

typedef struct FlowRead {
    Tracing *tracing;
    uint32_t own_network;
} FlowRead;

static void *start(Collection *collection, Error *error)
{
    return flow_program_start(collection, error);
}

static void visit_entry(const void *key, const void *entry, void *context)
{
    const FlowRead *read = context;
    flow_rows_add(read->tracing, key, entry, read->own_network);
}

static void read_entries(void *state, Tracing *tracing, Collection *collection)
{
    const FlowProgram *program = state;
    struct flow_bpf *skeleton = program->skeleton;
    bpf_map_drain(skeleton->maps.entries, visit_entry,
                  &(FlowRead){tracing, skeleton->rodata->own_network});
    skeleton->bss->quotas = (FlowQuotas){};
    if (!program->sees_all_cgroups) {
        collection_partial(collection, "flow: only the sockets of usetop's own cgroup tree");
    }
    if (!program->sees_udp_reads) {
        collection_partial(collection, "flow: before Linux 6.3, UDP data that is received goes to "
                                       "whoever opened the socket or last sent");
    }
    if (skeleton->bss->uncounted_packets > 0) {
        collection_partial(collection, "flow: no room to count %llu packets",
                           skeleton->bss->uncounted_packets);
    }
}

static void stop(void *state)
{
    flow_program_stop(state);
}

const Tracer flow_tracer = {&flow_table, start, read_entries, stop};
