// Books a finished event, whatever was timed: in its subject's histogram, and among the slowest.
#pragma once

#include "collectors/probes/bpf/probe.bpf.h"
#include "collectors/probes/latency/layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct {
    int pid;
    int tgid;
    __u64 start_time;
    char comm[16];
};

#pragma clang attribute pop

const volatile __u32 slowest_wanted;

// Nothing is counted until every program is attached.
volatile bool is_armed;
// Takes the events of subjects that found no room, so that the total stays whole.
LatencySubject other_subjects;
// Never written.
LatencySubject blank_subject;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_SUBJECTS);
    __type(key, SubjectKey);
    __type(value, LatencySubject);
} subjects SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, LatencyCounts);
} tallies SEC(".maps");

// Each CPU keeps its own slowest, so no burst of events can overflow anything.
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, SlowEvent);
} slow_events SEC(".maps");

// NULL until the probe is armed.
static __always_inline LatencyCounts *own_tally(void)
{
    const __u32 only = 0;
    return is_armed ? bpf_map_lookup_elem(&tallies, &only) : NULL;
}

// A uprobe's program can be preempted by another on the same CPU.
static __always_inline void count(__u64 *counter)
{
    __sync_fetch_and_add(counter, 1);
}

static __always_inline void identify_task(Identity *identity, const struct task_struct *task)
{
    identity->pid = visible_pid(task);
    identity->tid = visible_tid(task);
    bpf_core_read(identity->name, sizeof identity->name, &task->comm);
}

static __always_inline void raise_bar(LatencyCounts *tally)
{
    __u64 lowest = ~0ULL;
    __u64 lowest_place = 0;
    for (__u32 index = 0; index < slowest_wanted && index < MOST_SLOWEST; index++) {
        const __u32 place = index;
        const SlowEvent *event = bpf_map_lookup_elem(&slow_events, &place);
        if (event != NULL && event->nanoseconds < lowest) {
            lowest = event->nanoseconds;
            lowest_place = index;
        }
    }
    tally->bar_nanoseconds = lowest;
    tally->bar_place = lowest_place;
}

// Returns its record if it is among the slowest, for the caller to add to.
static __always_inline SlowEvent *book_event(LatencyCounts *tally, const SubjectKey *key,
                                             const Identity *identity, __u64 start, __u64 end)
{
    const __u64 nanoseconds = end > start ? end - start : 0;
    LatencySubject *subject = map_find_or_add(&subjects, key, &blank_subject);
    if (subject != NULL) {
        subject->identity = *identity;
        histogram_add(&subject->histogram, nanoseconds);
    } else {
        histogram_add(&other_subjects.histogram, nanoseconds);
    }
    if (slowest_wanted == 0 || nanoseconds <= tally->bar_nanoseconds) {
        return NULL;
    }
    const __u32 place = (__u32)tally->bar_place;
    SlowEvent *event = bpf_map_lookup_elem(&slow_events, &place);
    if (event != NULL) {
        event->nanoseconds = nanoseconds;
        event->start = start;
        event->identity = *identity;
        raise_bar(tally);
    }
    return event;
}

static __always_inline SlowEvent *
book_task_event(LatencyCounts *tally, const struct task_struct *task, __u64 start, __u64 end)
{
    const SubjectKey key = {(__u64)BPF_CORE_READ(task, pid), BPF_CORE_READ(task, start_time)};
    Identity identity;
    identify_task(&identity, task);
    return book_event(tally, &key, &identity, start, end);
}
