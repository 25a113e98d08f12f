// The kernel puts a trace event's breakpoints, and raises its semaphores, in the processes whose
// threads have a perf event for it. A fork hands those on before the child runs, so nothing is
// missed and no other process is touched. No other kind of uprobe can be inherited.
#include "collectors/probes/uprobes/holder.h"

#include "base/key_map.h"
#include "base/thread.h"
#include "collectors/probes/bpf/start.h"
#include "collectors/probes/files/helper.h"
#include "collectors/probes/perf/events.h"
#include "collectors/probes/uprobes/trace_events.h"
#include "collectors/reading/kernel_files.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_LISTINGS = 4, ALL_THREADS = -1 };

// The places that share a cookie, in one attachment. Its number names its trace event.
typedef struct UprobeGroup {
    uint32_t cookie;
    int program;
    uint64_t trace_event; // 0 until it is attached
    int anchor;           // the perf event that has the program, or its link
} UprobeGroup;

typedef struct Holder {
    TraceEvents trace_events;
    ARRAY_OF(UprobeGroup) groups;
    size_t attached_groups;
    ARRAY_OF(int) events; // in the target
    int cutoff;           // while it is readable, no breakpoint stays; -1 for none
    bool is_on_whole_files;
} Holder;

static size_t group_of(Holder *holder, uint32_t cookie)
{
    for (size_t number = holder->attached_groups; number < holder->groups.count; number++) {
        if (holder->groups.items[number].cookie == cookie) {
            return number;
        }
    }
    ARRAY_PUSH(&holder->groups, (UprobeGroup){cookie, .program = -1, .anchor = -1});
    return holder->groups.count - 1;
}

static int open_event(const UprobeGroup *group, struct perf_event_attr attributes, pid_t tid)
{
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = group->trace_event;
    attributes.disabled = true;
    return perf_open(attributes, tid, tid == ALL_THREADS ? 0 : -1);
}

// The program runs at each hit, whichever perf event it was given to, and though all are disabled.
// It gets one of its own, which waits for an exec and so places nothing: the first heir of an
// inherited one would take the program off as it exits.
static bool attach_program(UprobeGroup *group)
{
    const int event = open_event(group, (struct perf_event_attr){.enable_on_exec = true}, 0);
    if (event < 0 || !bpf_kernel_has_cookies()) {
        group->anchor = event;
        return event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, group->program) == 0;
    }
    const struct bpf_link_create_opts options = {sizeof options,
                                                 .perf_event.bpf_cookie = group->cookie};
    group->anchor = bpf_link_create(group->program, event, BPF_PERF_EVENT, &options);
    close(event);
    return group->anchor >= 0;
}

static bool open_events(Holder *holder, size_t first_group, struct perf_event_attr attributes,
                        pid_t tid)
{
    for (size_t number = first_group; number < holder->groups.count; number++) {
        const int event = open_event(&holder->groups.items[number], attributes, tid);
        if (event >= 0) {
            ARRAY_PUSH(&holder->events, event);
        } else if (errno != ESRCH) {
            return false;
        }
    }
    return true;
}

// At a switch between relatives the kernel swaps their inherited events, and the one that exits
// then takes the other's along. Samples that read their counts prevent that, from Linux 6.12 on.
static bool choose_inheritance(const HolderOrder *order, struct perf_event_attr *attributes)
{
    const struct perf_event_attr inherited = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
        .inherit = true,
        .inherit_thread = order->leaves_children,
    };
    const int test_event = order->target.tid == 0 ? perf_open(inherited, 0, -1) : -1;
    *attributes = test_event >= 0 ? inherited : (struct perf_event_attr){};
    close(test_event);
    return test_event >= 0 || order->target.tid != 0 || order->leaves_children;
}

static void list_threads(const HolderOrder *order, PidList *tids)
{
    if (order->leaves_children && order->target.tid == 0) {
        process_threads_list(order->target.pid, tids);
    } else {
        probe_target_threads(&order->target, tids);
    }
}

// A thread may fork between being listed and getting its events, so they are listed until no new
// one turns up.
static bool open_for_threads(Holder *holder, size_t first_group, struct perf_event_attr attributes,
                             const HolderOrder *order)
{
    KeyMap served = {};
    bool is_open = true;
    size_t served_before = SIZE_MAX;
    for (int listing = 0; is_open && served.count != served_before && listing < MOST_LISTINGS;
         listing++) {
        served_before = served.count;
        PidList tids = {};
        list_threads(order, &tids);
        for (size_t index = 0; is_open && index < tids.count; index++) {
            const Key key = {(uint64_t)tids.items[index]};
            if (key_map_get(&served, key) == NULL) {
                key_map_put(&served, key, holder);
                is_open = open_events(holder, first_group, attributes, tids.items[index]);
            }
        }
        free(tids.items);
    }
    key_map_free(&served, NULL);
    return is_open;
}

