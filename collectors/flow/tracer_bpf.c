#include "collectors/flow/tracer.h"

#include "collectors/flow/program.h"
#include "tables/flow.h"

#include "collectors/flow/flow.skel.h"

static void *start(Collection *collection, Error *error)
{
    return flow_program_start(collection, error);
}

static void swap_sheets(FlowProgram *program, Tracing *tracing)
{
    struct flow_bpf__bss *shared = program->skeleton->bss;
    FlowSheet *current = &shared->sheets[shared->swaps % 2];
    FlowSheet *next = &shared->sheets[(shared->swaps + 1) % 2];
    sheet_take(&program->reader, next, tracing);
    sheet_clear(&program->reader, next);
    atomic_thread_fence(memory_order_release);
    shared->swaps++;
    sheet_take(&program->reader, current, tracing);
}

static void read_entries(void *state, Tracing *tracing, Collection *collection)
{
    FlowProgram *program = state;
    const struct flow_bpf *skeleton = program->skeleton;
    swap_sheets(program, tracing);
    if (!program->sees_all_cgroups) {
        collection_partial(collection, "flow: only the sockets of usetop's own cgroup tree");
    }
    if (!program->sees_udp_reads) {
        collection_partial(collection, "flow: this kernel has no tracepoint sock_recv_length, so "
                                       "UDP data that is received goes to "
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
