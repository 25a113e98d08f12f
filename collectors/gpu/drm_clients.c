// A client shows in every descriptor that leads to it: after dup, after fork, and where a login
// manager has opened the GPU for a compositor. It counts once, for the holder that has run most.
#include "collectors/gpu/drm_clients.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/gpu/drm_fdinfo.h"
#include "collectors/reading/kernel_files.h"
#include "model/evaluate.h"
#include "tables/gpu.h"
#include "tables/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

// A process that keeps running is searched again this often.
static constexpr int64_t search_period_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef struct DrmDescriptor {
    Key key;
    char node[32];     // "renderD128"
    int32_t living_id; // of its process
    uint64_t run_time; // the same
    bool is_newborn;   // that process, since the last read
    bool was_a_client;
    bool is_closed;
} DrmDescriptor;

typedef struct DrmClient {
    Key key;
    const DrmDescriptor *holder;
    DrmUsage usage;
} DrmClient;

typedef ARRAY_OF(DrmClient *) ClientList;

// How busy each engine is, summed over some clients.
typedef struct EngineLoads {
    KeyMap shares; // by {the hash of its name}
    double highest;
} EngineLoads;

void drm_clients_free(DrmClients *clients)
{
    descriptor_sweep_free(&clients->sweep);
    key_map_free(&clients->descriptors, free);
    key_map_free(&clients->usages, free);
}

static bool note_descriptor(void *context, Descriptor *listed)
{
    DrmClients *clients = context;
    Span node = target_of_descriptor(listed);
    if (span_take_prefix(&node, "/dev/dri/")) {
        const Key key = {listed->process->key.major, (unsigned)listed->number};
        DrmDescriptor *descriptor =
            key_map_get_or_add(&clients->descriptors, key, sizeof *descriptor);
        *descriptor = (DrmDescriptor){key};
        snprintf(descriptor->node, sizeof descriptor->node, "%.*s", (int)node.length, node.bytes);
    }
    return true;
}

static void follow_holders(DrmClients *clients, const Table *processes, const Moment *moment)
{
    const int64_t read_ticks =
        clients->read_nanoseconds / nanoseconds_per_tick(moment->ticks_per_second);
    KeyMapSweep sweep = {&clients->descriptors};
    for (DrmDescriptor *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        const Row *process = table_find_last(processes, each->key.major);
        if (each->is_closed || process == NULL) {
            free(key_map_sweep_remove(&sweep));
        } else {
            each->living_id = living_id_of(process);
            each->run_time = row_number(process, TASK_RUN_TIME);
            each->is_newborn = read_ticks > 0 && process->key.minor >= (uint64_t)read_ticks;
        }
    }
}

void drm_clients_find(DrmClients *clients, Collection *collection)
{
    if (!collection->is_live) {
        descriptor_sweep_free(&clients->sweep);
    }
    const Table *processes = draft_settle(collection->draft, &process_table);
    sweep_descriptors(&clients->sweep, collection,
                      collection->moment->uptime_nanoseconds - search_period_nanoseconds,
                      note_descriptor, clients);
    follow_holders(clients, processes, collection->moment);
    clients->are_all_found = processes != NULL && collection->status.state == COLLECTOR_OK &&
                             !collection->wants->only_watched;
}

// NULL if no card is known by that node.
static const DrmCard *card_with_node(const DrmCards *cards, const char *node)
{
    for (size_t index = 0; index < cards->count; index++) {
        const DrmCard *card = &cards->items[index];
        if (strcmp(node, row_text(card->identity, GPU_NAME)) == 0 ||
            (card->render_node != NULL && strcmp(node, card->render_node) == 0)) {
            return card;
        }
    }
    return NULL;
}

static bool has_better_claim(const DrmDescriptor *one, const DrmDescriptor *other)
{
    return one->run_time != other->run_time ? one->run_time > other->run_time
                                            : key_compare(one->key, other->key) < 0;
}

static bool read_usage(DrmClients *clients, DrmDescriptor *descriptor, KernelFiles *files,
                       DrmUsage *usage)
{
    Span text;
    const bool is_open = kernel_read(files, &text, "proc/%d/fdinfo/%d", descriptor->living_id,
                                     (int)descriptor->key.minor);
    descriptor->is_closed = !is_open || !drm_usage_parse(text, usage);
    clients->has_mute_driver |= is_open && descriptor->is_closed && !descriptor->was_a_client;
    descriptor->was_a_client = true;
    return !descriptor->is_closed;
}

// By the client's own word, or else by its node. False if there is no telling.
static bool find_address(const DrmCards *cards, const DrmCard *card, const DrmUsage *usage,
                         uint64_t *address)
{
    card = card == NULL && cards->count == 1 ? cards->items : card;
    if (usage->has_address && (card == NULL || row_knows(card->identity, GPU_ADDRESS))) {
        *address = usage->address;
        return true;
    }
    *address = card != NULL ? card->identity->key.major : 0;
    return card != NULL;
}

