#include "collectors/sampler/live_probe.h"

#include "base/heap.h"
#include "base/privileges.h"
#include "base/thread.h"
#include "collectors/sampler/probe_run.h"

#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double first_preview_seconds = 0.25;
static const double longest_gap_seconds = 1;

struct LiveProbe {
    const Probe *probe;
    ProbeTarget target;
    void *settings;
    TableSet wanted;
    int stopping; // both are eventfds
    int ready;
    atomic_int owners; // the caller and the thread; the last one to leave frees it

    pthread_mutex_t lock; // guards the rest
    LiveResults latest;
    bool is_new;
};

static void leave(LiveProbe *live)
{
    if (atomic_fetch_sub(&live->owners, 1) != 1) {
        return;
    }
    snapshot_release(live->latest.snapshot);
    close(live->stopping);
    close(live->ready);
    pthread_mutex_destroy(&live->lock);
    free(live->settings);
    free(live);
}

static void publish(LiveProbe *live, const LiveResults *results)
{
    pthread_mutex_lock(&live->lock);
    const Snapshot *untaken = live->latest.snapshot;
    live->latest = *results;
    live->is_new = true;
    eventfd_write(live->ready, 1);
    pthread_mutex_unlock(&live->lock);
    snapshot_release(untaken);
}

static void publish_until_the_end(LiveProbe *live, ProbeRun *run)
{
    double gap_seconds = first_preview_seconds;
    for (LiveResults results = {}; !results.has_ended;) {
        const ProbeWakeup wakeup = probe_run_wait(run, probe_run_seconds(run) + gap_seconds);
        if (wakeup == PROBE_INTERRUPTED) {
            return;
        }
        results.seconds = probe_run_seconds(run);
        results.snapshot = probe_run_results(run, live->wanted, true);
        results.has_ended = wakeup == PROBE_TARGET_EXITED;
        publish(live, &results);
        gap_seconds = fmin(gap_seconds * 2, longest_gap_seconds);
    }
}

static void *work(void *argument)
{
    LiveProbe *live = argument;
    file_capabilities_drop();
    LiveResults failure = {.has_ended = true};
    ProbeRun *run =
        probe_run_start(live->probe, &live->target, live->settings, live->stopping, &failure.error);
    if (run == NULL) {
        publish(live, &failure);
    } else {
        publish_until_the_end(live, run);
        probe_run_stop(run);
    }
    leave(live);
    // Symbol tables are large, and the dashboard goes on without them.
    heap_trim();
    return NULL;
}

LiveProbe *live_probe_start(const Probe *probe, const ProbeTarget *target, const void *settings,
                            TableSet wanted)
{
    LiveProbe *live = NEW(LiveProbe);
    live->probe = probe;
    live->target = *target;
    live->wanted = wanted;
    if (settings != NULL) {
        live->settings = memcpy(allocate(probe->settings_bytes), settings, probe->settings_bytes);
    }
    live->stopping = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    live->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    atomic_init(&live->owners, 2);
    pthread_mutex_init(&live->lock, NULL);

    pthread_t thread;
    if (live->stopping >= 0 && live->ready >= 0 && thread_start(&thread, probe->name, work, live)) {
        pthread_detach(thread);
    } else {
        LiveResults failure = {.has_ended = true};
        fail(&failure.error, "cannot start a thread for the probe: %m");
        publish(live, &failure);
        atomic_store(&live->owners, 1);
    }
    return live;
}

void live_probe_stop(LiveProbe *live)
{
    if (live != NULL) {
        eventfd_write(live->stopping, 1);
        leave(live);
    }
}

int live_probe_descriptor(const LiveProbe *live)
{
    return live->ready;
}

bool live_probe_take(LiveProbe *live, LiveResults *results)
{
    pthread_mutex_lock(&live->lock);
    const bool is_new = live->is_new;
    if (is_new) {
        eventfd_t count = 0;
        eventfd_read(live->ready, &count);
        *results = live->latest;
        live->latest.snapshot = NULL;
        live->is_new = false;
    }
    pthread_mutex_unlock(&live->lock);
    return is_new;
}
