#include "collectors/nfs/waiters.h"

#include "collectors/reading/pace.h"
#include "collectors/reading/workers.h"
#include "collectors/waiting/wait.h"
#include "tables/nfs.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_THREADS_AT_ONCE = 64, REST_PER_COST = 100 };

static const int64_t patience_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t longest_rest_nanoseconds = 2 * NANOSECONDS_PER_SECOND;
// After this, one thread is taken to hold up the worker, and another worker goes on without it.
static const int64_t hung_nanoseconds = 2 * NANOSECONDS_PER_SECOND;
static const WaitEffort effort = {.rest_per_cost = 300,
                                  .stale_nanoseconds = 60 * NANOSECONDS_PER_SECOND};

typedef struct WaiterWork {
    WorkItem work;
    Pace pace;
    size_t count;
    _Atomic size_t read_count;
    BlockedThread threads[MOST_THREADS_AT_ONCE];
} WaiterWork;

struct WaiterSearch {
    Workers *workers;
    BlockedThreads threads;
    WaiterWork *pending; // it belongs to the worker
    int64_t asked_nanoseconds;
    Pace pace;
};

WaiterSearch *waiter_search_new(void)
{
    WaiterSearch *search = NEW(WaiterSearch);
    search->workers = workers_new();
    return search;
}

void waiter_search_free(WaiterSearch *search)
{
    if (search != NULL) {
        workers_free(search->workers);
        free(search->threads.items);
        free(search);
    }
}

static void read_thread(WaitReader *reader, KernelFiles *files, BlockedThread *blocked)
{
    ThreadState thread;
    if (thread_state_read_without_account(files, blocked->task, &thread) && thread.letter == 'D') {
        Wait wait;
        wait_read_object(reader, &thread, &wait);
        blocked->device = wait.device;
        blocked->is_certain = wait.kind == ON_DISK && !wait.is_device_inferred;
        blocked->is_in_nfs |= wait.is_in_nfs;
    }
}

static void run_work(WorkItem *base)
{
    WaiterWork *work = (WaiterWork *)base;
    KernelFiles *files = kernel_files_open("/");
    if (files == NULL) {
        return;
    }
    pace_begin(&work->pace);
    WaitReader *reader = wait_reader_new(files, effort);
    for (; work->read_count < work->count; work->read_count++) {
        read_thread(reader, files, &work->threads[work->read_count]);
    }
    wait_reader_free(reader);
    kernel_files_close(files);
    pace_end_within(&work->pace, REST_PER_COST, 0, longest_rest_nanoseconds);
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE(((const BlockedThread *)left)->task.tid,
                   ((const BlockedThread *)right)->task.tid);
}

static BlockedThread *find_thread(const BlockedThreads *threads, const BlockedThread *wanted)
{
    return threads->count > 0
               ? bsearch(wanted, threads->items, threads->count, sizeof *wanted, compare_threads)
               : NULL;
}

// One that has run keeps what was last found, until it is read again.
static BlockedThread describe_thread(const BlockedThreads *earlier, const Row *row)
{
    const int32_t pid = (int32_t)row_signed(row, TASK_PID);
    const int32_t tid = row->type == &thread_table ? (int32_t)row_signed(row, TASK_TID) : pid;
    BlockedThread thread = {{pid, tid}, row_number(row, TASK_RUN_TIME)};
    const BlockedThread *known = find_thread(earlier, &thread);
    thread.is_stuck = known == NULL || known->run_time == thread.run_time;
    thread.is_in_nfs = is_channel_of_nfs(row_text(row, TASK_WAIT_CHANNEL));
    if (known != NULL) {
        thread.is_read = known->is_read && thread.is_stuck;
        thread.is_in_nfs |= known->is_in_nfs && thread.is_stuck;
        thread.is_certain = known->is_certain && thread.is_stuck;
        thread.device = known->device;
    }
    return thread;
}

static void list_blocked(WaiterSearch *search, Draft *draft)
{
    const Table *processes = draft_settle(draft, &process_table);
    const Table *threads = draft_settle(draft, &thread_table);
    const Table *tasks = table_count(threads) > 0 ? threads : processes;
    BlockedThreads blocked = {};
    for (size_t index = 0; index < table_count(tasks); index++) {
        const Row *row = tasks->rows.items[index];
        const uint64_t pid = row_number(row, TASK_PID);
        if (row_number(row, TASK_STATE) == 'D' && pid != (uint64_t)getpid() &&
            row_number(table_find_last(processes, pid), TASK_KERNEL) == 0) {
            ARRAY_PUSH(&blocked, describe_thread(&search->threads, row));
        }
    }
    ARRAY_SORT(&blocked, compare_threads);
    free(search->threads.items);
    search->threads = blocked;
}

static void take_findings(const WaiterSearch *search, const WaiterWork *work, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const BlockedThread *read = &work->threads[index];
        BlockedThread *thread = find_thread(&search->threads, read);
        if (thread != NULL) {
            thread->is_read = thread->run_time == read->run_time;
            thread->is_in_nfs |= read->is_in_nfs;
            thread->is_certain = read->is_certain;
            thread->device = read->device;
        }
    }
}

// The thread that it hangs on is not read again until it has run.
static void give_up_work(WaiterSearch *search)
{
    const WaiterWork *work = search->pending;
    const size_t count = work->read_count;
    take_findings(search, work, count);
    BlockedThread *obstacle =
        count < work->count ? find_thread(&search->threads, &work->threads[count]) : NULL;
    if (obstacle != NULL) {
        obstacle->is_read = true;
    }
    search->pending = NULL;
}

static void take_work(WaiterSearch *search)
{
    for (WaiterWork *work; (work = (WaiterWork *)workers_take(search->workers)) != NULL;
         free(work)) {
        if (work == search->pending) {
            take_findings(search, work, work->read_count);
            search->pace = work->pace;
            search->pending = NULL;
        }
    }
    if (search->pending != NULL &&
        clock_monotonic_nanoseconds() - search->asked_nanoseconds > hung_nanoseconds) {
        give_up_work(search);
    }
}

// Those that are stuck come first: they stay read, so all get their turn.
static void submit_unread(WaiterSearch *search)
{
    WaiterWork *work = NEW(WaiterWork);
    work->work.run = run_work;
    for (int is_stuck = true; is_stuck >= false; is_stuck--) {
        for (size_t index = 0; index < search->threads.count; index++) {
            const BlockedThread *thread = &search->threads.items[index];
            if (!thread->is_read && thread->is_stuck == is_stuck &&
                work->count < MOST_THREADS_AT_ONCE) {
                work->threads[work->count++] = *thread;
            }
        }
    }
    if (work->count == 0) {
        free(work);
        return;
    }
    search->pending = work;
    search->asked_nanoseconds = clock_monotonic_nanoseconds();
    workers_submit(search->workers, &work->work);
    workers_wait(search->workers, patience_nanoseconds);
}

const BlockedThreads *waiter_search_run(WaiterSearch *search, Collection *collection)
{
    list_blocked(search, collection->draft);
    take_work(search);
    if (collection->is_live && search->pending == NULL && pace_begin(&search->pace)) {
        submit_unread(search);
        take_work(search);
    }
    return &search->threads;
}
