// Where a marker's argument is when the marker fires, in a form that a BPF program can follow.
#pragma once

#include <linux/types.h>

enum { NO_REGISTER = -1 };

// constant + base + (index << index_shift), or what is in memory at that address.
typedef struct Operand {
    __s64 constant;
    __s8 base; // registers by their place in the kernel's pt_regs
    __s8 index;
    __u8 index_shift;
    __u8 is_in_memory;
    __u8 bytes; // 0 for no operand at all
    __u8 is_signed;
    __u8 padding[2];
} Operand;
