// Asks each kind of driver, and turns the answers into tables. An answer that comes late serves the
// next snapshot.
#include "base/clock.h"
#include "collectors/gpu/source.h"
#include "tables/gpu.h"
#include "tables/task.h"

#include <math.h>
#include <stdlib.h>

static const GpuDriver *const drivers[] = {&drm_driver, &nvml_driver};

static constexpr int64_t patience_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;
// NVML takes its time to start, and a run of a few samples has no later ones to finish in.
static constexpr int64_t opening_patience_nanoseconds = NANOSECONDS_PER_SECOND;
// An answer is repeated for so long while the next is awaited.
static constexpr int64_t stale_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

typedef struct Consultation {
    GpuSource *source;
    GpuReport answer; // the latest
    bool is_waiting;
    int64_t asked_nanoseconds;
} Consultation;

typedef struct Gpus {
    Consultation all[LENGTH_OF(drivers)];
    Workers *workers; // NULL while nobody needs any
} Gpus;

static void take_answer(Consultation *consultation)
{
    gpu_report_clear(&consultation->answer);
    consultation->answer = consultation->source->report;
    consultation->source->report = (GpuReport){};
    consultation->is_waiting = false;
}

static void take_answers(Gpus *gpus)
{
    for (WorkItem *work; gpus->workers != NULL && (work = workers_take(gpus->workers)) != NULL;) {
        for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
            if (work == &gpus->all[index].source->work) {
                take_answer(&gpus->all[index]);
            }
        }
    }
}

// Returns whether a worker has to answer.
static bool ask(Gpus *gpus, size_t index, Collection *collection)
{
    Consultation *consultation = &gpus->all[index];
    WorkItem *work = &consultation->source->work;
    const bool has_work = drivers[index]->prepare(consultation->source, collection);
    if (has_work && collection->is_live) {
        gpus->workers = gpus->workers != NULL ? gpus->workers : workers_new();
        workers_submit(gpus->workers, work);
        consultation->is_waiting = true;
        consultation->asked_nanoseconds = collection->moment->uptime_nanoseconds;
        return true;
    }
    if (has_work) {
        work->run(work);
    }
    take_answer(consultation);
    return false;
}

static void ask_all(Gpus *gpus, Collection *collection)
{
    take_answers(gpus);
    bool has_asked = false;
    bool is_waiting = false;
    for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
        has_asked |= !gpus->all[index].is_waiting && ask(gpus, index, collection);
        is_waiting |= gpus->all[index].is_waiting;
    }
    if (has_asked) {
        const bool is_opening = collection->moment->is_baseline && collection->wants->samples > 0;
        workers_wait(gpus->workers,
                     is_opening ? opening_patience_nanoseconds : patience_nanoseconds);
        take_answers(gpus);
    } else if (!is_waiting && gpus->workers != NULL) {
        workers_free(gpus->workers);
        gpus->workers = NULL;
    }
}

// Carries a counter of time on, by a share of the time since its table was last read.
static void count_time(const Collection *collection, Row *row, ColumnId column, double share)
{
    if (isnan(share)) {
        return;
    }
    const Table *before = snapshot_table(collection->previous, row->type);
    const int64_t now = draft_read_time(collection->draft, row->type);
    const int64_t elapsed = before != NULL && now > before->read_nanoseconds
                                ? (now - before->read_nanoseconds) / NANOSECONDS_PER_MICROSECOND
                                : 0;
    if (!row_knows(row, column)) {
        row_set(row, column, row_number(table_find(before, row->key), column));
    }
    row_add(row, column, (uint64_t)llround(fmin(share, 1) * (double)elapsed));
}

static void publish_gpu(Collection *collection, const Row *answer)
{
    Row *gpu = row_copy(answer);
    if (row_knows(gpu, GPU_BUSY)) {
        count_time(collection, gpu, GPU_BUSY_TIME, (double)row_number(gpu, GPU_BUSY) / 1e6);
        count_time(collection, gpu, GPU_WATCHED_TIME, 1);
    }
    draft_put_copy(collection->draft, gpu);
    row_release(gpu);
}

