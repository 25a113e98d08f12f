#include "tables/kernel_trouble.h"

#include "base/allocate.h"

#include <fnmatch.h>
#include <string.h>

// The first that fits counts.
static const struct {
    const char *pattern;
    KernelTrouble trouble;
} signatures[] = {
    {"*BUG: soft lockup - CPU#*", TROUBLE_SOFT_LOCKUP},
    {"*atchdog detected hard LOCKUP on cpu*", TROUBLE_HARD_LOCKUP},
    {"*INFO: rcu_*detected stall*", TROUBLE_RCU_STALL},
    {"INFO: task * blocked*for more than *", TROUBLE_HUNG_TASK},
    {"BUG: kernel NULL pointer*", TROUBLE_OOPS},
    {"BUG: unable to handle *", TROUBLE_OOPS},
    {"Unable to handle kernel *", TROUBLE_OOPS},
    {"kernel BUG at *", TROUBLE_OOPS},
    {"Oops: *", TROUBLE_OOPS},
    {"Internal error: *", TROUBLE_OOPS},
    {"general protection fault*#[0-9]*", TROUBLE_OOPS},
    {"invalid opcode: *#[0-9]*", TROUBLE_OOPS},
    {"divide error: *#[0-9]*", TROUBLE_OOPS},
    {"stack segment: *#[0-9]*", TROUBLE_OOPS},
    {"BUG: *stack guard page was hit*", TROUBLE_OOPS},
    {"EDAC MC*: * CE *", TROUBLE_CORRECTED_MEMORY},
    {"EDAC MC*: * UE *", TROUBLE_UNCORRECTED_MEMORY},
    {"Memory failure: *: recovery action *", TROUBLE_UNCORRECTED_MEMORY},
    {"*Uncorrected hardware memory error*", TROUBLE_UNCORRECTED_MEMORY},
    {"mce: ?Hardware Error?: *Machine Check*", TROUBLE_MACHINE_CHECK},
    {"nvme *: Removing after probe failure*", TROUBLE_CONTROLLER_LOST},
    {"nvme *: Disabling device after reset failure*", TROUBLE_CONTROLLER_LOST},
    {"nvme *: Device not ready; aborting *", TROUBLE_CONTROLLER_LOST},
    {"nvme *timeout, disable controller*", TROUBLE_CONTROLLER_LOST},
    {"nvme *timeout, reset controller*", TROUBLE_CONTROLLER_RESET},
    {"nvme *: controller is down; will reset*", TROUBLE_CONTROLLER_RESET},
    {"nvme *: resetting controller*", TROUBLE_CONTROLLER_RESET},
    {"nvme *: starting error recovery*", TROUBLE_CONTROLLER_RESET},
    {"nvme *timeout, aborting*", TROUBLE_COMMAND_TIMEOUT},
    {"ata[0-9]*: exception Emask * frozen*", TROUBLE_CONTROLLER_RESET},
    {"BTRFS * (device *): bdev * errs: *", TROUBLE_BTRFS_DEVICE},
    {"XFS (*): *Shutting down filesystem*", TROUBLE_FILESYSTEM_SHUT_DOWN},
    {"XFS (*): Filesystem has been shut down*", TROUBLE_FILESYSTEM_SHUT_DOWN},
    {"NVRM: Xid (*): *", TROUBLE_GPU_XID},
    {"*amdgpu*ring * timeout*", TROUBLE_GPU_HANG},
    {"amdgpu *GPU reset begin*", TROUBLE_GPU_HANG},
    {"i915 *GPU HANG*", TROUBLE_GPU_HANG},
    {"xe *Timedout job*", TROUBLE_GPU_HANG},
};

// The whole log is read at the start, and fnmatch is slow, so its first words are looked for first.
static bool fits(const char *pattern, const char *message)
{
    if (pattern[0] != '*' && pattern[0] != message[0]) {
        return false;
    }
    const char *words = pattern + strspn(pattern, "*");
    return memmem(message, strlen(message), words, strcspn(words, "*?[")) != NULL &&
           fnmatch(pattern, message, 0) == 0;
}

KernelTrouble kernel_trouble_in(const char *message)
{
    for (size_t index = 0; message != NULL && index < LENGTH_OF(signatures); index++) {
        if (fits(signatures[index].pattern, message)) {
            return signatures[index].trouble;
        }
    }
    return TROUBLE_NONE;
}
