// Sends an event of the target's heap to usetop, with the stack that it came from.
#pragma once

#include "collectors/probes/leaks/layout.h"
#include "collectors/probes/waits/stacks.bpf.h"

// More places in pt_regs, and the numbers of system calls.
#ifdef __TARGET_ARCH_arm64
enum {
    SAVED_FIRST_PARAMETER = 0,
    SAVED_FOURTH_ARGUMENT = 3,
    SAVED_FIFTH_ARGUMENT = 4,
    SAVED_SIXTH_ARGUMENT = 5,
    SAVED_RESULT = 0,
    SYSTEM_CALL_MMAP = 222,
    SYSTEM_CALL_MUNMAP = 215,
    SYSTEM_CALL_MREMAP = 216,
    SYSTEM_CALL_BRK = 214,
    SYSTEM_CALL_MPROTECT = 226,
    SYSTEM_CALL_SLEEP = 115,
};
#else
enum {
    SAVED_FIRST_PARAMETER = SAVED_FIRST_ARGUMENT,
    SAVED_FOURTH_ARGUMENT = 7,
    SAVED_FIFTH_ARGUMENT = 9,
    SAVED_SIXTH_ARGUMENT = 8,
    SAVED_RESULT = 10,
    SYSTEM_CALL_MMAP = 9,
    SYSTEM_CALL_MUNMAP = 11,
    SYSTEM_CALL_MREMAP = 25,
    SYSTEM_CALL_BRK = 12,
    SYSTEM_CALL_MPROTECT = 10,
    SYSTEM_CALL_SLEEP = 230,
};
#endif

enum {
    WAKING_BACKLOG_BYTES = 512 << 10,
    FRESH_BLOCKS = 1024,
    FRESH_NANOSECONDS = 1000 * 1000,
};

typedef struct FreshBlock {
    __u64 address;
    __u64 time;
} FreshBlock;

typedef struct HeapScratch {
    __u64 last_hit;
    __u64 thread; // that uses the sample; a uprobe's program can be preempted
    StackSample stack_sample;
} HeapScratch;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, HeapScratch);
} scratches SEC(".maps");

// usetop sets these.
__u64 watch_began;
__u64 watch_ended; // 0 while it is on; the program ends it too

static FreshBlock fresh_blocks[FRESH_BLOCKS];

static __always_inline FreshBlock *fresh_block_at(__u64 address)
{
    return &fresh_blocks[mix(0, address) & (FRESH_BLOCKS - 1)];
}

// Who frees a block matters only if it has lived a while, and most have not.
static __always_inline bool is_fresh(const HeapEvent *event)
{
    const FreshBlock *fresh = fresh_block_at(event->address);
    return fresh->address == event->address && event->time - fresh->time < FRESH_NANOSECONDS;
}

static __always_inline HeapScratch *own_scratch(void)
{
    return bpf_map_lookup_elem(&scratches, &(__u32){0});
}

// The task comes without its type here, as it has to before Linux 5.11.
static __always_inline void describe_current(StackSample *stack_sample, const __u64 *registers)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    stack_sample->space =
        mix(mix(bpf_get_current_pid_tgid() >> 32, BPF_CORE_READ(task, group_leader, start_time)),
            BPF_CORE_READ(task, self_exec_id));
    stack_sample->pid = visible_pid(task);
    stack_sample->copied_bytes = 0;
    bpf_get_current_comm(stack_sample->name, sizeof stack_sample->name);
    bpf_probe_read_kernel(stack_sample->registers, SAVED_WORDS * sizeof(__u64), registers);
}

static __noinline __u64 current_stack(const __u64 *registers, __u64 now)
{
    HeapScratch *scratch = own_scratch();
    if (scratch == NULL) {
        return 0;
    }
    volatile __u64 *user = &scratch->thread;
    *user = bpf_get_current_pid_tgid();
    describe_current(&scratch->stack_sample, registers);
    __u64 stack = identify_stack(&scratch->stack_sample, now);
    if (*user != bpf_get_current_pid_tgid()) {
        bpf_map_delete_elem(&known_stacks, &stack);
        return 0;
    }
    return stack;
}

static __noinline bool report(HeapEvent *event)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    event->pid = visible_pid(task);
    event->tid = visible_tid(task);
    event->exec_count = BPF_CORE_READ(task, self_exec_id);
    const bool wakes = bpf_ringbuf_query(&stack_samples, BPF_RB_AVAIL_DATA) > WAKING_BACKLOG_BYTES;
    return bpf_ringbuf_output(&stack_samples, event, sizeof *event,
                              wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}
