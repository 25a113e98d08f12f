#include "collectors/reading/errands.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/privileges.h"
#include "base/thread.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_WORKERS = 128, MAX_WORKERS_FOR_ALL = 2048 };

// With no errand started for this long, the workers count as stuck.
static const int64_t patience_nanoseconds = 5 * NANOSECONDS_PER_MILLISECOND;

struct Errands {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t round_is_done;
    Errand *waiting;
    Errand **waiting_end;
    Errand *finished;
    uint64_t round;
    size_t open_in_round;
    uint64_t started_count;
    size_t workers;
    size_t idle_workers;
    bool is_closing;
};

Errands *errands_new(void)
{
    Errands *errands = NEW(Errands);
    pthread_mutex_init(&errands->lock, NULL);
    pthread_cond_init(&errands->has_work, NULL);
    pthread_cond_init(&errands->round_is_done, NULL);
    errands->waiting_end = &errands->waiting;
    return errands;
}

static void free_list(Errand *errand)
{
    for (Errand *next; errand != NULL; errand = next) {
        next = errand->next;
        free(errand);
    }
}

// Whoever leaves last frees everything.
static void unlock_and_leave(Errands *errands)
{
    const bool is_last = errands->is_closing && errands->workers == 0;
    pthread_mutex_unlock(&errands->lock);
    if (is_last) {
        free_list(errands->waiting);
        free_list(errands->finished);
        free(errands);
    }
}

void errands_free(Errands *errands)
{
    pthread_mutex_lock(&errands->lock);
    errands->is_closing = true;
    pthread_cond_broadcast(&errands->has_work);
    unlock_and_leave(errands);
}

static void run_next(Errands *errands)
{
    Errand *errand = errands->waiting;
    errands->waiting = errand->next;
    if (errands->waiting == NULL) {
        errands->waiting_end = &errands->waiting;
    }
    errands->started_count++;
    pthread_mutex_unlock(&errands->lock);
    errand->run(errand);
    pthread_mutex_lock(&errands->lock);
    errand->next = errands->finished;
    errands->finished = errand;
    if (errand->round == errands->round && --errands->open_in_round == 0) {
        pthread_cond_signal(&errands->round_is_done);
    }
}

// One idle worker stays; the extra ones end when the queue is empty.
static void *work(void *argument)
{
    Errands *errands = argument;
    privileges_return_lent();
    pthread_mutex_lock(&errands->lock);
    while (!errands->is_closing && (errands->waiting != NULL || errands->idle_workers == 0)) {
        if (errands->waiting != NULL) {
            run_next(errands);
        } else {
            errands->idle_workers++;
            pthread_cond_wait(&errands->has_work, &errands->lock);
            errands->idle_workers--;
        }
    }
    errands->workers--;
    unlock_and_leave(errands);
    return NULL;
}

static bool add_worker(Errands *errands, size_t most)
{
    pthread_t thread;
    if (errands->workers >= most || !thread_start(&thread, "usetop-errand", work, errands)) {
        return false;
    }
    pthread_detach(thread);
    errands->workers++;
    return true;
}

static void get_a_worker(Errands *errands)
{
    if (errands->idle_workers > 0) {
        pthread_cond_signal(&errands->has_work);
    } else {
        add_worker(errands, MAX_WORKERS);
    }
}

void errands_submit(Errands *errands, Errand *errand)
{
    pthread_mutex_lock(&errands->lock);
    errand->next = NULL;
    errand->round = errands->round;
    *errands->waiting_end = errand;
    errands->waiting_end = &errand->next;
    errands->open_in_round++;
    pthread_mutex_unlock(&errands->lock);
}

static void wait_for_round(Errands *errands, int64_t nanoseconds)
{
    const struct timespec until =
        timespec_from_nanoseconds(clock_monotonic_nanoseconds() + nanoseconds);
    pthread_cond_clockwait(&errands->round_is_done, &errands->lock, CLOCK_MONOTONIC, &until);
}

void errands_wait(Errands *errands, int64_t nanoseconds)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + nanoseconds;
    pthread_mutex_lock(&errands->lock);
    bool is_stuck = true;
    do {
        if (is_stuck && errands->waiting != NULL) {
            get_a_worker(errands);
        }
        const uint64_t started_before = errands->started_count;
        if (errands->open_in_round > 0) {
            wait_for_round(errands, MIN(patience_nanoseconds, nanoseconds));
        }
        is_stuck = errands->started_count == started_before;
    } while (errands->open_in_round > 0 && clock_monotonic_nanoseconds() < deadline);
    errands->round++;
    errands->open_in_round = 0;
    pthread_mutex_unlock(&errands->lock);
}

void errands_start_all(Errands *errands)
{
    pthread_mutex_lock(&errands->lock);
    size_t idle_count = errands->idle_workers;
    for (const Errand *errand = errands->waiting; errand != NULL; errand = errand->next) {
        if (idle_count > 0) {
            idle_count--;
            pthread_cond_signal(&errands->has_work);
        } else if (!add_worker(errands, MAX_WORKERS_FOR_ALL)) {
            break;
        }
    }
    errands->round++;
    errands->open_in_round = 0;
    pthread_mutex_unlock(&errands->lock);
}

Errand *errands_take(Errands *errands)
{
    pthread_mutex_lock(&errands->lock);
    Errand *errand = errands->finished;
    if (errand != NULL) {
        errands->finished = errand->next;
    }
    pthread_mutex_unlock(&errands->lock);
    return errand;
}
