// Times each request from its issue to a disk's driver until its completion.
#pragma once

#include "collectors/probes/latency/tally.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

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
    REQUEUED = 1, // in the place of a request's time, until it is issued again
};

COUNT_ARGUMENTS(block_getrq);
COUNT_ARGUMENTS(block_rq_issue);
COUNT_ARGUMENTS(block_rq_requeue);

// When each request was issued, by its address.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, __u64);
} requests SEC(".maps");

// The bios for which the target has taken a request.
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, __u8);
} target_bios SEC(".maps");

static __always_inline void begin_request(__u64 address)
{
    const __u64 now = bpf_ktime_get_ns();
    LatencyCounts *tally = own_tally();
    if (tally != NULL && bpf_map_update_elem(&requests, &address, &now, BPF_ANY) != 0) {
        count(&tally->crowded_out);
    }
}

// 0 where no beginning was seen.
static __always_inline __u64 end_request(__u64 address)
{
    const __u64 *found = bpf_map_lookup_elem(&requests, &address);
    if (found == NULL) {
        return 0;
    }
    const __u64 start = *found;
    bpf_map_delete_elem(&requests, &address);
    return start;
}

// A request is often issued by a kernel worker, but it is taken by the task that wants it.
SEC("tp_btf/block_getrq")
int disk_take(const __u64 *arguments)
{
    const __u64 bio = BLOCK_SUBJECT(arguments, block_getrq, 1);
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
    const struct request *request = (const void *)BLOCK_SUBJECT(arguments, block_rq_issue, 1);
    const __u64 bio = (__u64)BPF_CORE_READ(request, bio);
    const __u64 earlier = end_request((__u64)request);
    LatencyCounts *tally = own_tally();
    if (earlier > REQUEUED && tally != NULL) {
        count(&tally->unseen_completions); // of the last request at this address
    }
    if (target.pid == 0 || bpf_map_delete_elem(&target_bios, &bio) == 0 || earlier == REQUEUED) {
        begin_request((__u64)request);
    }
    return 0;
}

SEC("tp_btf/block_rq_requeue")
int disk_requeue(const __u64 *arguments)
{
    const __u64 request = BLOCK_SUBJECT(arguments, block_rq_requeue, 1);
    __u64 *issued = bpf_map_lookup_elem(&requests, &request);
    if (issued != NULL) {
        *issued = REQUEUED;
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
    const __u64 start = bytes >= request->__data_len ? end_request((__u64)request) : 0;
    const struct gendisk *disk = disk_of(request);
    LatencyCounts *tally = own_tally();
    if (start <= REQUEUED || disk == NULL || tally == NULL) {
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
