#include "collectors/probes/perf/annex.h"

#include "base/allocate.h"
#include "base/thread.h"
#include "collectors/probes/proc.h"
#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

// The standard streams, and files that are read on the way.
enum { KEPT_FREE = 8 };

enum { UNSHARING = 1 << 1 }; // CLOSE_RANGE_UNSHARE

struct Annex {
    pthread_t thread;
    sem_t has_job;
    sem_t is_done;
    void (*job)(void *); // NULL ends the thread
    void *argument;
    int error_number;
};

size_t annex_room(void)
{
    kernel_allow_many_descriptors();
    return (size_t)MAX(sysconf(_SC_OPEN_MAX) - KEPT_FREE, 0);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR) {
    }
}

static void *serve(void *argument)
{
    Annex *annex = argument;
    for (await(&annex->has_job); annex->job != NULL; await(&annex->has_job)) {
        annex->job(annex->argument);
        annex->error_number = errno;
        sem_post(&annex->is_done);
    }
    return NULL;
}

// The new table must not keep usetop's pipes open. Containers often forbid unshare, and kernels
// before 5.9 lack close_range.
static void take_own_table(void *has_succeeded)
{
    *(bool *)has_succeeded = syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, UNSHARING) == 0;
    if (*(bool *)has_succeeded || unshare(CLONE_FILES) != 0) {
        return;
    }
    PidList copies = {};
    directory_ids_list(opendir("/proc/thread-self/fd"), &copies);
    for (size_t index = 0; index < copies.count; index++) {
        if (copies.items[index] > STDERR_FILENO) {
            close(copies.items[index]);
        }
    }
    free(copies.items);
    *(bool *)has_succeeded = true;
}

Annex *annex_open(void)
{
    Annex *annex = NEW(Annex);
    sem_init(&annex->has_job, 0, 0);
    sem_init(&annex->is_done, 0, 0);
    if (!thread_start(&annex->thread, "usetop-annex", serve, annex)) {
        free(annex);
        return NULL;
    }
    bool has_own_table = false;
    annex_run(annex, take_own_table, &has_own_table);
    if (!has_own_table) {
        annex_close(annex);
        errno = EMFILE;
        return NULL;
    }
    return annex;
}

void annex_run(Annex *annex, void (*job)(void *), void *argument)
{
    if (annex == NULL) {
        job(argument);
        return;
    }
    annex->job = job;
    annex->argument = argument;
    sem_post(&annex->has_job);
    await(&annex->is_done);
    errno = annex->error_number;
}

void annex_close(Annex *annex)
{
    if (annex == NULL) {
        return;
    }
    annex->job = NULL;
    sem_post(&annex->has_job);
    pthread_join(annex->thread, NULL);
    sem_destroy(&annex->has_job);
    sem_destroy(&annex->is_done);
    free(annex);
}
