#include "collectors/reading/workers.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/privileges.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_WORKERS = 128, MAX_WORKERS_FOR_ALL = 2048 };

// With no work item started for this long, the workers count as stuck.
static const int64_t patience_nanoseconds = 5 * NANOSECONDS_PER_MILLISECOND;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t round_is_done;
    WorkItem *waiting;
    WorkItem **waiting_end;
    WorkItem *finished;
    uint64_t round;
    size_t open_in_round;
    uint64_t started_count;
    size_t count;
    size_t idle_count;
    bool is_closing;
};

Workers *workers_new(void)
{
    Workers *workers = NEW(Workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    condition_init(&workers->round_is_done);
    workers->waiting_end = &workers->waiting;
    return workers;
}

static void discard_list(WorkItem *work)
{
    for (WorkItem *next; work != NULL; work = next) {
        next = work->next;
        if (work->discard != NULL) {
            work->discard(work);
        } else {
            free(work);
        }
    }
}

// Whoever leaves last frees everything.
static void unlock_and_leave(Workers *workers)
{
    const bool is_last = workers->is_closing && workers->count == 0;
    pthread_mutex_unlock(&workers->lock);
    if (is_last) {
        discard_list(workers->waiting);
        discard_list(workers->finished);
        free(workers);
    }
}

void workers_free(Workers *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->has_work);
    unlock_and_leave(workers);
}

static void run_next(Workers *workers)
{
    WorkItem *work = workers->waiting;
    workers->waiting = work->next;
    if (workers->waiting == NULL) {
        workers->waiting_end = &workers->waiting;
    }
    workers->started_count++;
    pthread_mutex_unlock(&workers->lock);
    work->run(work);
    pthread_mutex_lock(&workers->lock);
    work->next = workers->finished;
    workers->finished = work;
    if (work->round == workers->round && --workers->open_in_round == 0) {
        pthread_cond_signal(&workers->round_is_done);
    }
}

// One idle worker stays; the extra ones end when the queue is empty.
static void *run_worker(void *argument)
{
    Workers *workers = argument;
    file_capabilities_drop();
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_closing && (workers->waiting != NULL || workers->idle_count == 0)) {
        if (workers->waiting != NULL) {
            run_next(workers);
        } else {
            workers->idle_count++;
            pthread_cond_wait(&workers->has_work, &workers->lock);
            workers->idle_count--;
        }
    }
    workers->count--;
    unlock_and_leave(workers);
    return NULL;
}

static bool add_worker(Workers *workers, size_t most)
{
    pthread_t thread;
    if (workers->count >= most || !thread_start(&thread, "usetop-worker", run_worker, workers)) {
        return false;
    }
    pthread_detach(thread);
    workers->count++;
    return true;
}

static void get_a_worker(Workers *workers)
{
    if (workers->idle_count > 0) {
        pthread_cond_signal(&workers->has_work);
    } else {
        add_worker(workers, MAX_WORKERS);
    }
}

void workers_submit(Workers *workers, WorkItem *work)
{
    pthread_mutex_lock(&workers->lock);
    work->next = NULL;
    work->round = workers->round;
    *workers->waiting_end = work;
    workers->waiting_end = &work->next;
    workers->open_in_round++;
    pthread_mutex_unlock(&workers->lock);
}

static void wait_for_round(Workers *workers, int64_t nanoseconds)
{
    const struct timespec until = clock_deadline_in(nanoseconds);
    pthread_cond_clockwait(&workers->round_is_done, &workers->lock, CLOCK_MONOTONIC, &until);
}

void workers_wait(Workers *workers, int64_t nanoseconds)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + nanoseconds;
    pthread_mutex_lock(&workers->lock);
    bool is_stuck = true;
    do {
        if (is_stuck && workers->waiting != NULL) {
            get_a_worker(workers);
        }
        const uint64_t started_before = workers->started_count;
        if (workers->open_in_round > 0) {
            wait_for_round(workers, MIN(patience_nanoseconds, nanoseconds));
        }
        is_stuck = workers->started_count == started_before;
    } while (workers->open_in_round > 0 && clock_monotonic_nanoseconds() < deadline);
    workers->round++;
    workers->open_in_round = 0;
    pthread_mutex_unlock(&workers->lock);
}

void workers_start_all(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    size_t idle_count = workers->idle_count;
    for (const WorkItem *work = workers->waiting; work != NULL; work = work->next) {
        if (idle_count > 0) {
            idle_count--;
            pthread_cond_signal(&workers->has_work);
        } else if (!add_worker(workers, MAX_WORKERS_FOR_ALL)) {
            break;
        }
    }
    workers->round++;
    workers->open_in_round = 0;
    pthread_mutex_unlock(&workers->lock);
}

WorkItem *workers_take(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    WorkItem *work = workers->finished;
    if (work != NULL) {
        workers->finished = work->next;
    }
    pthread_mutex_unlock(&workers->lock);
    return work;
}
