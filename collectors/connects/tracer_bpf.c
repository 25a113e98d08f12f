#include "collectors/bpf/loader.h"
#include "collectors/connects/connects.h"
#include "collectors/connects/connects.skel.h"
#include "collectors/reading/kernel_files.h"
#include "tables/connect.h"

static void stop(void *program)
{
    connects_bpf__destroy(program);
}

static void *start(Collection *collection, Error *error)
{
    struct stat network;
    if (!bpf_check(error) || !kernel_stat(collection->files, &network, "proc/self/ns/net")) {
        return NULL;
    }
    struct connects_bpf *program = allocation_checked(connects_bpf__open());
    program->rodata->own_network = (uint32_t)network.st_ino;
    if (!bpf_load(program->skeleton, error)) {
        stop(program);
        return NULL;
    }
    return program;
}

static void take_counts(const void *key, const void *counts, void *tracing)
{
    connects_add(tracing, key, counts);
}

static void read_counts(void *opened, Tracing *tracing, Collection *collection)
{
    const struct connects_bpf *program = opened;
    collection->status.method = "bpf";
    bpf_map_drain(program->maps.connects, take_counts, tracing);
}

const Tracer connect_bpf_tracer = {&connect_table, start, read_counts, stop};