static void read_descriptor(DrmClients *clients, DrmDescriptor *descriptor, const DrmCards *cards,
                            KernelFiles *files, KeyMap *found)
{
    const DrmCard *card = card_with_node(cards, descriptor->node);
    DrmUsage usage;
    uint64_t address = 0;
    if ((card != NULL && card->is_asleep) || !read_usage(clients, descriptor, files, &usage) ||
        !find_address(cards, card, &usage, &address)) {
        return;
    }
    const Key key = {address, usage.has_id ? usage.id : key_hash(descriptor->key)};
    DrmClient *client = key_map_get_or_add(found, key, sizeof *client);
    if (client->holder == NULL || has_better_claim(descriptor, client->holder)) {
        *client = (DrmClient){key, descriptor, usage};
    }
}

static void add_load(EngineLoads *loads, uint64_t name_hash, double share)
{
    double *sum = key_map_get_or_add(&loads->shares, (Key){name_hash}, sizeof *sum);
    *sum += known_or_zero(share);
    loads->highest = isnan(share) ? loads->highest : fmax(loads->highest, *sum);
}

static void add_client(const DrmClients *clients, DrmClient *client, int64_t elapsed_nanoseconds,
                       EngineLoads *of_process, EngineLoads *of_gpu)
{
    static const DrmClient unused = {};
    const DrmClient *before = key_map_get(&clients->usages, client->key);
    before = before == NULL && client->holder->is_newborn ? &unused : before;
    if (client->usage.has_id) {
        add_load(of_process, 0, 0); // Its count of time starts here, also with no engine in use.
    }
    for (size_t index = 0; before != NULL && index < client->usage.engine_count; index++) {
        DrmEngine *engine = &client->usage.engines[index];
        const double share = drm_engine_advance(engine, &before->usage, elapsed_nanoseconds);
        add_load(of_process, engine->name_hash, share);
        add_load(of_gpu, engine->name_hash, share);
    }
}

static int compare_holders(const void *left, const void *right)
{
    return key_compare((*(DrmClient *const *)left)->holder->key,
                       (*(DrmClient *const *)right)->holder->key);
}

// With those of one process side by side.
static ClientList clients_of(const KeyMap *found, const Row *gpu)
{
    ClientList list = {};
    size_t cursor = 0;
    for (DrmClient *client; (client = key_map_next(found, &cursor)) != NULL;) {
        if (client->key.major == gpu->key.major) {
            ARRAY_PUSH(&list, client);
        }
    }
    ARRAY_SORT(&list, compare_holders);
    return list;
}

static void report_gpu(const DrmClients *clients, const KeyMap *found, int64_t elapsed_nanoseconds,
                       Row *gpu, GpuReport *report)
{
    ClientList list = clients_of(found, gpu);
    const bool are_all_seen =
        clients->are_all_found && (list.count > 0 || !clients->has_mute_driver);
    EngineLoads of_gpu = {.highest = list.count > 0 ? NAN : 0};
    for (size_t next = 0; next < list.count;) {
        const uint64_t pid = list.items[next]->holder->key.major;
        GpuUse *use = gpu_report_use(report, gpu->key, (int32_t)pid);
        EngineLoads of_process = {.highest = NAN};
        for (; next < list.count && list.items[next]->holder->key.major == pid; next++) {
            const double bytes = list.items[next]->usage.memory_bytes;
            use->memory_bytes =
                isnan(bytes) ? use->memory_bytes : known_or_zero(use->memory_bytes) + bytes;
            add_client(clients, list.items[next], elapsed_nanoseconds, &of_process, &of_gpu);
        }
        use->busy_share = of_process.highest;
        key_map_free(&of_process.shares, free);
    }
    // With clients out of sight, those in sight show only that it is at least so busy.
    if (!row_knows(gpu, GPU_BUSY) && (are_all_seen || of_gpu.highest > 0)) {
        gpu_set_busy(gpu, of_gpu.highest);
    }
    row_set(gpu, GPU_KNOWS_USERS, are_all_seen);
    key_map_free(&of_gpu.shares, free);
    free(list.items);
}

void drm_clients_read(DrmClients *clients, const DrmCards *cards, KernelFiles *files,
                      int64_t uptime_nanoseconds, GpuReport *report)
{
    KeyMap found = {};
    size_t cursor = 0;
    for (DrmDescriptor *each; (each = key_map_next(&clients->descriptors, &cursor)) != NULL;) {
        read_descriptor(clients, each, cards, files, &found);
    }
    for (size_t index = 0; index < cards->count; index++) {
        if (!cards->items[index].is_asleep) {
            report_gpu(clients, &found, uptime_nanoseconds - clients->read_nanoseconds,
                       report->gpus.items[index], report);
        }
    }
    key_map_free(&clients->usages, free);
    clients->usages = found;
    clients->read_nanoseconds = uptime_nanoseconds;
}
