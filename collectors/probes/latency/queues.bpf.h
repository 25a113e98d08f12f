// Times the kernel's own queues: a task's wait for a CPU, and a request's time in a disk.
#pragma once

#include "collectors/probes/latency/tally.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

// Before Linux 5.14.
struct task_struct___old {
    long state;
};

struct gendisk {
    int major;
    int first_minor;
    char disk_name[32];
};

struct request_queue {
    struct gendisk *disk;
};

struct bio;

struct request {
    struct request_queue *q;
    unsigned int cmd_flags;
    unsigned int __data_len;
    struct bio *bio;
};

// Before Linux 5.17.
struct request___old {
    struct gendisk *rq_disk;
};

#pragma clang attribute pop

enum {
    OPERATION_MASK = 0xff,
    PREEMPTED = 1 // in the lowest bit of the time at which a wait began
};

// Before Linux 5.11, the block tracepoints pass the queue first.
const volatile bool queue_comes_first;

// Since when each task or request has waited, by its address.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, __u64);
} queued SEC(".maps");

// The bios for which the target has taken a request.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, __u8);
} target_bios SEC(".maps");

static __always_inline void begin_wait(__u64 address, __u64 update, __u64 mark)
{
    const __u64 now = (bpf_ktime_get_ns() & ~(__u64)PREEMPTED) | mark;
    Tally *tally = own_tally();
    const long already_there = -17; // EEXIST
    const long status = tally != NULL ? bpf_map_update_elem(&queued, &address, &now, update) : 0;
    if (tally != NULL && status != 0 && (int)status != already_there) {
        count(&tally->crowded_out);
    }
}

// 0 where no beginning was seen.
static __always_inline __u64 end_wait(__u64 address)
{
    const __u64 *found = bpf_map_lookup_elem(&queued, &address);
    if (found == NULL) {
        return 0;
    }
    const __u64 start = *found;
    bpf_map_delete_elem(&queued, &address);
    return start;
}

// A task that was preempted on its way to sleep is woken while it waits already.
static __always_inline int wake(const struct task_struct *task)
{
    if (target_includes(task)) {
        begin_wait((__u64)task, BPF_NOEXIST, 0);
    }
    return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(cpu_wakeup, const struct task_struct *task)
{
    return wake(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(cpu_wakeup_new, const struct task_struct *task)
{
    return wake(task);
}

static __always_inline bool is_runnable(const struct task_struct *task)
{
    if (bpf_core_field_exists(task->__state)) {
        return task->__state == 0;
    }
    return ((const struct task_struct___old *)task)->state == 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(cpu_switch, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next)
{
    if (previous->pid != 0 && target_includes(previous)) {
        // It may have been woken while it was still running, which was no wait.
        Tally *tally = (end_wait((__u64)previous) & PREEMPTED) != 0 ? own_tally() : NULL;
        if (tally != NULL) {
            count(&tally->unseen_turns);
        }
        if (is_preempted || is_runnable(previous)) {
            begin_wait((__u64)previous, BPF_ANY, PREEMPTED);
        }
    }
    const __u64 start = next->pid != 0 ? end_wait((__u64)next) : 0;
    Tally *tally = start != 0 ? own_tally() : NULL;
    if (tally != NULL) {
        book_task_event(tally, next, start, bpf_ktime_get_ns());
    }
    return 0;
}

static __always_inline __u64 subject_of(const __u64 *arguments)
{
    if (queue_comes_first) {
        return *(const volatile __u64 *)&arguments[1];
    }
    __u64 first = arguments[0];
    __asm__ volatile("" : "+r"(first)); // Keeps two loads: the verifier refuses a computed one.
    return first;
}

// A request is often issued by a kernel worker, but it is taken by the task that wants it.
SEC("tp_btf/block_getrq")
int disk_take(const __u64 *arguments)
{
    const __u64 bio = subject_of(arguments);
    if (target_includes_current()) {
        bpf_map_update_elem(&target_bios, &bio, &(__u8){1}, BPF_ANY);
    } else {
        bpf_map_delete_elem(&target_bios, &bio);
    }
    return 0;
}

SEC("tp_btf/block_rq_issue")
int disk_issue(const __u64 *arguments)
{
    const struct request *request = (const void *)subject_of(arguments);
    const __u64 bio = (__u64)BPF_CORE_READ(request, bio);
    if (target.pid == 0 || bpf_map_delete_elem(&target_bios, &bio) == 0) {
        begin_wait((__u64)request, BPF_ANY, 0);
    }
    return 0;
}

static __always_inline const struct gendisk *disk_of(const struct request *request)
{
    const struct request___old *old = (const void *)request;
    if (bpf_core_field_exists(old->rq_disk)) {
        return BPF_CORE_READ(old, rq_disk);
    }
    return BPF_CORE_READ(request, q, disk);
}

SEC("tp_btf/block_rq_complete")
int BPF_PROG(disk_complete, const struct request *request, int status, unsigned int bytes)
{
    // A request can complete in parts.
    const __u64 start = bytes >= request->__data_len ? end_wait((__u64)request) : 0;
    const struct gendisk *disk = disk_of(request);
    Tally *tally = own_tally();
    if (start == 0 || disk == NULL || tally == NULL) {
        return 0;
    }
    const SubjectKey key = {(__u64)BPF_CORE_READ(disk, major),
                            (__u64)BPF_CORE_READ(disk, first_minor)};
    Identity identity = {0};
    bpf_core_read(identity.name, sizeof identity.name, &disk->disk_name);
    SlowEvent *event = book_event(tally, &key, &identity, start, bpf_ktime_get_ns());
    if (event != NULL) {
        event->request_bytes = bytes;
        event->operation = request->cmd_flags & OPERATION_MASK;
    }
    return 0;
}
