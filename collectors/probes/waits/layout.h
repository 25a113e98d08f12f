// What the waits probe's BPF program and usetop both see.
#pragma once

#include "collectors/bpf/registers_layout.h"
#include "collectors/probes/unwind/plain_rule.h"

enum {
    MOST_BLOCKED = 65536,
    MOST_SUMS = 65536,
    MOST_UNWIND_RULES = 32768,
    MOST_KNOWN_STACKS = 16384,
    MOST_KERNEL_FRAMES = 48,
    MOST_USER_FRAMES = 256,
    STACK_COPY_BYTES = 24 << 10,
    STACK_SAMPLE_RING_BYTES = 16 << 20,
};

// A stack's id is a hash, with this bit set if the id serves a single wait. 0 is a lost stack.
#define SINGLE_USE 1ULL

// A stack that usetop has not seen yet. Only the copied part of `user_stack` is sent.
typedef struct StackSample {
    __u64 id;
    __u64 space; // stands for a process between two execs
    __u64 nanoseconds;
    __u32 kernel_tid;
    __u32 tid;
    __u32 pid;
    __u32 copied_bytes;
    __u32 is_in_io;
    __u32 is_uninterruptible;
    char name[16];
    __u64 registers[SAVED_WORDS + 1]; // zero for a kernel thread
    __u64 kernel_stack[MOST_KERNEL_FRAMES];
    char user_stack[STACK_COPY_BYTES];
} StackSample;

#define STACK_SAMPLE_HEAD_BYTES __builtin_offsetof(StackSample, user_stack)

typedef struct UnwindRuleKey {
    __u64 space;
    __u64 pc; // of an instruction: a return address less 1
} UnwindRuleKey;

// What usetop has given the program about leaving a frame.
typedef struct UnwindRule {
    PlainRule rule;
    __u32 padding;
    __u64 expires; // on the monotonic clock; 0 for never
} UnwindRule;

typedef struct SumKey {
    __u64 stack;
    __u64 address; // of the futex or the kernel's lock; 0 for any other wait
    __u32 pid;
    __u32 tid;        // in a sum, only with an address
    __u32 generation; // usetop takes away the sums of past generations
    __u32 is_ended_by_packet;
} SumKey;

typedef struct WaitSum {
    __u64 count;
    __u64 nanoseconds;
    __u64 longest_nanoseconds;
} WaitSum;

typedef struct Blocked {
    SumKey key;
    __u64 since;                // 0 while the thread is not blocked
    __u64 runnable_nanoseconds; // all the time that the thread had run or wanted to by then
} Blocked;
