// Pairs a start with its end in a user's program, from one marker to another.
//
// An end takes the latest open start. That is right both for events that nest and after a start
// that never ends, which sinks to the bottom and is overwritten.
#pragma once

#include "collectors/probes/latency/operands.bpf.h"

enum { MOST_NESTED = 16 };

typedef struct PairKey {
    __u64 owner; // the thread or the process
    __u64 birth;
    __u64 matched[MOST_MATCHED];
} PairKey;

typedef struct OpenStarts {
    __u32 next; // `times` is a ring
    __u32 count;
    __u64 times[MOST_NESTED];
} OpenStarts;

const volatile bool matches_operands;
const volatile bool crosses_threads;

// When it is full, the starts that have waited longest make room.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, PairKey);
    __type(value, OpenStarts);
} open_starts SEC(".maps");

static __always_inline bool make_key(PairKey *key, const void *registers, const SiteOperands *site)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const __u64 ids = bpf_get_current_pid_tgid();
    key->owner = crosses_threads ? ids >> 32 : (__u32)ids;
    key->birth = crosses_threads ? 0 : BPF_CORE_READ(task, start_time);
    for (int index = 0; matches_operands && index < MOST_MATCHED; index++) {
        if (!read_operand(registers, &site->matched[index], &key->matched[index])) {
            return false;
        }
    }
    return true;
}

static __always_inline void start_pair(const void *registers, const SiteOperands *site,
                                       LatencyCounts *tally)
{
    count(&tally->starts);
    PairKey key = {0};
    if (!make_key(&key, registers, site)) {
        count(&tally->unreadable);
        return;
    }
    // The blank text is as good a source of zeros as any.
    OpenStarts *open = map_find_or_add(&open_starts, &key, &blank_text);
    if (open == NULL) {
        count(&tally->crowded_out);
        return;
    }
    __u64 *time = &open->times[open->next++ % MOST_NESTED];
    if (keeps_texts && open->count == MOST_NESTED) {
        bpf_map_delete_elem(&open_texts, &(SubjectKey){key.owner, *time});
    }
    open->count += open->count < MOST_NESTED;
    *time = bpf_ktime_get_ns();
    if (keeps_texts) {
        keep_text(&(SubjectKey){key.owner, *time}, registers, site);
    }
}

static __always_inline void end_pair(const void *registers, const SiteOperands *site,
                                     LatencyCounts *tally)
{
    const __u64 now = bpf_ktime_get_ns();
    count(&tally->ends);
    PairKey key = {0};
    const bool has_key = make_key(&key, registers, site);
    if (!has_key) {
        count(&tally->unreadable);
    }
    OpenStarts *open = has_key ? bpf_map_lookup_elem(&open_starts, &key) : NULL;
    if (open == NULL || open->count == 0) {
        count(&tally->stray_ends);
        return;
    }
    const __u64 start = open->times[--open->next % MOST_NESTED];
    // A thread's own entry is used again, and goes when the thread does.
    if (--open->count == 0 && matches_operands) {
        bpf_map_delete_elem(&open_starts, &key);
    }
    book_own_event(tally, key.owner, start, now);
}

SEC("uprobe")
int pair_by_cookie(void *registers)
{
    LatencyCounts *tally = target_includes_current() ? own_tally() : NULL;
    const SiteOperands *site = site_of(registers);
    if (tally == NULL || site == NULL) {
        return 0;
    }
    if (site->ends) {
        end_pair(registers, site, tally);
    }
    if (site->starts) {
        start_pair(registers, site, tally);
    }
    return 0;
}

SEC("raw_tp/sched_process_exit")
int forget_thread(void *unused)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const PairKey key = {(__u32)bpf_get_current_pid_tgid(), BPF_CORE_READ(task, start_time)};
    bpf_map_delete_elem(&open_starts, &key);
    return 0;
}
