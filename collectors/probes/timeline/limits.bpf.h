// The kernel has no event for throttling. So each CPU remembers the cgroups' queues that threads
// have joined on it. From when one of them is throttled until none is, each switch and interrupt
// there looks at them all.
#pragma once

#include "collectors/probes/timeline/events.bpf.h"

enum { WATCHED_QUEUES = 16 };

typedef struct CpuQueues {
    GroupQueue watched[WATCHED_QUEUES]; // as last reported
    bool has_throttled;
} CpuQueues;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1); // the loader sets the number of CPUs
    __type(key, __u32);
    __type(value, CpuQueues);
} queues SEC(".maps");

// One that is throttled keeps its place.
static __always_inline void watch_queue(CpuQueues *cpu, const GroupQueue *queue)
{
    GroupQueue *place = &cpu->watched[queue->group % WATCHED_QUEUES];
    if (place->queue != queue->queue && !place->is_throttled) {
        *place = (GroupQueue){queue->queue, queue->group};
    }
}

// Not static, so that the verifier walks it once.
__noinline bool report_queue(__u32 number, __u32 index)
{
    CpuQueues *cpu = bpf_map_lookup_elem(&queues, &(__u32){number});
    if (cpu == NULL) {
        return false;
    }
    GroupQueue *place = &cpu->watched[index % WATCHED_QUEUES];
    const bool is_held_back = is_queue_throttled(place->queue);
    if (is_held_back != place->is_throttled) {
        place->is_throttled = is_held_back;
        SchedulerEvent event = {{bpf_ktime_get_ns(), .group = place->group,
                                 .from_cpu = (__u16)bpf_get_smp_processor_id(),
                                 .cpu = (__u16)number, .kind = CHANGE_THROTTLING,
                                 .flags = is_held_back ? CHANGE_IS_THROTTLED : 0}};
        send(&event);
    }
    return is_held_back;
}

// `joined` is the queue of a thread that has just been on that CPU, or is about to be.
static __always_inline void follow_throttling(__u32 number, const GroupQueue *joined)
{
    CpuQueues *cpu = bpf_map_lookup_elem(&queues, &(__u32){number});
    if (cpu == NULL) {
        return;
    }
    if (joined->group != 0) {
        watch_queue(cpu, joined);
    }
    if (cpu->has_throttled || joined->is_throttled) {
        __u32 throttled = 0;
        for (__u32 index = 0; index < WATCHED_QUEUES; index++) {
            throttled += report_queue(number, index);
        }
        cpu->has_throttled = throttled > 0;
    }
}
