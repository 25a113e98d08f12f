#include "collectors/sampler/probe_run.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/privileges.h"
#include "base/thread.h"
#include "collectors/containers/host.h"
#include "collectors/probes/files/outside.h"
#include "collectors/reading/moment.h"
#include "tables/probes/note.h"
#include "tables/probes/probe.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static const double shortest_gap_seconds = 0.25;
static const double longest_gap_seconds = 1;

struct ProbeRun {
    const Probe *probe;
    Request request;
    ProbeAlert alert;
    pthread_t thread;
    bool has_thread;
    int ending;        // an eventfd
    atomic_int owners; // the sampler and the thread; the last one to leave frees it
    atomic_bool is_dropped;

    // Only the thread uses these.
    void *state;
    int process; // a pidfd, readable once the process has exited; -1 where there is none
    int64_t start_nanoseconds;

    pthread_mutex_t lock; // guards the rest, and each alert
    const Row *status;
    const Snapshot *results;
};

static void leave(ProbeRun *run)
{
    if (atomic_fetch_sub(&run->owners, 1) == 1) {
        row_release(run->status);
        snapshot_release(run->results);
        close(run->ending);
        pthread_mutex_destroy(&run->lock);
        free(run);
    }
}

static Row *new_status(const ProbeRun *run, ProbeState state)
{
    const Request *request = &run->request;
    Row *status = row_new(&probe_table, probe_key(run->probe->name));
    row_set_string(status, PROBE_NAME, run->probe->name);
    row_set_string(status, PROBE_TITLE, request->title);
    row_set(status, PROBE_RUN_ID, request->run_id);
    row_set(status, PROBE_STATE, state);
    if (request->target.pid != 0) {
        row_set_signed(status, PROBE_PID, request->target.pid);
        row_set_signed(status, PROBE_TID, request->target.tid);
    }
    return status;
}

// Takes over both references.
static void publish(ProbeRun *run, const Row *status, const Snapshot *results)
{
    pthread_mutex_lock(&run->lock);
    const Row *old_status = run->status;
    const Snapshot *old_results = run->results;
    run->status = status;
    run->results = results;
    if (probe_state_of(status) != probe_state_of(old_status) && !run->is_dropped &&
        run->request.delivery != DELIVER_WITH_SAMPLES) {
        run->alert.call(run->alert.context);
    }
    pthread_mutex_unlock(&run->lock);
    row_release(old_status);
    snapshot_release(old_results);
}

static void publish_failure(ProbeRun *run, const Error *error)
{
    Row *status = new_status(run, PROBE_FAILED);
    row_set_string(status, PROBE_REASON, error->message);
    publish(run, status, NULL);
}

static double elapsed_seconds(const ProbeRun *run)
{
    return seconds_from_nanoseconds(clock_monotonic_nanoseconds() - run->start_nanoseconds);
}

static void pump(ProbeRun *run)
{
    if (run->probe->pump != NULL) {
        run->probe->pump(run->state);
    }
}

static const Snapshot *gather_results(ProbeRun *run, double seconds)
{
    const Moment moment = live_moment(0);
    ProbeResults results = {
        .snapshot = snapshot_new(&moment),
        .wanted = run->request.tables,
        .is_preview = run->request.delivery != DELIVER_AT_END,
        .seconds = seconds,
    };
    results.notes = probe_results_table(&results, &note_table);
    pump(run);
    run->probe->results(run->state, &results);
    outside_files_note(&results);
    return results.snapshot;
}

static void publish_state(ProbeRun *run, ProbeState state)
{
    const double seconds = elapsed_seconds(run);
    Row *status = new_status(run, state);
    row_set_signed(status, PROBE_ELAPSED, nanoseconds_from_seconds(seconds));
    if (state != PROBE_RUNNING || run->request.delivery != DELIVER_AT_END) {
        publish(run, status, gather_results(run, seconds));
        return;
    }
    if (run->probe->progress != NULL) {
        Buffer words = {};
        run->probe->progress(run->state, &words);
        row_set_string(status, PROBE_PROGRESS, words.length > 0 ? buffer_string(&words) : NULL);
        buffer_free(&words);
    }
    publish(run, status, NULL);
}

// For what a pidfd cannot tell: a single thread, and kernels before 5.3.
static bool is_gone(const ProbeTarget *target)
{
    const pid_t id = target->tid != 0 ? target->tid : target->pid;
    return id != 0 && task_is_gone(id);
}

