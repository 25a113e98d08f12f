// Reports the target's mappings, whether the watch is on or not.
#pragma once

#include "collectors/probes/leaks/events.bpf.h"
#include "collectors/probes/leaks/placement.bpf.h"

#include <linux/mman.h>

enum { MOST_OPEN_MAPPINGS = 4096 };

// A call of mmap, munmap or mremap that holds or awaits the lock of its address space.
typedef struct OpenMapping {
    __u64 earlier_pages; // of the whole address space
    __u64 file_offset;   // of what mremap is given
    FreeArea area;
} OpenMapping;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_OPEN_MAPPINGS);
    __type(key, __u64); // the thread
    __type(value, OpenMapping);
} open_mappings SEC(".maps");

// usetop sets this.
const volatile bool follows_mmap_lock; // or else mappings are seen as system calls end

__u64 working_system_calls; // those that neither wait nor get memory
__u64 lost_mappings;

static __always_inline __u64 saved_word(const __u64 *saved, int place)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, saved + place);
    return word;
}

// Address space that is only reserved is no memory, nor is what replaces a part of it. A thread's
// stack is made accessible afterwards.
static __always_inline bool maps_memory(const __u64 *saved)
{
    const __u64 flags = saved_word(saved, SAVED_FOURTH_ARGUMENT);
    return (flags & MAP_FIXED) == 0 &&
           (saved_word(saved, SAVED_THIRD_ARGUMENT) != PROT_NONE || (flags & MAP_STACK) != 0);
}

static __always_inline void report_mapping(const __u64 *saved, __u32 call, __u64 result)
{
    HeapEvent event = {.address = result, .kind = PAGES_MAPPED};
    event.bytes = saved_word(saved, SAVED_SECOND_ARGUMENT);
    if (call == SYSTEM_CALL_MUNMAP) {
        event.kind = PAGES_UNMAPPED;
        event.address = saved_word(saved, SAVED_FIRST_ARGUMENT);
    } else if (call == SYSTEM_CALL_MREMAP) {
        event.old_address = saved_word(saved, SAVED_FIRST_ARGUMENT);
        event.old_bytes = event.bytes;
        event.bytes = saved_word(saved, SAVED_THIRD_ARGUMENT);
    } else if (!maps_memory(saved)) {
        return;
    }
    event.called = event.time = bpf_ktime_get_ns();
    if (event.kind == PAGES_MAPPED || !is_fresh(&event)) {
        event.stack = current_stack(saved, event.time);
    }
    *fresh_block_at(event.address) =
        (FreshBlock){event.kind == PAGES_MAPPED ? event.address : 0, event.time};
    if (!report(&event)) {
        __sync_fetch_and_add(&lost_mappings, 1);
    }
}

static __always_inline __u32 system_call_of(const __u64 *saved)
{
    return (__u32)saved_word(saved, SAVED_SYSTEM_CALL);
}

static __always_inline bool is_about_mappings(__u32 call)
{
    return call == SYSTEM_CALL_MMAP || call == SYSTEM_CALL_MUNMAP || call == SYSTEM_CALL_MREMAP;
}

// This slows every system call on the machine, so it stays only where the lock cannot be followed.
SEC("raw_tp/sys_exit")
int leave_system_call(struct bpf_raw_tracepoint_args *tracepoint)
{
    const __u64 *saved = (const __u64 *)tracepoint->args[0];
    const __s64 result = (__s64)tracepoint->args[1];
    if (result < 0 || !target_includes_current()) {
        return 0;
    }
    const __u32 call = system_call_of(saved);
    if (is_about_mappings(call)) {
        if (!follows_mmap_lock) {
            report_mapping(saved, call, (__u64)result);
        }
    } else if (call != SYSTEM_CALL_BRK && call != SYSTEM_CALL_MPROTECT &&
               call != SYSTEM_CALL_SLEEP && call != SYSTEM_CALL_FUTEX) {
        working_system_calls++; // A race loses one, which costs less than a lock.
    }
    return 0;
}

COUNT_ARGUMENTS(mmap_lock_start_locking);

static __always_inline const __u64 *own_registers(void)
{
    return (const __u64 *)entry_registers_of(bpf_get_current_task_btf());
}

static __always_inline __u64 mapped_pages(const struct bpf_raw_tracepoint_args *tracepoint)
{
    return BPF_CORE_READ((const struct mm_struct___size *)tracepoint->args[0], total_vm);
}

