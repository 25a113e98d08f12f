#include "collectors/probes/profile/interpreted.h"

#include "base/clock.h"
#include "collectors/probes/runtimes/hosted.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>

// Any others are looked at when they are first sampled.
enum { MOST_PROCESSES_AT_START = 32 };

// The kernel stamps a sample just before or just after its BPF program runs.
static const int64_t widest_tolerance_nanoseconds = NANOSECONDS_PER_MILLISECOND;
static const int64_t latest_reading_nanoseconds = 20 * NANOSECONDS_PER_MILLISECOND;

void interpreted_free(InterpretedSamples *samples)
{
    captures_free(samples->captures);
}

static void attach(InterpretedSamples *samples)
{
    if (!samples->has_tried_bpf) {
        samples->has_tried_bpf = true;
        samples->captures = captures_load();
    }
    samples->is_attached =
        samples->captures != NULL && captures_attach(samples->captures, samples->events);
    if (!samples->is_attached) {
        captures_free(samples->captures);
        samples->captures = NULL;
    }
}

bool interpreted_meet(InterpretedSamples *samples, pid_t pid)
{
    if (!runtimes_have_view(samples->symbolizer, pid)) {
        return false;
    }
    if (!samples->is_attached) {
        attach(samples);
    }
    if (samples->is_attached) {
        captures_announce(samples->captures, samples->symbolizer, pid);
    }
    return true;
}

void interpreted_follow(InterpretedSamples *samples, PerfEvents *events, const ProbeTarget *target,
                        bool expects_one)
{
    samples->events = events;
    samples->is_attached = false;
    PidList pids = {};
    if (target->pid != 0 && !target->awaits_exec) {
        probe_target_processes(target, &pids);
    }
    for (size_t index = 0; index < MIN(pids.count, (size_t)MOST_PROCESSES_AT_START); index++) {
        expects_one |= interpreted_meet(samples, pids.items[index]);
    }
    free(pids.items);
    if ((expects_one || samples->captures != NULL) && !samples->is_attached) {
        attach(samples);
    }
    events->wakes_at_once = expects_one && !samples->is_attached && target->pid != 0;
}

void interpreted_watch(const InterpretedSamples *samples, const PerfRings *rings)
{
    if (samples->is_attached) {
        epoll_ctl(perf_rings_descriptor(rings), EPOLL_CTL_ADD,
                  captures_descriptor(samples->captures), &(struct epoll_event){EPOLLIN});
    }
}

void interpreted_pump(InterpretedSamples *samples)
{
    if (samples->captures != NULL) {
        captures_pump(samples->captures);
    }
}

// The frames of one that has gone to sleep are not those of any time on a CPU.
static bool is_still_running(const LateReading *late)
{
    InterpretedSamples *samples = late->context;
    samples->late_samples++;
    return task_state_read(late->tid) == 'R';
}

void interpreted_supply(InterpretedSamples *samples, PerfStamp stamp, Unwinding *unwinding)
{
    const bool has_interpreter = interpreted_meet(samples, stamp.pid);
    if (samples->is_attached) {
        const int64_t tolerance =
            MIN(samples->period_nanoseconds / 2, widest_tolerance_nanoseconds);
        unwinding->captured = captures_take(samples->captures, stamp, tolerance);
    }
    if (has_interpreter && unwinding->captured.length == 0 &&
        clock_monotonic_nanoseconds() - stamp.nanoseconds < latest_reading_nanoseconds) {
        unwinding->late = (LateReading){stamp.tid, is_still_running, samples};
    }
}

void interpreted_add_notes(const InterpretedSamples *samples, ProbeResults *results)
{
    if (samples->late_samples > 0 && !samples->is_attached) {
        probe_results_note(results,
                           "The interpreter's frames were read a moment after each sample, so "
                           "short functions may be paired with each other's native frames. To take "
                           "them at the sample needs BPF: root, or CAP_BPF and CAP_PERFMON.");
    }
}
