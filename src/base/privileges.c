#include "base/privileges.h"

#include "base/allocate.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

// What per-task counters need: taskstats, the BPF reader, and other users' /proc/PID/io.
static const cap_value_t for_counters[] = {
    CAP_NET_ADMIN, CAP_BPF, CAP_PERFMON, CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH,
};

// What the other collectors, the actions on tasks and the probes need.
static const cap_value_t for_the_rest[] = {
    CAP_SYSLOG,   CAP_SYS_ADMIN,    CAP_DAC_OVERRIDE, CAP_FOWNER,
    CAP_IPC_LOCK, CAP_SYS_RESOURCE, CAP_SYS_NICE,     CAP_KILL,
};

// Set once, before any thread starts.
static bool has_file_capabilities;

// Sets the flag in `to` for those of the capabilities that `from` permits.
static void copy_held(cap_t from, cap_t to, cap_flag_t flag, const cap_value_t capabilities[],
                      size_t count)
{
    for (size_t index = 0; index < count; index++) {
        cap_flag_value_t held = CAP_CLEAR;
        cap_get_flag(from, capabilities[index], CAP_PERMITTED, &held);
        cap_set_flag(to, flag, 1, &capabilities[index], held);
    }
}

static void make_effective(cap_t capabilities)
{
    copy_held(capabilities, capabilities, CAP_EFFECTIVE, for_counters, LENGTH_OF(for_counters));
    copy_held(capabilities, capabilities, CAP_EFFECTIVE, for_the_rest, LENGTH_OF(for_the_rest));
}

static void adopt(cap_t capabilities)
{
    cap_set_proc(capabilities);
    cap_free(capabilities);
}

// A setuid file would let anybody read files and run commands as its owner.
static void become_the_caller(void)
{
    const uid_t caller = getuid();
    if (caller == geteuid()) {
        return;
    }
    prctl(PR_SET_KEEPCAPS, 1);
    if (setresuid(caller, caller, caller) != 0) {
        abort();
    }
}

void privileges_trim(bool changes_root)
{
    become_the_caller();
    has_file_capabilities = getauxval(AT_SECURE) != 0 && geteuid() != 0;
    cap_t held = cap_get_proc();
    cap_t kept = cap_dup(held);
    cap_clear_flag(kept, CAP_PERMITTED);
    cap_clear_flag(kept, CAP_EFFECTIVE);
    copy_held(held, kept, CAP_PERMITTED, for_counters, LENGTH_OF(for_counters));
    if (!has_file_capabilities) {
        copy_held(held, kept, CAP_PERMITTED, for_the_rest, LENGTH_OF(for_the_rest));
        make_effective(kept);
        static const cap_value_t for_changing_root[] = {CAP_SYS_CHROOT};
        copy_held(held, kept, CAP_PERMITTED, for_changing_root, changes_root);
        copy_held(held, kept, CAP_EFFECTIVE, for_changing_root, changes_root);
    }
    cap_free(held);
    adopt(kept);
}

void file_capabilities_enable(bool on)
{
    if (!has_file_capabilities) {
        return;
    }
    cap_t capabilities = cap_get_proc();
    if (on) {
        make_effective(capabilities);
    } else {
        cap_clear_flag(capabilities, CAP_EFFECTIVE);
    }
    adopt(capabilities);
}

void file_capabilities_drop(void)
{
    if (has_file_capabilities) {
        adopt(cap_init());
    }
}

bool privileges_have(int capability)
{
    cap_t capabilities = cap_get_proc();
    cap_flag_value_t held = CAP_CLEAR;
    cap_get_flag(capabilities, capability, CAP_EFFECTIVE, &held);
    cap_free(capabilities);
    return held == CAP_SET;
}
