// Each CPU keeps a clock that runs once for each of the target's threads in its queue. Whenever the
// CPU changes hands, between tasks, softirqs and interrupts, the one that had it is charged with
// that clock's advance. So an event costs the same however many threads wait.
#pragma once

#include "collectors/probes/bpf/task.bpf.h"
#include "collectors/probes/bpf/throttling.bpf.h"
#include "collectors/probes/thieves/layout.h"

enum { QUEUE_LENGTH_BITS = 16, SAMPLED_WAITERS = 8 };

typedef enum Level { LEVEL_TASK, LEVEL_SOFTIRQ, LEVEL_IRQ, LEVELS } Level;

typedef struct CpuClock {
    // Other CPUs change it too, so one word holds both the number of waiting threads and, above
    // that, the times of all arrivals less those of all departures.
    __u64 queue;
    __u64 charged_clock; // shifted as those times are
    __u64 changed_hands;
    const char *irq_name;
    __u64 task;                     // as the last switch left it
    __u64 waiters[SAMPLED_WAITERS]; // some of those in the queue, by their hash
    __u32 irq;
    __u32 softirq;
    bool was_throttled;
    bool idles_under_limit; // it can sleep until another CPU has lifted the limit
    bool is_in_irq;
    bool is_in_softirq;
    bool is_counted[LEVELS]; // this turn is in its thief's count already
} __attribute__((aligned(64))) CpuClock;

volatile bool is_armed;
Theft unlisted; // of the thieves that found no room

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1); // the loader sets the number of CPUs
    __type(key, __u32);
    __type(value, CpuClock);
} cpus SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_THIEVES);
    __type(key, ThiefKey);
    __type(value, Theft);
} thieves SEC(".maps");

static __always_inline CpuClock *own_cpu(void)
{
    const __u32 number = bpf_get_smp_processor_id();
    return is_armed ? bpf_map_lookup_elem(&cpus, &number) : NULL;
}

// `threads` is 1 as the task joins the queue, and -1 as it leaves.
static __always_inline void change_queue(__u32 number, const void *task, __s64 threads, __u64 now)
{
    CpuClock *cpu = bpf_map_lookup_elem(&cpus, &number);
    if (cpu == NULL) {
        return;
    }
    __sync_fetch_and_add(&cpu->queue, (__u64)threads * ((now << QUEUE_LENGTH_BITS) + 1));
    const __u64 key = plain_number(task_key(task));
    __u64 *waiter = &cpu->waiters[mix(0, key) % SAMPLED_WAITERS];
    if (threads > 0 || *waiter == key) {
        *waiter = threads > 0 ? key : 0;
    }
}

// A thread that its cgroup's limit holds back stays runnable, but could not have had the CPU.
// Not static, so that the verifier walks its loop once.
__noinline __u64 throttled_part(__u64 waiting_time)
{
    const CpuClock *cpu = own_cpu();
    if (cpu == NULL) {
        return 0;
    }
    __u64 waiters = 0;
    __u64 throttled = 0;
    for (int index = 0; index < SAMPLED_WAITERS; index++) {
        if (cpu->waiters[index] != 0) {
            waiters++;
            throttled += is_throttled((const void *)cpu->waiters[index]);
        }
    }
    return throttled > 0 ? waiting_time * throttled / waiters : 0;
}

// The time that threads have waited for the CPU since the last call.
static __always_inline __u64 take_waiting_time(CpuClock *cpu, __u64 now)
{
    const __u64 queue = *(volatile __u64 *)&cpu->queue;
    const __u64 length = (__u64)(__s16)queue;
    const __u64 clock = (length * now << QUEUE_LENGTH_BITS) - (queue - length);
    const __s64 advance = (__s64)(clock - cpu->charged_clock) >> QUEUE_LENGTH_BITS;
    if (advance <= 0) {
        return 0;
    }
    cpu->charged_clock = clock;
    return (__u64)advance;
}

static __always_inline bool is_victim(const struct task_struct *task)
{
    return MEMBER_OF(task, pid) != 0 && target_includes(task);
}

static __always_inline Level identify_thief(ThiefKey *key, const CpuClock *cpu,
                                            const struct task_struct *task)
{
    if (cpu->is_in_irq) {
        key->kind = THIEF_IS_IRQ;
        key->number = cpu->irq;
        if (cpu->irq_name != NULL) {
            bpf_probe_read_kernel_str(key->name, sizeof key->name, cpu->irq_name);
        }
        return LEVEL_IRQ;
    }
    if (cpu->is_in_softirq) {
        key->kind = THIEF_IS_SOFTIRQ;
        key->number = cpu->softirq;
        return LEVEL_SOFTIRQ;
    }
    key->number = IDLE_NUMBER;
    if (MEMBER_OF(task, pid) != 0) {
        key->number = visible_pid(task) ?: NO_NUMBER;
        read_name(key->name, task);
    }
    return LEVEL_TASK;
}

static __always_inline void charge(const ThiefKey *key, __u64 nanoseconds, bool is_new_turn)
{
    Theft *theft = map_find_or_add(&thieves, key, &(Theft){0});
    if (theft == NULL) {
        theft = &unlisted;
    }
    __sync_fetch_and_add(&theft->nanoseconds, nanoseconds);
    __sync_fetch_and_add(&theft->count, is_new_turn);
}

// The waiting time that is left once the limits are charged with theirs.
static __always_inline __u64 take_unthrottled_time(CpuClock *cpu, __u64 now)
{
    const __u64 waited = take_waiting_time(cpu, now);
    const __u64 throttled = waited == 0 || cpu->idles_under_limit ? waited : throttled_part(waited);
    if (throttled > 0) {
        charge(&(ThiefKey){THIEF_IS_TASK, THROTTLED_NUMBER}, throttled, !cpu->was_throttled);
    }
    cpu->was_throttled = throttled > 0;
    return waited - throttled;
}

// Charges whoever has had the CPU until now.
static __noinline void settle(CpuClock *cpu, __u64 now)
{
    const struct task_struct *task = current_task();
    const __s64 turn = (__s64)(now - cpu->changed_hands);
    cpu->changed_hands = now;
    __u64 stolen = take_unthrottled_time(cpu, now);
    if ((cpu->is_in_irq || cpu->is_in_softirq) && turn > 0 && is_victim(task)) {
        stolen += (__u64)turn;
    }
    if (stolen == 0) {
        return;
    }
    ThiefKey key = {0};
    bool *is_counted = &cpu->is_counted[identify_thief(&key, cpu, task)];
    charge(&key, stolen, !*is_counted);
    *is_counted = true;
}
