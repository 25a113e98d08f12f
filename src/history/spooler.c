#include "history/spooler.h"

#include "base/thread.h"
#include "history/backlog.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { BACKLOG_BYTES = 16 << 20, RETRY_MILLISECONDS = 1000 };

struct Spooler {
    Recorder *recorder;
    Listener listener;
    bool is_live;
    pthread_t thread;
    int finishing; // two eventfds
    int failed;
    // Only the thread uses these two, until it has ended.
    Error error;
    bool is_short_of_room;

    pthread_mutex_t lock; // guards the rest, and is never held while the disk is waited for
    pthread_cond_t changed;
    Backlog backlog;
    bool is_finishing;
    bool has_failed;
};

// NULL at the end.
static const Snapshot *await_snapshot(Spooler *spooler)
{
    Backlog *backlog = &spooler->backlog;
    pthread_mutex_lock(&spooler->lock);
    const Snapshot *snapshot = NULL;
    while ((snapshot = backlog_take(backlog)) == NULL && !spooler->is_finishing) {
        pthread_cond_wait(&spooler->changed, &spooler->lock);
    }
    const size_t lost_count = backlog->lost_count;
    backlog->lost_count = 0;
    pthread_cond_broadcast(&spooler->changed);
    pthread_mutex_unlock(&spooler->lock);
    if (lost_count > 0) {
        listener_tell(spooler->listener, "%zu samples were lost while they waited to be written",
                      lost_count);
    }
    return snapshot;
}

static bool write_with_retries(Spooler *spooler, const Snapshot *snapshot)
{
    bool may_wait = spooler->is_live;
    RecorderResult result = RECORDER_WRITTEN;
    while ((result = recorder_write(spooler->recorder, snapshot, &spooler->error)) ==
               RECORDER_NO_ROOM &&
           may_wait) {
        if (!spooler->is_short_of_room) {
            listener_tell(spooler->listener, "%s; samples wait in memory until there is room",
                          spooler->error.message);
            spooler->is_short_of_room = true;
        }
        may_wait = poll(&(struct pollfd){spooler->finishing, POLLIN}, 1, RETRY_MILLISECONDS) <= 0;
    }
    if (result == RECORDER_WRITTEN && spooler->is_short_of_room) {
        listener_tell(spooler->listener, "there is room again, and recording goes on");
        spooler->is_short_of_room = false;
    }
    return result == RECORDER_WRITTEN;
}

static void *run(void *argument)
{
    Spooler *spooler = argument;
    bool is_written = true;
    for (const Snapshot *snapshot; is_written && (snapshot = await_snapshot(spooler)) != NULL;) {
        is_written = write_with_retries(spooler, snapshot);
        snapshot_release(snapshot);
    }
    if (!is_written) {
        pthread_mutex_lock(&spooler->lock);
        spooler->has_failed = true;
        pthread_cond_broadcast(&spooler->changed);
        pthread_mutex_unlock(&spooler->lock);
        eventfd_write(spooler->failed, 1);
    }
    return NULL;
}

static void spooler_free(Spooler *spooler)
{
    recorder_close(spooler->recorder);
    backlog_free(&spooler->backlog);
    close(spooler->finishing);
    close(spooler->failed);
    pthread_cond_destroy(&spooler->changed);
    pthread_mutex_destroy(&spooler->lock);
    free(spooler);
}

Spooler *spooler_start(const RecorderSettings *settings, bool is_live, Error *error)
{
    Recorder *recorder = recorder_open(settings, error);
    if (recorder == NULL) {
        return NULL;
    }
    Spooler *spooler = NEW(Spooler);
    *spooler = (Spooler){recorder, settings->listener, is_live, .backlog = {BACKLOG_BYTES}};
    pthread_mutex_init(&spooler->lock, NULL);
    pthread_cond_init(&spooler->changed, NULL);
    spooler->finishing = eventfd(0, EFD_CLOEXEC);
    spooler->failed = eventfd(0, EFD_CLOEXEC);
    if (spooler->finishing < 0 || spooler->failed < 0 ||
        !thread_start(&spooler->thread, "usetop-writer", run, spooler)) {
        fail(error, "cannot start recording: %m");
        spooler_free(spooler);
        return NULL;
    }
    return spooler;
}

bool spooler_finish(Spooler *spooler, Error *error)
{
    pthread_mutex_lock(&spooler->lock);
    spooler->is_finishing = true;
    pthread_cond_broadcast(&spooler->changed);
    pthread_mutex_unlock(&spooler->lock);
    eventfd_write(spooler->finishing, 1);
    pthread_join(spooler->thread, NULL);
    const bool is_written = !spooler->has_failed || fail(error, "%s", spooler->error.message);
    spooler_free(spooler);
    return is_written;
}

int spooler_failure_descriptor(const Spooler *spooler)
{
    return spooler->failed;
}

bool spooler_add(Spooler *spooler, const Snapshot *snapshot)
{
    pthread_mutex_lock(&spooler->lock);
    while (!spooler->is_live && spooler->backlog.unpacked_count > 0 && !spooler->has_failed) {
        pthread_cond_wait(&spooler->changed, &spooler->lock);
    }
    const bool has_failed = spooler->has_failed;
    backlog_add(&spooler->backlog, snapshot);
    pthread_mutex_unlock(&spooler->lock);
    pthread_cond_broadcast(&spooler->changed);
    return !has_failed;
}