static bool open_for_target(Holder *holder, size_t first_group, const HolderOrder *order,
                            Error *error)
{
    struct perf_event_attr attributes = {};
    holder->is_on_whole_files = order->target.pid == 0 || !choose_inheritance(order, &attributes);
    if (holder->is_on_whole_files ? open_events(holder, first_group, attributes, ALL_THREADS)
                                  : open_for_threads(holder, first_group, attributes, order)) {
        return true;
    }
    return errno == EMFILE ? perf_explain_failure(&order->target, error)
                           : fail(error, "cannot attach the uprobes: %m");
}

static bool attach(Holder *holder, const HolderOrder *order, Error *error)
{
    const size_t first_group = holder->attached_groups;
    holder->attached_groups = holder->groups.count;
    for (size_t number = first_group; number < holder->groups.count; number++) {
        UprobeGroup *group = &holder->groups.items[number];
        if (!trace_event_id(&holder->trace_events, number, &group->trace_event, error)) {
            return false;
        }
        if (!attach_program(group)) {
            return fail(error, "cannot attach the uprobes: %m");
        }
    }
    return order->kind == ORDER_PREPARE || open_for_target(holder, first_group, order, error);
}

// The breakpoints go with the target's events. The last to come are the first to go.
static void lift(Holder *holder)
{
    while (holder->events.count > 0) {
        close(holder->events.items[--holder->events.count]);
    }
}

// It may keep the descriptor, and then leaves the one that it had in its place.
static bool obey(Holder *holder, const HolderOrder *order, int *descriptor, Error *error)
{
    if (order->kind == ORDER_ATTACH || order->kind == ORDER_PREPARE) {
        return attach(holder, order, error);
    }
    if (order->kind == ORDER_LIFT) {
        lift(holder);
        return true;
    }
    if (order->kind == ORDER_RENEW) {
        return holder->is_on_whole_files || open_for_target(holder, 0, order, error);
    }
    if (order->kind == ORDER_CUTOFF) {
        holder->cutoff = *descriptor;
        *descriptor = -1;
        return true;
    }
    const size_t number = group_of(holder, order->cookie);
    if (order->kind == ORDER_PLACE) {
        const TracePlace place = {*descriptor, order->offset, order->semaphore_offset};
        return trace_event_add_place(&holder->trace_events, number, &place, error);
    }
    const int earlier = holder->groups.items[number].program;
    holder->groups.items[number].program = *descriptor;
    *descriptor = earlier;
    return true;
}

static void *close_anchor(void *group)
{
    close(((const UprobeGroup *)group)->anchor);
    return NULL;
}

// Each anchor waits until no CPU can still be in its program, so they all wait at once.
static void detach(Holder *holder)
{
    lift(holder);
    ARRAY_OF(pthread_t) threads = {};
    for (size_t number = 0; number < holder->groups.count; number++) {
        pthread_t thread;
        if (thread_start(&thread, "detach", close_anchor, &holder->groups.items[number])) {
            ARRAY_PUSH(&threads, thread);
        } else {
            close_anchor(&holder->groups.items[number]);
        }
    }
    for (size_t index = 0; index < threads.count; index++) {
        pthread_join(threads.items[index], NULL);
    }
    free(threads.items);
}

static bool receive_order(Holder *holder, int channel, HolderOrder *order, int *descriptor)
{
    struct pollfd watched[] = {{channel, POLLIN}, {holder->cutoff, POLLIN}};
    if (holder->events.count > 0 && poll(watched, LENGTH_OF(watched), -1) > 0 &&
        watched[1].revents != 0) {
        lift(holder);
    }
    return channel_receive(channel, order, sizeof *order, descriptor);
}

void holder_serve(int channel)
{
    kernel_allow_many_descriptors();
    Holder holder = {.cutoff = -1};
    HolderAnswer answer = {};
    const bool is_ready = trace_events_open(&holder.trace_events, &answer.error);
    HolderOrder order;
    for (int descriptor = -1; receive_order(&holder, channel, &order, &descriptor);) {
        answer.is_done = is_ready && obey(&holder, &order, &descriptor, &answer.error);
        answer.is_on_whole_files = holder.is_on_whole_files;
        close(descriptor);
        channel_send(channel, &answer, sizeof answer, -1);
    }
    detach(&holder);
    if (is_ready) {
        trace_events_close(&holder.trace_events);
    }
    free(holder.events.items);
    free(holder.groups.items);
}
