#include "history/syncer.h"

#include "base/allocate.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Each sync costs the disk a journal commit and a cache flush.
static constexpr int pause_milliseconds = 2000;

struct Syncer {
    int file;
    int directory; // -1 once it is synced
    pthread_t thread;
    bool has_thread;
    int written; // two eventfds
    int stopped;
    atomic_int error_number;
};

// EINVAL says that there is nothing to sync, as for a pipe.
static void note_result(Syncer *syncer, int result)
{
    if (result != 0 && errno != EINVAL) {
        syncer->error_number = errno;
    }
}

static void sync_directory(Syncer *syncer, const char *name)
{
    const int directory = openat(syncer->directory, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        (void)fsync(directory); // Not every filesystem can.
        close(directory);
    }
}

static void sync_now(Syncer *syncer)
{
    note_result(syncer, fdatasync(syncer->file));
    if (syncer->directory >= 0) {
        sync_directory(syncer, ".");
        sync_directory(syncer, ".."); // An archive can be as new as its file.
        syncer->directory = -1;
    }
}

static void *run(void *argument)
{
    Syncer *syncer = argument;
    for (;;) {
        struct pollfd events[] = {{syncer->stopped, POLLIN}, {syncer->written, POLLIN}};
        poll(events, LENGTH_OF(events), -1);
        if (eventfd_read(syncer->written, &(eventfd_t){}) == 0) {
            sync_now(syncer);
            poll(events, 1, pause_milliseconds);
        } else if (events[0].revents != 0) {
            return NULL;
        }
    }
}

Syncer *syncer_start(int file, int directory)
{
    Syncer *syncer = NEW(Syncer);
    syncer->file = file;
    syncer->directory = directory;
    syncer->written = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    syncer->stopped = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    syncer->has_thread = syncer->written >= 0 && syncer->stopped >= 0 &&
                         thread_start(&syncer->thread, "usetop-syncer", run, syncer);
    return syncer;
}

int syncer_stop(Syncer *syncer)
{
    if (syncer->has_thread) {
        eventfd_write(syncer->stopped, 1);
        pthread_join(syncer->thread, NULL);
    }
    const int error_number = syncer->error_number;
    close(syncer->written);
    close(syncer->stopped);
    free(syncer);
    return error_number;
}

int syncer_note_write(Syncer *syncer)
{
    if (syncer->has_thread) {
        eventfd_write(syncer->written, 1);
    } else { // A machine that has run out of tasks is worth recording.
        sync_now(syncer);
    }
    return atomic_exchange(&syncer->error_number, 0);
}
