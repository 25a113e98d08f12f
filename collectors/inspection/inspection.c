// The processes in focus. Each part of each is read by a worker, which holds no file
// capability, and then rests in proportion to its cost: a huge process is read less often.
#include "base/clock.h"
#include "collectors/inspection/look.h"
#include "collectors/reading/workers.h"
#include "tables/task.h"

#include <stdlib.h>

enum { REST_PER_COST = 50 };

static const int64_t patience_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t stuck_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

static const struct {
    void (*look)(InspectionRead *look);
    ColumnId problem;
} parts[] = {
    {look_at_state, DETAIL_STACK_PROBLEM},
    {look_at_descriptors, DETAIL_FILES_PROBLEM},
    {look_at_mappings, DETAIL_MAPPINGS_PROBLEM},
};

typedef struct LookWork {
    WorkItem work;
    Key subject;
    size_t part;
    InspectionRead look;
    int64_t cost_nanoseconds;
} LookWork;

typedef struct InspectedPart {
    InspectionRead latest;
    bool is_pending;
    int64_t asked_nanoseconds;
    int64_t rest_nanoseconds;
} InspectedPart;

// A thread in focus. The key is a thread's, with the start time of its process.
typedef struct InspectedThread {
    Key key;
    InspectedPart parts[LENGTH_OF(parts)];
    bool is_in_focus;
} InspectedThread;

typedef struct Inspection {
    Workers *workers;
    ARRAY_OF(InspectedThread) subjects;
} Inspection;

static void forget_look(InspectionRead *look)
{
    row_release(look->detail);
    for (size_t index = 0; index < look->rows.count; index++) {
        row_release(look->rows.items[index]);
    }
    free(look->rows.items);
    *look = (InspectionRead){};
}

static void take_look(InspectionRead *look, size_t part, KernelFiles *files)
{
    look->files = files;
    look->detail = row_new(&detail_table, (Key){});
    parts[part].look(look);
}

static void run_work(WorkItem *base)
{
    LookWork *work = (LookWork *)base;
    const int64_t start = clock_thread_cpu_nanoseconds();
    KernelFiles *files = kernel_files_open("/");
    if (files != NULL) {
        take_look(&work->look, work->part, files);
        kernel_files_close(files);
    }
    work->cost_nanoseconds = clock_thread_cpu_nanoseconds() - start;
}

static void discard_work(WorkItem *base)
{
    forget_look(&((LookWork *)base)->look);
    free(base);
}

static InspectedThread *subject_for(Inspection *inspection, Key key)
{
    for (size_t index = 0; index < inspection->subjects.count; index++) {
        if (key_equals(inspection->subjects.items[index].key, key)) {
            return &inspection->subjects.items[index];
        }
    }
    ARRAY_PUSH(&inspection->subjects, (InspectedThread){key});
    return &inspection->subjects.items[inspection->subjects.count - 1];
}

static void ask(Inspection *inspection, const Collection *collection, Key key, InspectionRead blank)
{
    InspectedThread *subject = subject_for(inspection, key);
    subject->is_in_focus = true;
    const int64_t now = collection->moment->uptime_nanoseconds;
    for (size_t index = 0; index < LENGTH_OF(parts); index++) {
        InspectedPart *part = &subject->parts[index];
        if (!collection->is_live) {
            forget_look(&part->latest);
            part->latest = blank;
            take_look(&part->latest, index, collection->files);
        } else if (!part->is_pending && now >= part->asked_nanoseconds + part->rest_nanoseconds) {
            LookWork *work = NEW(LookWork);
            *work = (LookWork){{run_work, discard_work}, key, index, blank};
            workers_submit(inspection->workers, &work->work);
            part->is_pending = true;
            part->asked_nanoseconds = now;
        }
    }
}

static void take_answers(Inspection *inspection)
{
    for (LookWork *work; (work = (LookWork *)workers_take(inspection->workers)) != NULL;) {
        InspectedPart *part = &subject_for(inspection, work->subject)->parts[work->part];
        forget_look(&part->latest);
        part->latest = work->look;
        part->is_pending = false;
        part->rest_nanoseconds = REST_PER_COST * work->cost_nanoseconds;
        free(work);
    }
}

