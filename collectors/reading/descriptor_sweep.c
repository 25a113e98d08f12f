#include "collectors/reading/descriptor_sweep.h"

#include "base/clock.h"
#include "base/privileges.h"
#include "tables/task.h"

#include <errno.h>
#include <stdlib.h>

// Of CPU time: once for the processes that have just run, and once more for the rest.
static const int64_t budget_nanoseconds = 15 * NANOSECONDS_PER_MILLISECOND;
// A run of a few samples has no later ones to finish in, so it searches before the first.
static const int64_t opening_budget_nanoseconds = NANOSECONDS_PER_SECOND;

enum { ENTRIES_PER_CLOCK_READ = 64 };

typedef struct Visit {
    const Row *process;        // valid during a sweep
    uint64_t run_time;         // at the start of the last look
    int64_t began_nanoseconds; // the uptime of that; 0 before the first
    int64_t turn_nanoseconds;  // when it last had a turn, even a part of one
    long position;             // where a look that was cut short goes on; else 0
    bool is_forbidden;
} Visit;

typedef ARRAY_OF(Visit *) Queue;

typedef struct SweepPass {
    Collection *collection;
    DescriptorVisitor visitor;
    void *context;
    bool includes_working_directories;
    int64_t deadline_nanoseconds;
    bool is_over;
} SweepPass;

void descriptor_sweep_free(DescriptorSweep *sweep)
{
    key_map_free(&sweep->visits, free);
}

static bool has_time(const SweepPass *pass)
{
    return !pass->is_over && clock_thread_cpu_nanoseconds() < pass->deadline_nanoseconds;
}

static void show(SweepPass *pass, Visit *visit, Descriptor *descriptor)
{
    pass->is_over = !pass->visitor(pass->context, descriptor);
    if (pass->is_over) {
        visit->began_nanoseconds = 0; // The next search may be for one that was passed over.
    }
}

// A list from memory is older than what the collector has read since, so it dates from just before.
static void begin_look(SweepPass *pass, Visit *visit, bool is_recalled)
{
    visit->began_nanoseconds = visit->turn_nanoseconds - is_recalled;
    visit->run_time = row_number(visit->process, TASK_RUN_TIME);
    if (pass->includes_working_directories) {
        Descriptor directory;
        descriptor_of_working_directory(&directory, pass->collection, visit->process);
        show(pass, visit, &directory);
    }
}

static void look_at(SweepPass *pass, Visit *visit)
{
    DescriptorListing listing;
    const bool is_open =
        descriptor_listing_open(&listing, pass->collection, visit->process, visit->position);
    visit->is_forbidden = !is_open && (errno == EACCES || errno == EPERM);
    visit->turn_nanoseconds = pass->collection->moment->uptime_nanoseconds;
    if (visit->position == 0) {
        begin_look(pass, visit, is_open && descriptor_listing_is_recalled(&listing));
    }
    visit->position = 0;
    if (!is_open) {
        return;
    }
    size_t count = 0;
    for (Descriptor *descriptor; !pass->is_over && visit->position == 0 &&
                                 (descriptor = descriptor_listing_next(&listing)) != NULL;) {
        show(pass, visit, descriptor);
        if (++count % ENTRIES_PER_CLOCK_READ == 0 && !pass->is_over && !has_time(pass)) {
            visit->position = descriptor_listing_position(&listing);
        }
    }
    descriptor_listing_close(&listing);
}

// Whoever has waited longest, and then the youngest: a child rather than the parent that it
// inherited from, and a service rather than init.
static int compare_turns(const void *left, const void *right)
{
    const Visit *first = *(Visit *const *)left;
    const Visit *second = *(Visit *const *)right;
    const int order = COMPARE(first->turn_nanoseconds, second->turn_nanoseconds);
    const Key one = first->process->key;
    const Key other = second->process->key;
    return order != 0 ? order
                      : key_compare((Key){other.minor, other.major}, (Key){one.minor, one.major});
}

// Returns how many are left over.
static size_t work_off(SweepPass *pass, Queue *queue)
{
    ARRAY_SORT(queue, compare_turns);
    const Collection *collection = pass->collection;
    const bool is_opening = collection->moment->is_baseline && collection->wants->samples > 0;
    pass->deadline_nanoseconds = clock_thread_cpu_nanoseconds() +
                                 (is_opening ? opening_budget_nanoseconds : budget_nanoseconds);
    size_t left = queue->count;
    for (size_t index = 0; index < queue->count && has_time(pass); index++) {
        look_at(pass, queue->items[index]);
        left -= queue->items[index]->position == 0;
    }
    free(queue->items);
    return left;
}

static bool is_due(const Visit *visit, int64_t fresh_nanoseconds)
{
    if (visit->began_nanoseconds == 0 || visit->position != 0) {
        return true;
    }
    const bool may_have_run = !row_knows(visit->process, TASK_RUN_TIME) ||
                              row_number(visit->process, TASK_RUN_TIME) != visit->run_time;
    return may_have_run && visit->began_nanoseconds < fresh_nanoseconds;
}

static bool has_just_run(const Collection *collection, const Row *process)
{
    const Table *before = snapshot_table(collection->previous, &process_table);
    return before != NULL && row_number(table_find(before, process->key), TASK_RUN_TIME) !=
                                 row_number(process, TASK_RUN_TIME);
}

static void report(const DescriptorSweep *sweep, const SweepPass *pass, size_t left_count)
{
    size_t forbidden_count = 0;
    size_t cursor = 0;
    for (const Visit *visit; (visit = key_map_next(&sweep->visits, &cursor)) != NULL;) {
        forbidden_count += visit->is_forbidden;
    }
    if (forbidden_count > 0) {
        collection_partial(pass->collection, "processes with hidden descriptors: %zu",
                           forbidden_count);
        collection_advise_root(pass->collection, "run as root",
                               privileges_have(CAP_SYS_PTRACE) ? NULL : "add CAP_SYS_PTRACE");
    }
    if (left_count > 0) {
        collection_partial(pass->collection, "processes not searched yet: %zu", left_count);
    }
}

void sweep_descriptors(DescriptorSweep *sweep, Collection *collection, int64_t fresh_nanoseconds,
                       DescriptorVisitor visitor, void *context)
{
    const Table *processes = draft_settle(collection->draft, &process_table);
    const Row *own = collection_own_process(collection);
    KeyMap visits = {};
    Queue active = {};
    Queue resting = {};
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        if (row_number(process, TASK_KERNEL) != 0 || row_number(process, TASK_EXITED) != 0) {
            continue;
        }
        Visit *visit = key_map_remove(&sweep->visits, process->key);
        visit = visit != NULL ? visit : NEW(Visit);
        visit->process = process;
        key_map_put(&visits, process->key, visit);
        // usetop always runs, but opens hardly anything but the kernel's files meanwhile.
        if (is_due(visit, process != own ? fresh_nanoseconds : 0)) {
            Queue *queue = has_just_run(collection, process) ? &active : &resting;
            ARRAY_PUSH(queue, visit);
        }
    }
    descriptor_sweep_free(sweep);
    sweep->visits = visits;
    SweepPass pass = {collection, visitor, context, sweep->includes_working_directories};
    size_t left_count = work_off(&pass, &active);
    left_count += work_off(&pass, &resting);
    if (!pass.is_over) {
        report(sweep, &pass, left_count);
    }
}