static __always_inline OpenMapping *own_mapping(void)
{
    return bpf_map_lookup_elem(&open_mappings, &(__u64){bpf_get_current_pid_tgid()});
}

static __always_inline void close_mapping(void)
{
    bpf_map_delete_elem(&open_mappings, &(__u64){bpf_get_current_pid_tgid()});
}

SEC("raw_tp/vm_unmapped_area")
int find_area(struct bpf_raw_tracepoint_args *tracepoint)
{
    OpenMapping *mapping = own_mapping();
    if (mapping != NULL && (__s64)tracepoint->args[0] > 0) {
        mapping->area = free_area_of(tracepoint->args[0], (const void *)tracepoint->args[1]);
    }
    return 0;
}

static __always_inline bool moves_to_given_address(const __u64 *saved, __u32 call)
{
    return call == SYSTEM_CALL_MREMAP &&
           (saved_word(saved, SAVED_FOURTH_ARGUMENT) & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0;
}

// What the call is about to return. The kernel seeks no area if it takes the address it was given.
static __always_inline __u64 mapped_address(const __u64 *saved, __u32 call,
                                            const OpenMapping *mapping)
{
    const FreeArea *area = &mapping->area;
    if (area->address == 0) {
        const int given =
            moves_to_given_address(saved, call) ? SAVED_FIFTH_ARGUMENT : SAVED_FIRST_ARGUMENT;
        return page_start(saved_word(saved, given));
    }
    if (call == SYSTEM_CALL_MREMAP) {
        return place_in_area(area, saved_word(saved, SAVED_THIRD_ARGUMENT), mapping->file_offset);
    }
    const bool is_anonymous = (saved_word(saved, SAVED_FOURTH_ARGUMENT) & MAP_ANONYMOUS) != 0;
    return place_in_area(area, saved_word(saved, SAVED_SECOND_ARGUMENT),
                         is_anonymous ? 0 : saved_word(saved, SAVED_SIXTH_ARGUMENT));
}

// Nobody else can have changed the size of the address space, so it tells whether the call worked.
SEC("raw_tp/mmap_lock_released")
int unlock_mappings(struct bpf_raw_tracepoint_args *tracepoint)
{
    const OpenMapping *open = own_mapping();
    if (open == NULL) {
        return 0;
    }
    const OpenMapping mapping = *open;
    close_mapping();
    const __u64 *saved = own_registers();
    const __u32 call = system_call_of(saved);
    if (mapped_pages(tracepoint) != mapping.earlier_pages || moves_to_given_address(saved, call)) {
        report_mapping(saved, call, mapped_address(saved, call, &mapping));
    }
    return 0;
}

// A thread that is killed while it waits does not get the lock. munmap comes here a second time, as
// it turns into a reader.
SEC("raw_tp/mmap_lock_acquire_returned")
int lock_mappings(struct bpf_raw_tracepoint_args *tracepoint)
{
    OpenMapping *mapping = own_mapping();
    const bool has_lock = mmap_lock_start_locking_arguments > 2 ? ARGUMENT_AT(tracepoint, 3)
                                                                : ARGUMENT_AT(tracepoint, 2);
    if (mapping != NULL && !has_lock) {
        close_mapping();
    } else if (mapping != NULL && mapping->earlier_pages == 0) {
        mapping->earlier_pages = mapped_pages(tracepoint);
    }
    return 0;
}

// It comes last, since programs are attached in this order and every call has to be seen to end.
SEC("raw_tp/mmap_lock_start_locking")
int ask_for_mappings(struct bpf_raw_tracepoint_args *tracepoint)
{
    const bool is_writer = mmap_lock_start_locking_arguments > 2 ? ARGUMENT_AT(tracepoint, 2)
                                                                 : ARGUMENT_AT(tracepoint, 1);
    if (!is_writer || !target_includes_current()) {
        return 0;
    }
    const __u64 *saved = own_registers();
    const __u32 call = system_call_of(saved);
    if (!is_about_mappings(call)) {
        return 0;
    }
    OpenMapping mapping = {};
    if (call == SYSTEM_CALL_MREMAP) {
        mapping.file_offset = file_offset_at(saved_word(saved, SAVED_FIRST_ARGUMENT));
    }
    const __u64 thread = bpf_get_current_pid_tgid();
    if (bpf_map_update_elem(&open_mappings, &thread, &mapping, BPF_ANY) != 0) {
        __sync_fetch_and_add(&lost_mappings, 1);
    }
    return 0;
}
