// Reports the target's calls of its allocator while the watch is on, and its mappings always.
//
// No return address is replaced. A call is seen to end by breakpoints on the allocator's own return
// instructions, and is known there by its thread and the place of its frame.
#include "collectors/probes/leaks/layout.h"
#include "collectors/probes/leaks/placement.bpf.h"
#include "collectors/probes/waits/stacks.bpf.h"

#include <linux/mman.h>

// More places in pt_regs, and the numbers of system calls.
#ifdef __TARGET_ARCH_arm64
enum {
    SAVED_FIRST_PARAMETER = 0,
    SAVED_FOURTH_ARGUMENT = 3,
    SAVED_FIFTH_ARGUMENT = 4,
    SAVED_SIXTH_ARGUMENT = 5,
    SAVED_RESULT = 0,
    SYSTEM_CALL_MMAP = 222,
    SYSTEM_CALL_MUNMAP = 215,
    SYSTEM_CALL_MREMAP = 216,
    SYSTEM_CALL_BRK = 214,
    SYSTEM_CALL_MPROTECT = 226,
    SYSTEM_CALL_SLEEP = 115,
};
#else
enum {
    SAVED_FIRST_PARAMETER = SAVED_FIRST_ARGUMENT,
    SAVED_FOURTH_ARGUMENT = 7,
    SAVED_FIFTH_ARGUMENT = 9,
    SAVED_SIXTH_ARGUMENT = 8,
    SAVED_RESULT = 10,
    SYSTEM_CALL_MMAP = 9,
    SYSTEM_CALL_MUNMAP = 11,
    SYSTEM_CALL_MREMAP = 25,
    SYSTEM_CALL_BRK = 12,
    SYSTEM_CALL_MPROTECT = 10,
    SYSTEM_CALL_SLEEP = 230,
};
#endif

enum {
    WAKING_BACKLOG_BYTES = 512 << 10,
    MOST_OPEN_MAPPINGS = 4096,
    FRESH_BLOCKS = 1024,
    FRESH_NANOSECONDS = 1000 * 1000,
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

// A call of mmap, munmap or mremap that holds or awaits the lock of its address space.
typedef struct OpenMapping {
    __u64 earlier_pages; // of the whole address space
    __u64 file_offset;   // of what mremap is given
    FreeArea area;
} OpenMapping;

typedef struct FreshBlock {
    __u64 address;
    __u64 time;
} FreshBlock;

typedef struct Workbench {
    __u64 last_hit;
    __u64 thread; // that uses the sample; a uprobe's program can be preempted
    StackSample stack_sample;
} Workbench;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_OPEN_ALLOCATIONS);
    __type(key, AllocationKey);
    __type(value, OpenAllocation);
} open_allocations SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_OPEN_MAPPINGS);
    __type(key, __u64); // the thread
    __type(value, OpenMapping);
} open_mappings SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, Workbench);
} workbenches SEC(".maps");

// A record here has the breakpoints lifted.
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, LARGEST_PAGE_BYTES);
} fuse SEC(".maps");

// usetop sets these.
const volatile bool follows_mmap_lock; // or else mappings are seen as system calls end
__u64 watch_began;
__u64 watch_ended; // 0 while it is on; the program ends it too
__u64 most_spent_nanoseconds;
__u64 longest_hit_nanoseconds;

__u64 spent_nanoseconds;
__u64 working_system_calls; // those that neither wait nor get memory
__u64 lost_mappings;
static FreshBlock fresh_blocks[FRESH_BLOCKS];

static __always_inline Workbench *own_workbench(void)
{
    return bpf_map_lookup_elem(&workbenches, &(__u32){0});
}

// The task comes without its type here, as it has to before Linux 5.11.
static __always_inline void describe_current(StackSample *stack_sample, const __u64 *registers)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    stack_sample->space =
        mix(mix(bpf_get_current_pid_tgid() >> 32, BPF_CORE_READ(task, group_leader, start_time)),
            BPF_CORE_READ(task, self_exec_id));
    stack_sample->pid = visible_pid(task);
    stack_sample->copied_bytes = 0;
    bpf_get_current_comm(stack_sample->name, sizeof stack_sample->name);
    bpf_probe_read_kernel(stack_sample->registers, SAVED_WORDS * sizeof(__u64), registers);
}

static __noinline __u64 current_stack(const __u64 *registers, __u64 now)
{
    Workbench *workbench = own_workbench();
    if (workbench == NULL) {
        return 0;
    }
    volatile __u64 *user = &workbench->thread;
    *user = bpf_get_current_pid_tgid();
    describe_current(&workbench->stack_sample, registers);
    __u64 stack = identify_stack(&workbench->stack_sample, now);
    if (*user != bpf_get_current_pid_tgid()) {
        bpf_map_delete_elem(&known_stacks, &stack);
        return 0;
    }
    return stack;
}

static __noinline bool report(HeapEvent *event)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    event->pid = visible_pid(task);
    event->tid = visible_tid(task);
    event->exec_count = BPF_CORE_READ(task, self_exec_id);
    const bool wakes = bpf_ringbuf_query(&stack_samples, BPF_RB_AVAIL_DATA) > WAKING_BACKLOG_BYTES;
    return bpf_ringbuf_output(&stack_samples, event, sizeof *event,
                              wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

static __always_inline void end_watch(__u64 now)
{
    watch_ended = now;
    bpf_ringbuf_output(&fuse, &now, sizeof now, BPF_RB_FORCE_WAKEUP);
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
    Workbench *workbench = own_workbench();
    if (workbench == NULL) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    const __u64 gap = now - workbench->last_hit;
    workbench->last_hit = now;
    __sync_fetch_and_add(&spent_nanoseconds,
                         gap < longest_hit_nanoseconds ? gap : longest_hit_nanoseconds);
    if (watch_ended == 0 && spent_nanoseconds > most_spent_nanoseconds) {
        end_watch(now);
    }
    return watch_ended == 0 && target_includes_current() ? now : 0;
}

static __always_inline FreshBlock *fresh_block_at(__u64 address)
{
    return &fresh_blocks[mix(0, address) & (FRESH_BLOCKS - 1)];
}

// Who frees a block matters only if it has lived a while, and most have not.
static __always_inline bool is_fresh(const HeapEvent *event)
{
    const FreshBlock *fresh = fresh_block_at(event->address);
    return fresh->address == event->address && event->time - fresh->time < FRESH_NANOSECONDS;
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
