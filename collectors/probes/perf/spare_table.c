#include "collectors/probes/perf/spare_table.h"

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

struct SpareTable {
    pthread_t thread;
    sem_t has_job;
    sem_t is_done;
    void (*job)(void *); // NULL ends the thread
    void *argument;
    int error_number;
};

size_t spare_table_room(void)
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
    SpareTable *spare = argument;
    for (await(&spare->has_job); spare->job != NULL; await(&spare->has_job)) {
        spare->job(spare->argument);
        spare->error_number = errno;
        sem_post(&spare->is_done);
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

SpareTable *spare_table_open(void)
{
    SpareTable *spare = NEW(SpareTable);
    sem_init(&spare->has_job, 0, 0);
    sem_init(&spare->is_done, 0, 0);
    if (!thread_start(&spare->thread, "usetop-spare", serve, spare)) {
        free(spare);
        return NULL;
    }
    bool has_own_table = false;
    spare_table_run(spare, take_own_table, &has_own_table);
    if (!has_own_table) {
        spare_table_close(spare);
        errno = EMFILE;
        return NULL;
    }
    return spare;
}

void spare_table_run(SpareTable *spare, void (*job)(void *), void *argument)
{
    if (spare == NULL) {
        job(argument);
        return;
    }
    spare->job = job;
    spare->argument = argument;
    sem_post(&spare->has_job);
    await(&spare->is_done);
    errno = spare->error_number;
}

void spare_table_close(SpareTable *spare)
{
    if (spare == NULL) {
        return;
    }
    spare->job = NULL;
    sem_post(&spare->has_job);
    pthread_join(spare->thread, NULL);
    sem_destroy(&spare->has_job);
    sem_destroy(&spare->is_done);
    free(spare);
}
