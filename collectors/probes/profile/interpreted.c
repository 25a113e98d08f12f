#include "collectors/probes/profile/interpreted.h"

#include "base/clock.h"
#include "collectors/probes/runtimes/hosted.h"

#include <stdlib.h>
#include <sys/epoll.h>

// Any others are looked at when they are first sampled.
enum { MOST_PROCESSES_AT_START = 128 };

static const int64_t latest_reading_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;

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

static bool runs_likely_interpreter(pid_t pid)
{
    char *program = process_program_read(pid);
    bool is_likely = false;
    for (const Runtime *const *runtime = runtimes; *runtime != NULL; runtime++) {
        is_likely |= (*runtime)->view != NULL && runtime_is_likely_in(*runtime, basename(program));
    }
    free(program);
    return is_likely;
}

// Its program, which is mapped first, may hold an interpreter under any name.
static bool meet_target(InterpretedSamples *samples, pid_t pid)
{
    MappedProgram *program = symbolizer_program(samples->symbolizer, pid);
    if (program->mappings.count > 0) {
        symbolizer_object(samples->symbolizer, program, &program->mappings.items[0]);
    }
    return interpreted_meet(samples, pid);
}

static bool meet_likely_ones(InterpretedSamples *samples, const ProbeTarget *target)
{
    PidList pids = {};
    if (target->pid != 0) {
        probe_target_processes(target, &pids);
    } else {
        processes_list(&pids);
    }
    bool has_met = false;
    for (size_t index = 0, tried = 0; index < pids.count && tried < MOST_PROCESSES_AT_START;
         index++) {
        if (runs_likely_interpreter(pids.items[index])) {
            has_met |= interpreted_meet(samples, pids.items[index]);
            tried++;
        }
    }
    free(pids.items);
    return has_met;
}

void interpreted_follow(InterpretedSamples *samples, PerfEvents *events, const ProbeTarget *target,
                        bool expects_one)
{
    samples->events = events;
    samples->is_attached = false;
    if (target->pid != 0 ? !target->awaits_exec : expects_one) {
        expects_one |= (target->pid != 0 && meet_target(samples, target->pid)) ||
                       meet_likely_ones(samples, target);
    }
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
        // The kernel stamps a sample just before or just after its BPF program runs.
        unwinding->captured =
            captures_take(samples->captures, stamp, samples->period_nanoseconds / 2);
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
