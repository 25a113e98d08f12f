// Compilers inline functions and add suffixes such as ".isra.0", so each activity has several
// markers, and those match by their beginning.
#include "collectors/probes/hotspots/activity.h"

// clang-format off
static const char *const markers[ACTIVITY_COUNT][10] = {
    [ACTIVITY_LOCK] = {"native_queued_spin_lock_slowpath", "__pv_queued_spin_lock_slowpath",
                       "queued_", "osq_lock", "mutex_spin_on_owner", "rwsem_spin_on_owner",
                       "rwsem_optimistic_spin", "rwsem_down_", "__mutex_lock"},
    [ACTIVITY_COMPACTION] = {"compact_zone", "try_to_compact_pages", "kcompactd"},
    [ACTIVITY_RECLAIM] = {"shrink_node", "shrink_lruvec", "shrink_slab", "try_to_free_pages",
                          "try_to_free_mem_cgroup_pages", "balance_pgdat"},
    [ACTIVITY_INTERRUPT] = {"handle_softirqs", "__do_softirq", "handle_irq_event"},
    [ACTIVITY_FAULT] = {"handle_mm_fault", "do_user_addr_fault", "exc_page_fault",
                        "asm_exc_page_fault", "do_page_fault", "do_mem_abort"},
    [ACTIVITY_SYSTEM_CALL] = {"do_syscall_", "entry_SYS", "x64_sys_call", "syscall_return",
                              "do_fast_syscall_32", "do_int80", "el0_svc", "invoke_syscall"},
};

static const char *const call_prefixes[] = {
    "__x64_sys_", "__ia32_sys_", "__arm64_sys_", "__riscv_sys_", "__s390x_sys_", "__do_sys_",
    "__se_sys_", "ksys_", "sys_",
};

// What lies between a lock's slow path and the function that wants the lock.
static const char *const lock_prefixes[] = {
    "_raw_", "down_", "mutex_", "lockref_", "kvm_wait", "pv_", "__pv_",
};
// clang-format on

// What follows the first prefix that fits, or NULL.
static const char *after_any(const char *symbol, const char *const prefixes[], size_t count)
{
    for (size_t index = 0; index < count && prefixes[index] != NULL; index++) {
        if (span_starts_with(span_of(symbol), prefixes[index])) {
            return symbol + strlen(prefixes[index]);
        }
    }
    return NULL;
}

static CpuActivity marked_by(const char *symbol)
{
    for (CpuActivity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (after_any(symbol, markers[activity], LENGTH_OF(markers[activity])) != NULL) {
            return activity;
        }
    }
    return ACTIVITY_OTHER_KERNEL;
}

// The lock's own code says nothing of which lock it is.
static const Function *lock_taker(const Stack *stack, size_t marker)
{
    for (size_t index = marker; index < stack->count; index++) {
        const char *symbol = stack->frames[index]->symbol;
        if (marked_by(symbol) != ACTIVITY_LOCK &&
            after_any(symbol, lock_prefixes, LENGTH_OF(lock_prefixes)) == NULL) {
            return stack->frames[index];
        }
    }
    return stack->frames[0];
}

// The innermost marker decides: reclaim within a fault is reclaim.
Spot kernel_spot(const Stack *stack)
{
    Spot spot = {ACTIVITY_OTHER_KERNEL, .function = stack->count > 0 ? stack->frames[0] : NULL};
    for (size_t index = 0; index < stack->count; index++) {
        const char *symbol = stack->frames[index]->symbol;
        const char *call = after_any(symbol, call_prefixes, LENGTH_OF(call_prefixes));
        spot.system_call = call != NULL ? call : spot.system_call;
        if (spot.activity == ACTIVITY_OTHER_KERNEL) {
            spot.activity = call != NULL ? ACTIVITY_SYSTEM_CALL : marked_by(symbol);
            spot.function =
                spot.activity == ACTIVITY_LOCK ? lock_taker(stack, index) : spot.function;
        }
    }
    return spot;
}