static void publish(const InspectedThread *subject, Collection *collection)
{
    const int32_t pid = (int32_t)(subject->key.major >> 32);
    Row *detail = draft_row(collection->draft, &detail_table, process_key(pid, subject->key.minor));
    for (size_t index = 0; index < LENGTH_OF(parts); index++) {
        const InspectedPart *part = &subject->parts[index];
        const int64_t waited = collection->moment->uptime_nanoseconds - part->asked_nanoseconds;
        if (part->is_pending && waited > stuck_nanoseconds) {
            row_set_string(detail, parts[index].problem, "the kernel does not answer");
            continue;
        }
        for (ColumnId column = 0; column < detail_table.column_count; column++) {
            if (row_knows(part->latest.detail, column)) {
                row_copy_cell(detail, part->latest.detail, column);
            }
        }
        for (size_t each = 0; each < part->latest.rows.count; each++) {
            draft_put_copy(collection->draft, part->latest.rows.items[each]);
        }
        if (row_knows(detail, parts[index].problem)) {
            collection_partial(collection, "a part of process %d: %s", pid,
                               row_text(detail, parts[index].problem));
        }
    }
    row_set_signed(detail, DETAIL_PID, pid);
    row_set(detail, DETAIL_TID, (uint32_t)subject->key.major);
}

// One with a work item under way stays, so that a read that hangs is never made twice.
static void drop_the_unfocused(Inspection *inspection)
{
    size_t kept = 0;
    for (size_t index = 0; index < inspection->subjects.count; index++) {
        InspectedThread *subject = &inspection->subjects.items[index];
        bool stays = subject->is_in_focus;
        for (size_t part = 0; !subject->is_in_focus && part < LENGTH_OF(parts); part++) {
            forget_look(&subject->parts[part].latest);
            stays |= subject->parts[part].is_pending;
        }
        subject->is_in_focus = false;
        if (stays) {
            inspection->subjects.items[kept++] = *subject;
        }
    }
    inspection->subjects.count = kept;
}

static const Row *living_process(const Table *processes, int32_t pid)
{
    const Row *process = table_find_last(processes, (uint64_t)pid);
    return row_number(process, TASK_EXITED) == 0 ? process : NULL;
}

static void collect(void *state, Collection *collection)
{
    Inspection *inspection = state;
    const Table *processes = draft_settle(collection->draft, &process_table);
    for (size_t index = 0; index < collection->wants->focused_count; index++) {
        const WatchedTask task = collection->wants->focused[index];
        const Row *process = living_process(processes, task.pid);
        if (process == NULL) {
            continue;
        }
        const int32_t tid = task.tid != 0 ? task.tid : task.pid;
        const int32_t id = living_id_of(process);
        ask(inspection, collection, thread_key(task.pid, tid, process->key.minor),
            (InspectionRead){.pid = task.pid, .living_id = id, .tid = tid != task.pid ? tid : id});
    }
    workers_wait(inspection->workers, patience_nanoseconds);
    take_answers(inspection);

    draft_begin(collection->draft, &detail_table);
    draft_begin(collection->draft, &rlimit_table);
    draft_begin(collection->draft, &descriptor_table);
    for (size_t index = 0; index < inspection->subjects.count; index++) {
        if (inspection->subjects.items[index].is_in_focus) {
            publish(&inspection->subjects.items[index], collection);
        }
    }
    drop_the_unfocused(inspection);
}

static void *open_inspection(void)
{
    Inspection *inspection = NEW(Inspection);
    inspection->workers = workers_new();
    return inspection;
}

static void close_inspection(void *state)
{
    Inspection *inspection = state;
    workers_free(inspection->workers);
    drop_the_unfocused(inspection);
    free(inspection->subjects.items);
    free(inspection);
}

const Collector inspection_collector = {
    .name = "inspection",
    .tables = {&detail_table, &rlimit_table, &descriptor_table},
    .open = open_inspection,
    .collect = collect,
    .close = close_inspection,
};