// Returns the state that the run is in afterwards, which may be sooner.
static ProbeState pump_for(ProbeRun *run, double seconds)
{
    const Probe *probe = run->probe;
    struct pollfd watched[] = {
        {run->process, POLLIN},
        {run->ending, POLLIN},
        {probe->descriptor != NULL ? probe->descriptor(run->state) : -1, POLLIN},
    };
    const double last_seconds = run->request.seconds > 0 ? run->request.seconds : INFINITY;
    const double until_seconds = fmin(elapsed_seconds(run) + seconds, last_seconds);
    for (double left; (left = until_seconds - elapsed_seconds(run)) > 0;) {
        poll(watched, LENGTH_OF(watched), (int)ceil(fmin(left * 1000, PROBE_TICK_MILLISECONDS)));
        pump(run);
        if (watched[0].revents != 0 || is_gone(&run->request.target)) {
            return PROBE_TARGET_EXITED;
        }
        if (watched[1].revents != 0) {
            return PROBE_ENDED;
        }
    }
    return until_seconds < last_seconds ? PROBE_RUNNING : PROBE_ENDED;
}

// Previews take work, so they thin out. Progress takes none.
static void run_to_the_end(ProbeRun *run)
{
    const bool has_previews = run->request.delivery != DELIVER_AT_END;
    if (!has_previews) {
        publish_state(run, PROBE_RUNNING);
    }
    double gap_seconds = shortest_gap_seconds;
    for (ProbeState state = PROBE_RUNNING; state == PROBE_RUNNING;) {
        state = pump_for(run, gap_seconds);
        if (run->is_dropped) {
            return;
        }
        publish_state(run, state);
        gap_seconds = has_previews ? fmin(gap_seconds * 2, longest_gap_seconds) : gap_seconds;
    }
}

static void *work(void *argument)
{
    ProbeRun *run = argument;
    const Request *request = &run->request;
    file_capabilities_drop();
    host_join_mounts();
    outside_files_heed(run->ending);
    Error error;
    const void *settings =
        request->settings != NULL ? request->settings : run->probe->usual_settings;
    run->state = run->probe->start(&request->target, settings, &error);
    if (run->state == NULL) {
        publish_failure(run, &error);
    } else {
        const pid_t pid = request->target.pid;
        run->process = pid != 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        run->start_nanoseconds = clock_monotonic_nanoseconds();
        run_to_the_end(run);
        run->probe->stop(run->state);
        close(run->process);
    }
    outside_files_end();
    const bool does_usetop_go_on = request->delivery != DELIVER_AT_END;
    leave(run);
    if (does_usetop_go_on) {
        heap_trim(); // Symbol tables are large.
    }
    return NULL;
}

ProbeRun *probe_run_start(const Probe *probe, const Request *request, ProbeAlert alert)
{
    ProbeRun *run = NEW(ProbeRun);
    run->probe = probe;
    run->request = *request;
    run->alert = alert;
    run->status = new_status(run, PROBE_STARTING);
    atomic_init(&run->owners, 2);
    pthread_mutex_init(&run->lock, NULL);
    run->ending = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    run->has_thread = run->ending >= 0 && thread_start(&run->thread, "usetop-probe", work, run);
    if (!run->has_thread) {
        Error error;
        fail(&error, "cannot start a thread for the probe: %m");
        publish_failure(run, &error);
        atomic_store(&run->owners, 1);
    }
    return run;
}

void probe_run_end(ProbeRun *run)
{
    eventfd_write(run->ending, 1);
}

void probe_run_drop(ProbeRun *run)
{
    pthread_mutex_lock(&run->lock);
    run->is_dropped = true;
    pthread_mutex_unlock(&run->lock);
    probe_run_end(run);
    if (run->has_thread && run->request.delivery == DELIVER_AT_END) {
        pthread_join(run->thread, NULL);
    } else if (run->has_thread) {
        pthread_detach(run->thread);
    }
    leave(run);
}

const Request *probe_run_request(const ProbeRun *run)
{
    return &run->request;
}

const Row *probe_run_read(ProbeRun *run, Snapshot *snapshot)
{
    pthread_mutex_lock(&run->lock);
    snapshot_share(snapshot, run->results, run->request.tables | table_bit(run->probe->tables[0]));
    const Row *status = row_retain(run->status);
    pthread_mutex_unlock(&run->lock);
    return status;
}
