#include "collectors/sampler/probe_run.h"

#include "base/clock.h"
#include "collectors/probes/files/outside.h"
#include "collectors/reading/moment.h"
#include "tables/probes/note.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ProbeRun {
    const Probe *probe;
    void *state;
    ProbeTarget target;
    int process; // a pidfd, readable once the process has exited; -1 where there is none
    int interrupt;
    int64_t start_nanoseconds;
    Moment start;
};

ProbeRun *probe_run_start(const Probe *probe, const ProbeTarget *target, const void *settings,
                          int interrupt, Error *error)
{
    outside_files_heed(interrupt);
    void *state = probe->start(target, settings, error);
    if (state == NULL) {
        outside_files_end();
        return NULL;
    }
    ProbeRun *run = NEW(ProbeRun);
    *run = (ProbeRun){
        .probe = probe,
        .state = state,
        .target = *target,
        .process = target->pid == 0 ? -1 : (int)syscall(SYS_pidfd_open, target->pid, 0),
        .interrupt = interrupt,
        .start_nanoseconds = clock_monotonic_nanoseconds(),
        .start = live_moment(0),
    };
    return run;
}

void probe_run_stop(ProbeRun *run)
{
    run->probe->stop(run->state);
    outside_files_end();
    if (run->process >= 0) {
        close(run->process);
    }
    free(run);
}

double probe_run_seconds(const ProbeRun *run)
{
    return seconds_from_nanoseconds(clock_monotonic_nanoseconds() - run->start_nanoseconds);
}

static void pump(ProbeRun *run)
{
    if (run->probe->pump != NULL) {
        run->probe->pump(run->state);
    }
}

// For what a pidfd cannot tell: a single thread, and kernels before 5.3.
static bool is_gone(const ProbeTarget *target)
{
    const pid_t id = target->tid != 0 ? target->tid : target->pid;
    return id != 0 && task_is_gone(id);
}

ProbeWakeup probe_run_wait(ProbeRun *run, double until_seconds)
{
    const Probe *probe = run->probe;
    struct pollfd watched[] = {
        {run->process, POLLIN},
        {run->interrupt, POLLIN},
        {probe->descriptor != NULL ? probe->descriptor(run->state) : -1, POLLIN},
    };
    for (double left; (left = until_seconds - probe_run_seconds(run)) > 0;) {
        poll(watched, LENGTH_OF(watched), (int)ceil(fmin(left * 1000, PROBE_TICK_MILLISECONDS)));
        pump(run);
        if (watched[0].revents != 0 || is_gone(&run->target)) {
            return PROBE_TARGET_EXITED;
        }
        if (watched[1].revents != 0) {
            return PROBE_INTERRUPTED;
        }
    }
    return PROBE_DEADLINE;
}

void probe_run_progress(ProbeRun *run, Buffer *words)
{
    if (run->probe->progress != NULL) {
        run->probe->progress(run->state, words);
    }
}

const Snapshot *probe_run_results(ProbeRun *run, TableSet wanted, bool is_preview)
{
    const Moment moment = live_moment(0);
    ProbeResults results = {
        .snapshot = snapshot_new(&moment),
        .wanted = wanted,
        .is_preview = is_preview,
        .seconds = probe_run_seconds(run),
    };
    results.notes = probe_results_table(&results, &note_table);
    pump(run);
    run->probe->results(run->state, &results);
    outside_files_note(&results);
    return results.snapshot;
}

Sample *probe_run_sample(ProbeRun *run, TableSet wanted)
{
    const Snapshot *results = probe_run_results(run, wanted, false);
    const Snapshot *nothing = snapshot_new(&run->start);
    Sample *start = sample_new(NULL, nothing);
    Sample *sample = sample_new(start, results);
    sample_free(start);
    snapshot_release(nothing);
    snapshot_release(results);
    return sample;
}
