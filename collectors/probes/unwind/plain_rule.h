// The usual kind of frame rule, simple enough for a BPF program to follow.
#pragma once

#include <linux/types.h>

typedef enum PlainBase {
    PLAIN_FROM_STACK_POINTER,
    PLAIN_FROM_FRAME_POINTER,
    PLAIN_AT_END,
} PlainBase;

// The caller's stack pointer is `frame_offset` from the base. The return address and the caller's
// frame pointer are saved at their offsets from that, or with 0 are still in their registers.
typedef struct PlainRule {
    __u32 base;
    __s32 frame_offset;
    __s32 return_offset;
    __s32 frame_pointer_offset;
    // An interpreter's frame may hold the caller's stack pointer, and words that say what it runs.
    __s32 stack_pointer_offset;
    __s32 telling_offsets[2];
} PlainRule;