static void publish_silent_gpu(Collection *collection, const Row *answer, int64_t since_nanoseconds)
{
    Row *gpu = draft_row(collection->draft, &gpu_table, answer->key);
    for (ColumnId column = GPU_NAME; column <= GPU_ADDRESS; column++) {
        row_copy_cell(gpu, answer, column);
    }
    row_set_signed(gpu, GPU_SILENT_SINCE, since_nanoseconds / NANOSECONDS_PER_MILLISECOND);
}

static void add_use(const Collection *collection, Row *row, ColumnId time, ColumnId memory,
                    const GpuUse *use)
{
    count_time(collection, row, time, use->busy_share);
    if (!isnan(use->memory_bytes)) {
        row_add(row, memory, (uint64_t)use->memory_bytes);
    }
}

static void publish_use(Collection *collection, const GpuUse *use, const Table *processes)
{
    Draft *draft = collection->draft;
    Row *user = draft_row(draft, &gpu_user_table, (Key){use->gpu.major, (uint32_t)use->pid});
    row_set_string(user, GPU_USER_GPU, row_text(draft_peek(draft, &gpu_table, use->gpu), GPU_NAME));
    row_set_signed(user, GPU_USER_PID, use->pid);
    add_use(collection, user, GPU_USER_BUSY_TIME, GPU_USER_MEMORY, use);
    const Row *process = table_find_last(processes, (uint32_t)use->pid);
    if (process != NULL) {
        row_set_string(user, GPU_USER_NAME, row_text(process, TASK_NAME));
        row_set(user, GPU_USER_START_TIME, process->key.minor);
        Row *supplied = supplement_row(collection->supplement, process->key);
        row_add(supplied, TASK_GPUS, 1);
        add_use(collection, supplied, TASK_GPU_TIME, TASK_GPU_MEMORY, use);
    }
}

static void publish(Collection *collection, const Consultation *consultation)
{
    const GpuReport *answer = &consultation->answer;
    const int64_t waited = collection->moment->uptime_nanoseconds - consultation->asked_nanoseconds;
    const bool is_silent = consultation->is_waiting && waited > stale_nanoseconds;
    for (size_t index = 0; index < answer->gpus.count; index++) {
        if (is_silent) {
            publish_silent_gpu(collection, answer->gpus.items[index],
                               consultation->asked_nanoseconds);
        } else {
            publish_gpu(collection, answer->gpus.items[index]);
        }
    }
    if (is_silent) {
        collection_partial(collection, "a GPU's driver does not answer");
        return;
    }
    if (answer->status.state != COLLECTOR_OK) {
        collection_partial(collection, "%s", answer->status.reason);
    }
    const Table *processes =
        answer->uses.count > 0 ? draft_settle(collection->draft, &process_table) : NULL;
    for (size_t index = 0; index < answer->uses.count; index++) {
        publish_use(collection, &answer->uses.items[index], processes);
    }
}

static void collect(void *state, Collection *collection)
{
    Gpus *gpus = state;
    draft_begin(collection->draft, &gpu_table);
    draft_begin(collection->draft, &gpu_user_table);
    supplement_clear(collection->supplement);
    ask_all(gpus, collection);
    for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
        publish(collection, &gpus->all[index]);
    }
}

static void *open_gpus(void)
{
    Gpus *gpus = NEW(Gpus);
    for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
        gpus->all[index].source = drivers[index]->open();
    }
    return gpus;
}

// A source that is still out belongs to its worker.
static void close_gpus(void *state)
{
    Gpus *gpus = state;
    for (size_t index = 0; index < LENGTH_OF(drivers); index++) {
        gpu_report_clear(&gpus->all[index].answer);
        if (!gpus->all[index].is_waiting) {
            WorkItem *work = &gpus->all[index].source->work;
            work->discard(work);
        }
    }
    workers_free(gpus->workers);
    free(gpus);
}

const Collector gpus_collector = {
    .name = "gpus",
    .tables = {&gpu_table, &gpu_user_table},
    .supplies = {&process_table, TASK_GPUS, TASK_GPU_MEMORY},
    .is_slow_to_start = true,
    .open = open_gpus,
    .collect = collect,
    .close = close_gpus,
};
