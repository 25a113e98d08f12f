// Who is behind a wake-up. In an interrupt, the task that has the CPU is only a bystander.
#pragma once

#include "collectors/probes/bpf/interrupts.bpf.h"
#include "collectors/probes/timeline/limits.bpf.h"

// The keys are 0 outside an interrupt of that kind.
typedef struct CpuContext {
    __u64 irq_key;
    __u64 softirq_key;
    __u64 timer_key;
    __u64 sent_packet; // the last that a task has passed to loopback or a veth
    __u64 sender;
    bool delivers_own_packet;
} CpuContext;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, CpuContext);
} contexts SEC(".maps");

static __always_inline CpuContext *own_context(void)
{
    return bpf_map_lookup_elem(&contexts, &(__u32){0});
}

static __always_inline __u64 interrupt_key(InterruptKind kind, __u32 number)
{
    return INTERRUPT_KEY | (__u64)kind << 32 | number;
}

#define BEGINS_WITH(name, prefix) (__builtin_memcmp(name, prefix, sizeof prefix - 1) == 0)

// These are woken on the way out of an interrupt, after its last event.
static __always_inline bool finishes_interrupts(const struct task_struct *task, const char *name)
{
    return (task->flags & FLAG_KERNEL_THREAD) != 0 &&
           (BEGINS_WITH(name, "irq/") || BEGINS_WITH(name, "ksoftirq") ||
            BEGINS_WITH(name, "ktimers/"));
}

static __always_inline __u64 waker_key(const CpuContext *cpu, const struct task_struct *woken,
                                       const char *name)
{
    if (cpu->timer_key != 0 || cpu->irq_key != 0) {
        return cpu->timer_key ?: cpu->irq_key;
    }
    if (cpu->softirq_key != 0 && !cpu->delivers_own_packet) {
        return cpu->softirq_key;
    }
    const struct task_struct *task = current_task();
    const __u32 tid = (__u32)MEMBER_OF(task, pid);
    return tid == 0 || finishes_interrupts(woken, name)
               ? interrupt_key(INTERRUPT_UNNAMED, 0)
               : lasting_key(tid, MEMBER_OF(task, start_time));
}

static __always_inline int change_irq(bool is_entry, __u32 number, const char *name)
{
    CpuContext *cpu = own_context();
    if (cpu != NULL) {
        const InterruptKind kind = name != NULL ? INTERRUPT_OF_DEVICE : INTERRUPT_OF_VECTOR;
        cpu->irq_key = is_entry ? interrupt_key(kind, number) : 0;
    }
    if (!is_entry && is_armed) {
        follow_throttling(bpf_get_smp_processor_id(), &(GroupQueue){0});
    }
    return 0;
}

static __always_inline int change_softirq(bool is_entry, __u32 number)
{
    CpuContext *cpu = own_context();
    if (cpu != NULL) {
        cpu->softirq_key = is_entry ? interrupt_key(INTERRUPT_OF_SOFTIRQ, number) : 0;
        cpu->delivers_own_packet = false;
    }
    return 0;
}

#ifdef __TARGET_ARCH_x86
FOLLOW_VECTOR(irq_work, VECTOR_WORK)
#endif

// Some hypervisors' timer interrupts have no event of their own.
static __always_inline int change_timer(bool is_entry)
{
    CpuContext *cpu = own_context();
    if (cpu != NULL) {
        cpu->timer_key = is_entry ? interrupt_key(INTERRUPT_OF_TIMER, 0) : 0;
    }
    return 0;
}

SEC("tp_btf/hrtimer_expire_entry")
int BPF_PROG(enter_timer)
{
    return change_timer(true);
}

SEC("tp_btf/hrtimer_expire_exit")
int BPF_PROG(leave_timer)
{
    return change_timer(false);
}

// A local packet is delivered by a softirq that its sender runs, and there the sender is the waker.
SEC("tp_btf/netif_rx")
int BPF_PROG(send_packet, const void *packet)
{
    CpuContext *cpu = own_context();
    if (cpu != NULL && (cpu->irq_key | cpu->timer_key) == 0 &&
        (cpu->softirq_key == 0 || cpu->delivers_own_packet)) {
        cpu->sent_packet = plain_number((__u64)packet);
        cpu->sender = bpf_get_current_task();
    }
    return 0;
}

SEC("tp_btf/netif_receive_skb")
int BPF_PROG(receive_packet, const void *packet)
{
    CpuContext *cpu = own_context();
    if (cpu != NULL) {
        cpu->delivers_own_packet = cpu->sent_packet != 0 &&
                                   cpu->sent_packet == plain_number((__u64)packet) &&
                                   cpu->sender == bpf_get_current_task();
        cpu->sent_packet = cpu->delivers_own_packet ? 0 : cpu->sent_packet;
    }
    return 0;
}
