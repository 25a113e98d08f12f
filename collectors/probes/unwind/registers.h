// All that unwinding needs to know about the processor. Registers go by their DWARF numbers.
// Elsewhere than on x86-64 and arm64, stacks are those that the kernel follows by frame pointers.
#pragma once

#include <stdint.h>

#if defined __x86_64__ && defined __LP64__

#define CAN_UNWIND 1
enum {
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_PC = 16,
};
// ax bx cx dx si di bp sp ip, and r8 to r15, in the kernel's numbering (asm/perf_regs.h).
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#define DWARF_NUMBER_OF_SAMPLED(place) \
    ((const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15}[place])
#define CODE_ADDRESS_MASK UINT64_MAX

#elif defined __aarch64__ && defined __LP64__

#define CAN_UNWIND 1
enum {
    REGISTER_FRAME = 29,
    REGISTER_STACK = 31,
    REGISTER_PC = 32,
};
// x0 to x30, sp and pc.
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#define DWARF_NUMBER_OF_SAMPLED(place) (place)
// Pointer authentication signs return addresses in their upper bits.
#define CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

#else

#define CAN_UNWIND 0
enum {
    REGISTER_FRAME,
    REGISTER_STACK,
    REGISTER_PC,
};
#define SAMPLED_REGISTERS UINT64_C(0)
#define DWARF_NUMBER_OF_SAMPLED(place) (place)
#define CODE_ADDRESS_MASK UINT64_MAX

#endif

enum { REGISTER_COUNT = REGISTER_PC + 1 };

typedef struct Registers {
    uint64_t values[REGISTER_COUNT];
} Registers;
