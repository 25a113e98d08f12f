#include "collectors/probes/perf/events.h"

#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

PerfScope perf_scope_of(const ProbeTarget *target)
{
    PerfScope scope = {*target};
    if (target->pid != 0) {
        probe_target_threads(target, &scope.threads);
    }
    return scope;
}

int perf_cpu_count(void)
{
    return (int)sysconf(_SC_NPROCESSORS_CONF);
}

int perf_open(struct perf_event_attr attributes, pid_t tid, int cpu)
{
    return perf_open_in_group(attributes, tid, cpu, -1);
}

int perf_open_in_group(struct perf_event_attr attributes, pid_t tid, int cpu, int leader)
{
    attributes.size = sizeof attributes;
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

bool perf_is_refusal(int error_number)
{
    return error_number == EACCES || error_number == EPERM;
}

static bool open_for(PerfEvents *events, const struct perf_event_attr *attributes, pid_t tid,
                     bool on_each_cpu)
{
    const int past_cpu = on_each_cpu ? perf_cpu_count() : 0;
    for (int cpu = on_each_cpu ? 0 : -1; cpu < past_cpu; cpu++) {
        const int descriptor = perf_open(*attributes, tid, cpu);
        if (descriptor >= 0) {
            ARRAY_PUSH(&events->all, (PerfEvent){descriptor, cpu});
        } else if (!on_each_cpu || (errno != ENODEV && errno != ENOENT)) {
            return false; // One CPU of many may be offline, or another kind of core.
        }
    }
    return true;
}

static bool open_in_scope(PerfEvents *events, const struct perf_event_attr *attributes,
                          const PerfScope *scope, bool on_each_cpu)
{
    errno = ESRCH;
    if (scope->target.pid == 0) {
        return open_for(events, attributes, -1, true) && events->all.count > 0;
    }
    for (size_t index = 0; index < scope->threads.count; index++) {
        // Threads may exit meanwhile, and a descendant may be another user's.
        const pid_t tid = scope->threads.items[index];
        if (open_for(events, attributes, tid, on_each_cpu) || errno == ESRCH) {
            continue;
        }
        if (!perf_is_refusal(errno) || tid == scope->target.pid) {
            return false;
        }
        events->refused_threads++;
    }
    errno = events->refused_threads > 0 ? EACCES : errno;
    return events->all.count > 0;
}

bool perf_events_open(PerfEvents *events, struct perf_event_attr attributes, const PerfScope *scope,
                      bool on_each_cpu)
{
    kernel_allow_many_descriptors();
    attributes.disabled = true;
    attributes.enable_on_exec = scope->target.awaits_exec;
    attributes.inherit = scope->target.pid != 0 && scope->target.tid == 0;
    for (*events = (PerfEvents){};; *events = (PerfEvents){.is_user_only = true}) {
        if (open_in_scope(events, &attributes, scope, on_each_cpu)) {
            return true;
        }
        const int error_number = errno;
        perf_events_close(events);
        events->is_user_only = attributes.exclude_kernel;
        errno = error_number;
        if (!perf_is_refusal(errno) || attributes.exclude_kernel) {
            return false;
        }
        attributes.exclude_kernel = attributes.exclude_callchain_kernel = true;
        attributes.exclude_hv = true;
    }
}

void perf_events_enable(const PerfEvents *events, const PerfScope *scope)
{
    for (size_t index = 0; !scope->target.awaits_exec && index < events->all.count; index++) {
        ioctl(events->all.items[index].descriptor, PERF_EVENT_IOC_ENABLE, 0);
    }
}

void perf_events_close(PerfEvents *events)
{
    for (size_t index = 0; index < events->all.count; index++) {
        close(events->all.items[index].descriptor);
    }
    free(events->all.items);
    *events = (PerfEvents){};
}

static int64_t paranoia(void)
{
    Buffer text = {};
    small_file_read("/proc/sys/kernel/perf_event_paranoid", &text);
    Span digits = buffer_span(&text);
    int64_t level = 0;
    span_take_signed(&digits, &level);
    buffer_free(&text);
    return level;
}

static bool can_watch_itself(void)
{
    const struct perf_event_attr least = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = true};
    const int descriptor = perf_open(least, 0, -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

static bool explain_refusal(const ProbeTarget *target, Error *error)
{
    const int level = (int)paranoia();
    if (!can_watch_itself()) {
        return level > 2 ? fail(error,
                                "perf events need root here, since kernel.perf_event_paranoid is "
                                "%d; at 2, users can watch their own processes",
                                level)
                         : fail(error, "perf_event_open is blocked here by a seccomp or security "
                                       "policy; a container needs CAP_PERFMON");
    }
    if (target->pid == 0) {
        return fail(error,
                    "watching the whole machine needs root, CAP_PERFMON, or "
                    "kernel.perf_event_paranoid at 0 (it is %d); try -p PID or -- COMMAND",
                    level);
    }
    return fail(error,
                "process %d is another user's, or is protected: watching it needs root or "
                "CAP_PERFMON",
                target->pid);
}

bool perf_explain_failure(const ProbeTarget *target, Error *error)
{
    switch (errno) {
    case EACCES:
    case EPERM:
        return explain_refusal(target, error);
    case ESRCH:
        return fail(error, "process %d has exited", target->pid);
    case ENOSYS:
        return fail(error, "this kernel was built without perf events (CONFIG_PERF_EVENTS)");
    case EMFILE:
        return fail(error, "the target's threads need more open files than the hard limit allows "
                           "(ulimit -Hn)");
    case EAGAIN:
        return fail(error, "the target's threads need more open files (ulimit -Hn), or else more "
                           "threads to hold them (ulimit -u), than the limits allow");
    default:
        return fail(error, "cannot open perf events: %m");
    }
}

void perf_note_refused_threads(ProbeResults *results, size_t count)
{
    if (count > 0) {
        probe_results_note(results, "%zu threads of other users are left out.", count);
    }
}
