// Counts the system calls that fail with one of the errors given for their number.
#include "collectors/bpf/owner.bpf.h"
#include "collectors/limits/refusal_layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs___x86 {
    unsigned long orig_ax;
};

struct pt_regs___aarch64 {
    int syscallno;
};

#pragma clang attribute pop

enum { MOST_ERROR = 255 };

const volatile __u8 errors_of_call[MOST_CALL_NUMBERS][MOST_ERRORS_PER_CALL];

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 2048);
    __type(key, RefusalKey);
    __type(value, RefusalCount);
} refusals SEC(".maps");

static __always_inline __u64 call_number(const void *registers)
{
    const struct pt_regs___x86 *x86 = registers;
    const struct pt_regs___aarch64 *arm64 = registers;
    if (bpf_core_field_exists(x86->orig_ax)) {
        return BPF_CORE_READ(x86, orig_ax);
    }
    return bpf_core_field_exists(arm64->syscallno) ? BPF_CORE_READ(arm64, syscallno) : -1;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(call_returns, void *registers, long result)
{
    if (result >= 0 || result < -MOST_ERROR) {
        return 0;
    }
    __u64 call = call_number(registers);
    barrier_var(call);
    if (call >= MOST_CALL_NUMBERS ||
        (errors_of_call[call][0] != -result && errors_of_call[call][1] != -result)) {
        return 0;
    }
    RefusalCount blank = {};
    owner_describe(&blank.owner, current_task());
    const RefusalKey key = {blank.owner.id, call, -result};
    RefusalCount *count = key.owner != 0 ? map_find_or_add(&refusals, &key, &blank) : NULL;
    if (count != NULL) {
        __sync_fetch_and_add(&count->calls, 1);
    }
    return 0;
}
