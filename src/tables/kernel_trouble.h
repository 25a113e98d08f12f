// The troubles that usetop knows by the kernel's words for them.
#pragma once

typedef enum KernelTrouble {
    TROUBLE_NONE,
    TROUBLE_SOFT_LOCKUP,
    TROUBLE_HARD_LOCKUP,
    TROUBLE_RCU_STALL,
    TROUBLE_HUNG_TASK,
    TROUBLE_OOPS,
    TROUBLE_MACHINE_CHECK,
    TROUBLE_CORRECTED_MEMORY,
    TROUBLE_UNCORRECTED_MEMORY,
    TROUBLE_COMMAND_TIMEOUT,
    TROUBLE_CONTROLLER_RESET,
    TROUBLE_CONTROLLER_LOST,
    TROUBLE_BTRFS_DEVICE,
    TROUBLE_FILESYSTEM_SHUT_DOWN,
    TROUBLE_GPU_XID,
    TROUBLE_GPU_HANG,
    TROUBLE_COUNT
} KernelTrouble;

// Takes NULL.
KernelTrouble kernel_trouble_in(const char *message);
