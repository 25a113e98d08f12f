// Reports the target's calls of its allocator while the watch is on, and includes the programs for
// its mappings.
//
// No return address is replaced. A call is seen to end by breakpoints on the allocator's own return
// instructions, and is known there by its thread and the place of its frame.
#include "collectors/probes/leaks/events.bpf.h"
#include "collectors/probes/leaks/mappings.bpf.h"

enum {
    LARGEST_PAGE_BYTES = 64 << 10,
    LOWEST_ADDRESS = 64 << 10,
    GLIBC_SIZE_FLAGS = 7,
};

typedef struct AllocationKey {
    __u64 thread;
    __u64 frame;
} AllocationKey;

typedef struct OpenAllocation {
    __u64 called;
    __u64 stack;
    __u64 bytes;
    __u64 old_address;
    __u64 result_address; // where posix_memalign puts the block's
} OpenAllocation;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_OPEN_ALLOCATIONS);
    __type(key, AllocationKey);
    __type(value, OpenAllocation);
} open_allocations SEC(".maps");

// A record here has the breakpoints lifted.
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, LARGEST_PAGE_BYTES);
} cutoff SEC(".maps");

// usetop sets these.
__u64 most_spent_nanoseconds;
__u64 longest_hit_nanoseconds;

__u64 spent_nanoseconds;

static __always_inline void end_watch(__u64 now)
{
    watch_ended = now;
    bpf_ringbuf_output(&cutoff, &now, sizeof now, BPF_RB_FORCE_WAKEUP);
}

// A free that is lost would read as a leak, so the watch ends with it.
static __always_inline void report_block(HeapEvent *event)
{
    if (!report(event)) {
        end_watch(event->time);
    }
}

// Pays for a breakpoint, and returns the time, or 0 if the call is not watched. The trap cannot be
// timed from inside, so all the time since this CPU's last hit counts, up to a limit.
static __noinline __u64 take_hit(void)
{
    HeapScratch *scratch = own_scratch();
    if (scratch == NULL) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    const __u64 gap = now - scratch->last_hit;
    scratch->last_hit = now;
    __sync_fetch_and_add(&spent_nanoseconds,
                         gap < longest_hit_nanoseconds ? gap : longest_hit_nanoseconds);
    if (watch_ended == 0 && spent_nanoseconds > most_spent_nanoseconds) {
        end_watch(now);
    }
    return watch_ended == 0 && target_includes_current() ? now : 0;
}

static __always_inline int begin_allocation(const __u64 *registers, OpenAllocation call)
{
    const AllocationKey key = {bpf_get_current_pid_tgid(), registers[SAVED_STACK]};
    call.called = take_hit();
    if (call.called != 0) {
        call.stack = current_stack(registers, call.called);
        bpf_map_update_elem(&open_allocations, &key, &call, BPF_ANY);
    }
    return 0;
}

SEC("uprobe")
int enter_malloc(const __u64 *registers)
{
    return begin_allocation(registers, (OpenAllocation){.bytes = registers[SAVED_FIRST_PARAMETER]});
}

SEC("uprobe")
int enter_calloc(const __u64 *registers)
{
    const __u64 bytes = registers[SAVED_FIRST_PARAMETER] * registers[SAVED_SECOND_ARGUMENT];
    return begin_allocation(registers, (OpenAllocation){.bytes = bytes});
}

SEC("uprobe")
int enter_realloc(const __u64 *registers)
{
    return begin_allocation(registers,
                            (OpenAllocation){.bytes = registers[SAVED_SECOND_ARGUMENT],
                                             .old_address = registers[SAVED_FIRST_PARAMETER]});
}

SEC("uprobe")
int enter_memalign(const __u64 *registers)
{
    return begin_allocation(registers, (OpenAllocation){.bytes = registers[SAVED_SECOND_ARGUMENT]});
}

SEC("uprobe")
int enter_posix_memalign(const __u64 *registers)
{
    return begin_allocation(registers,
                            (OpenAllocation){.bytes = registers[SAVED_THIRD_ARGUMENT],
                                             .result_address = registers[SAVED_FIRST_PARAMETER]});
}

static __always_inline __u64 block_returned(const OpenAllocation *call, __u64 result)
{
    __u64 address = 0;
    if (call->result_address == 0) {
        return result;
    }
    if ((__u32)result == 0) {
        bpf_probe_read_user(&address, sizeof address, (const void *)call->result_address);
    }
    return address;
}

static __always_inline bool may_be_new_block(const OpenAllocation *call, __u64 word)
{
    return call->result_address == 0 && word >= LOWEST_ADDRESS && word % sizeof(__u64) == 0 &&
           word != call->bytes && word != call->old_address;
}

static __always_inline int end_allocation(const __u64 *registers, __u64 result, bool is_certain)
{
    const AllocationKey key = {bpf_get_current_pid_tgid(), registers[SAVED_STACK]};
    const __u64 now = take_hit();
    const OpenAllocation *call = now != 0 ? bpf_map_lookup_elem(&open_allocations, &key) : NULL;
    if (call == NULL || !(is_certain || may_be_new_block(call, result))) {
        return 0;
    }
    HeapEvent event = {call->called,
                       now,
                       call->stack,
                       block_returned(call, result),
                       call->bytes,
                       call->old_address,
                       .kind = BLOCK_ALLOCATED};
    bpf_map_delete_elem(&open_allocations, &key);
    if (event.address == 0 && event.bytes == 0) { // So realloc frees.
        event.kind = BLOCK_FREED;
        event.address = event.old_address;
    }
    if (event.address != 0 && event.called >= watch_began) {
        *fresh_block_at(event.address) = (FreshBlock){event.address, now};
        report_block(&event);
    }
    return 0;
}

SEC("uprobe")
int leave_allocator(const __u64 *registers)
{
    return end_allocation(registers, registers[SAVED_RESULT], true);
}

// calloc may end in a jump to memset, which returns its first argument.
SEC("uprobe")
int depart_from_allocator(const __u64 *registers)
{
    return end_allocation(registers, registers[SAVED_FIRST_PARAMETER], false);
}

SEC("uprobe")
int enter_free(const __u64 *registers)
{
    HeapEvent event = {.address = registers[SAVED_FIRST_PARAMETER], .kind = BLOCK_FREED};
    event.time = take_hit();
    if (event.time == 0 || event.address == 0) {
        return 0;
    }
    if (!is_fresh(&event)) {
        event.stack = current_stack(registers, event.time);
        bpf_probe_read_user(&event.bytes, sizeof event.bytes, (const __u64 *)event.address - 1);
        event.bytes &= ~(__u64)GLIBC_SIZE_FLAGS;
    }
    report_block(&event);
    return 0;
}
