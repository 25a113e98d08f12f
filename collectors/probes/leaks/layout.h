// What the leaks probe's BPF program and usetop both see.
#pragma once

#include <linux/types.h>

enum { MOST_OPEN_ALLOCATIONS = 65536 };

typedef enum HeapEventKind {
    BLOCK_ALLOCATED,
    BLOCK_FREED,
    PAGES_MAPPED,
    PAGES_UNMAPPED,
} HeapEventKind;

// It shares a ring with StackSample, which is larger, and follows the sample of its stack.
typedef struct HeapEvent {
    __u64 called; // when the call began, on the monotonic clock
    __u64 time;
    __u64 stack; // 0 where it is not known
    __u64 address;
    __u64 bytes;       // of a freed block: what glibc would have noted before it
    __u64 old_address; // what realloc or mremap was given
    __u64 old_bytes;   // and mremap alone
    __u64 exec_count;
    __u32 pid;
    __u32 tid;
    __u64 kind;
} HeapEvent;
