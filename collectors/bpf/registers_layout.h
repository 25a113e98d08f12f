// Places in the kernel's pt_regs, taken as an array of words. A 32-bit usetop cannot tell which
// of x86's two kernels it is on.
#pragma once

#if defined TARGET_CPU_x86_64 || defined __x86_64__
enum {
    SAVED_FRAME = 4,
    SAVED_THIRD_ARGUMENT = 12,
    SAVED_SECOND_ARGUMENT = 13,
    SAVED_FIRST_ARGUMENT = 14,
    SAVED_SYSTEM_CALL = 15,
    SAVED_PC = 16,
    SAVED_STACK = 19,
    SAVED_LINK = 0, // there is none
    SAVED_WORDS = 21,
    SYSTEM_CALL_FUTEX = 202,
};
#elif defined __TARGET_ARCH_arm64 || defined __aarch64__
enum {
    SAVED_SECOND_ARGUMENT = 1,
    SAVED_THIRD_ARGUMENT = 2,
    SAVED_FRAME = 29,
    SAVED_LINK = 30,
    SAVED_STACK = 31,
    SAVED_PC = 32,
    SAVED_FIRST_ARGUMENT = 34,
    SAVED_SYSTEM_CALL = 35,
    SAVED_WORDS = 36,
    SYSTEM_CALL_FUTEX = 98,
};
#else // Only a word beyond the saved ones, which stays 0.
enum {
    SAVED_SECOND_ARGUMENT = 1,
    SAVED_THIRD_ARGUMENT = 1,
    SAVED_FRAME = 1,
    SAVED_LINK = 1,
    SAVED_STACK = 1,
    SAVED_PC = 1,
    SAVED_FIRST_ARGUMENT = 1,
    SAVED_SYSTEM_CALL = 1,
    SAVED_WORDS = 1,
    SYSTEM_CALL_FUTEX = -1,
};
#endif
