// Loads io.bpf.c, and empties its maps into rows.
#include "collectors/bpf/loader.h"
#include "collectors/io/rows.h"
#include "collectors/io/sync_hooks.h"
#include "collectors/io/tracer.h"
#include "collectors/reading/kernel_files.h"
#include "tables/io.h"

#include "collectors/io/io.skel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// Each CPU sets 128 places of an LRU map aside for itself.
enum { LEAST_OWNERS = 16384, LEAST_FLIGHTS = 8192, LEAST_DEVICES = 2048, PLACES_PER_CPU = 512 };

typedef struct IoTrace {
    struct io_bpf *program;
    SyncHooks *sync_hooks;
    struct ring_buffer *paths;
    FileNames names;
    IoEntries entries;
    bool sees_modules;
} IoTrace;

static void stop(void *state)
{
    IoTrace *trace = state;
    sync_hooks_free(trace->sync_hooks);
    ring_buffer__free(trace->paths);
    io_bpf__destroy(trace->program);
    file_names_free(&trace->names);
    free(trace->entries.items);
    free(trace);
}

static int take_path(void *names, void *record, size_t bytes)
{
    file_names_learn(names, record, bytes);
    return 0;
}

static bool load(IoTrace *trace, Error *error)
{
    if (!bpf_check(error)) {
        return false;
    }
    struct io_bpf *program = trace->program = io_bpf__open();
    if (program == NULL) {
        return fail(error, "cannot open the BPF program: %m");
    }
    const uint32_t places = (uint32_t)MAX(libbpf_num_possible_cpus(), 1) * PLACES_PER_CPU;
    bpf_map__set_max_entries(program->maps.owners, MAX(places, LEAST_OWNERS));
    bpf_map__set_max_entries(program->maps.devices, MAX(places, LEAST_DEVICES));
    bpf_map__set_max_entries(program->maps.flights, MAX(places, LEAST_FLIGHTS));
    bpf_map__set_max_entries(program->maps.upper_bios, MAX(places, LEAST_FLIGHTS));
    bpf_map__set_max_entries(program->maps.syncs, MAX(places, LEAST_FLIGHTS));
    bpf_program__set_autoload(program->progs.request_passed_on,
                              access("/sys/module/dm_multipath", F_OK) == 0);
    if (bpf_tracepoint_arguments("writeback_dirty_folio") == 0) {
        bpf_program__set_attach_target(program->progs.page_dirtied, 0, "writeback_dirty_page");
    }
    trace->sees_modules = bpf_kernel_describes_modules();
    if (!bpf_load(program->skeleton, error)) {
        return false;
    }
    trace->sync_hooks = sync_hooks_new(program);
    trace->paths =
        ring_buffer__new(bpf_map__fd(program->maps.paths), take_path, &trace->names, NULL);
    return trace->paths != NULL || fail(error, "cannot map the BPF program's buffer: %m");
}

static void *start(Collection *, Error *error)
{
    IoTrace *trace = NEW(IoTrace);
    if (!load(trace, error)) {
        const int error_number = errno;
        stop(trace);
        errno = error_number;
        return NULL;
    }
    return trace;
}

// An owner that has been pushed out of its map is unknown.
static void take_account(const void *key, const void *amounts, void *state)
{
    IoTrace *trace = state;
    const IoAccount *account = key;
    const uint32_t token = account->owner & ~(uint32_t)IO_PASSED_ON;
    IoEntry entry = {.file = account->file,
                     .is_passed_on = token != account->owner,
                     .amounts = *(const IoAmounts *)amounts};
    bpf_map_lookup_elem(bpf_map__fd(trace->program->maps.owners), &token, &entry.owner);
    const int devices = bpf_map__fd(trace->program->maps.devices);
    bpf_map_lookup_elem(devices, &account->device, &entry.device);
    if (is_raw_device(entry.file)) {
        bpf_map_lookup_elem(devices, &(uint32_t){(uint32_t)entry.file}, &entry.opened_device);
    }
    ARRAY_PUSH(&trace->entries, entry);
}

// Of those that are loaded.
static void note_unseen_modules(Collection *collection)
{
    static const struct {
        const char *module;
        const char *lack;
    } lacks[] = {
        {"loop", "loop devices' files"},
        {"dm_crypt", "writes below dm-crypt"},
        {"raid0", "members of stripes"},
        {"xfs", "syncs on XFS"},
        {"btrfs", "btrfs's compressed data and syncs"},
    };
    Buffer text = {};
    for (size_t index = 0; index < LENGTH_OF(lacks); index++) {
        if (kernel_path_exists(collection->files, "sys/module/%s/initstate", lacks[index].module)) {
            buffer_printf(&text, "%s%s", text.length > 0 ? ", " : "", lacks[index].lack);
        }
    }
    if (text.length > 0) {
        collection_partial(collection, "io: this kernel does not tell whose these are: %s",
                           buffer_string(&text));
    }
    buffer_free(&text);
}

static void read_trace(void *state, Tracing *tracing, Collection *collection)
{
    IoTrace *trace = state;
    if (file_names_refresh(&trace->names, collection)) {
        sync_hooks_follow_mounts(trace->sync_hooks, trace->names.own_mounts);
    }
    sync_hooks_update(trace->sync_hooks);
    if (trace->program->bss->opened_accounts >= IO_MOST_WITH_OWNER) {
        collection_partial(collection, "io: too many processes in one interval to tell all apart");
    }
    if (!trace->sees_modules) {
        note_unseen_modules(collection);
    }
    trace->entries.count = 0;
    trace->program->bss->opened_accounts = 0;
    bpf_map_drain(trace->program->maps.accounts, take_account, trace);
    ring_buffer__consume(trace->paths); // A path is sent before its account is opened.
    io_rows_add(tracing, &trace->entries, &trace->names, collection);
}

const Tracer io_tracer = {&io_table, start, read_trace, stop};
