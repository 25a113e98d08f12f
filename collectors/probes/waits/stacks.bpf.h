// Tells stacks apart in the kernel, without frame pointers.
//
// The program walks a user stack by the rules that usetop has given it, and hashes the return
// addresses. Only a stack with a new hash is copied out. One with a frame that has no rule yet is
// copied too, and usetop, as it unwinds the copy, adds the rules that were missing.
#pragma once

#include "collectors/probes/bpf/task.bpf.h"
#include "collectors/probes/waits/layout.h"

enum {
    PAGE_BYTES = 4096,
    STACK_LOOKUPS = 16,
    // The rest is kept for stack samples without a copy.
    MOST_COPY_BACKLOG_BYTES = STACK_SAMPLE_RING_BYTES / 4 * 3,
};

struct vm_area_struct {
    unsigned long vm_end;
    struct file *vm_file;
} __attribute__((preserve_access_index));

typedef struct Walk {
    UnwindRuleKey place;
    __u64 stack;
    __u64 frame;
    __u64 link;
    __u64 lowest; // where a copy would begin
    __u64 now;
    __u64 hash;
    bool lacks_rule;
} Walk;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, Walk);
} walks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_UNWIND_RULES);
    __type(key, UnwindRuleKey);
    __type(value, UnwindRule);
} unwind_rules SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_KNOWN_STACKS);
    __type(key, __u64);
    __type(value, __u8);
} known_stacks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, STACK_SAMPLE_RING_BYTES);
} stack_samples SEC(".maps");

// It reads no further than a copy reaches, so that usetop and the walk end at the same frame.
static __always_inline bool read_saved(const Walk *walk, __u64 address, __u64 *word)
{
    return address - walk->lowest <= STACK_COPY_BYTES - PAGE_BYTES - sizeof *word &&
           bpf_probe_read_user(word, sizeof *word, (const void *)address) == 0;
}

static __always_inline Walk *own_walk(void)
{
    return bpf_map_lookup_elem(&walks, &(__u32){0});
}

// Returns whether the walk has ended.
__noinline int step_out(void)
{
    Walk *walk = own_walk();
    if (walk == NULL) {
        return true;
    }
    walk->hash = mix(walk->hash, walk->place.pc);
    const UnwindRule *unwind_rule = bpf_map_lookup_elem(&unwind_rules, &walk->place);
    if (unwind_rule == NULL || (unwind_rule->expires != 0 && unwind_rule->expires < walk->now)) {
        walk->lacks_rule = true;
        return true;
    }
    const PlainRule rule = unwind_rule->rule;
    const __u64 base = rule.base == PLAIN_FROM_FRAME_POINTER ? walk->frame : walk->stack;
    walk->stack = base + rule.frame_offset;
    __u64 pc = walk->link;
    if (rule.base == PLAIN_AT_END ||
        (rule.return_offset != 0 && !read_saved(walk, walk->stack + rule.return_offset, &pc))) {
        return true;
    }
    __u64 frame = 0;
    if (rule.frame_pointer_offset != 0 &&
        read_saved(walk, walk->stack + rule.frame_pointer_offset, &frame)) {
        walk->frame = frame;
    }
    // Once such a rule has expired, the same addresses may stand for other code.
    walk->hash += unwind_rule->expires;
    if (rule.stack_pointer_offset != 0) {
        __u64 telling[2] = {};
        read_saved(walk, walk->stack + rule.telling_offsets[0], &telling[0]);
        read_saved(walk, walk->stack + rule.telling_offsets[1], &telling[1]);
        walk->hash = mix(mix(walk->hash, telling[0]), telling[1]);
        read_saved(walk, walk->stack + rule.stack_pointer_offset, &frame);
        walk->stack = frame;
    }
    walk->place.pc = (pc & CODE_ADDRESS_MASK) - 1;
    return pc == 0;
}

__noinline int walk_to_end(void)
{
#pragma nounroll
    for (int depth = 0; depth < MOST_USER_FRAMES; depth++) {
        if (step_out()) {
            break;
        }
    }
    return 0;
}

// All but the stacks.
static __always_inline void describe_task(StackSample *stack_sample, const struct task_struct *task,
                                          __u32 state)
{
    stack_sample->space =
        mix(mix((__u64)task->tgid, task->group_leader->start_time), task->self_exec_id);
    stack_sample->pid = visible_pid(task);
    stack_sample->tid = visible_tid(task);
    stack_sample->kernel_tid = (__u32)task->pid;
    stack_sample->copied_bytes = 0;
    stack_sample->is_in_io = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
    stack_sample->is_uninterruptible = (state & STATE_UNINTERRUPTIBLE) != 0;
    __builtin_memset(stack_sample->name, 0, sizeof stack_sample->name);
    read_name(stack_sample->name, task);
    __builtin_memset(stack_sample->registers, 0, sizeof stack_sample->registers);
    if ((task->flags & FLAG_KERNEL_THREAD) == 0) {
        bpf_probe_read_kernel(stack_sample->registers, SAVED_WORDS * sizeof(__u64),
                              entry_registers_of(task));
    }
}

static long note_stack_end(struct task_struct *task, const struct vm_area_struct *area, __u64 *end)
{
    *end = area->vm_file == NULL ? area->vm_end : 0;
    return 0;
}

// Reading another task's memory waits for its pages, and the mapping above a thread's stack may be
// a file on a mount that hangs. This fails rather than wait for the process's lock.
static __always_inline __u64 find_stack_end(struct task_struct *task, __u64 lowest)
{
    __u64 end = 0;
    for (int attempt = 0; attempt < STACK_LOOKUPS; attempt++) {
        if (bpf_find_vma(task, lowest, note_stack_end, &end, 0) == 0) {
            break;
        }
    }
    return end;
}

// A stack ends where a page cannot be read. `task` is NULL for the current one; with any other,
// the program must be one that may sleep.
static __always_inline __u32 copy_user_stack(StackSample *stack_sample, struct task_struct *task)
{
    const __u64 lowest = stack_sample->registers[SAVED_STACK];
    const __u64 end = task == NULL ? ~0ULL : find_stack_end(task, lowest);
    __u64 copied = 0;
    for (int page = 0; page < STACK_COPY_BYTES / PAGE_BYTES && lowest != 0 && lowest + copied < end;
         page++) {
        const __u64 bytes = PAGE_BYTES - (lowest + copied) % PAGE_BYTES;
        const void *from = (const void *)(lowest + copied);
        char *to = stack_sample->user_stack + copied;
        if ((task == NULL ? bpf_probe_read_user(to, bytes, from)
                          : bpf_copy_from_user_task(to, bytes, from, task, 0)) != 0) {
            break;
        }
        copied += bytes;
    }
    stack_sample->copied_bytes = (__u32)copied;
    return (__u32)(STACK_SAMPLE_HEAD_BYTES + copied);
}

static __always_inline __u64 hash_kernel_part(const StackSample *stack_sample)
{
    const __u64 *name = (const void *)stack_sample->name;
    __u64 hash = mix(mix(stack_sample->space + stack_sample->is_in_io, name[0]), name[1]);
    for (int index = 0; index < MOST_KERNEL_FRAMES && stack_sample->kernel_stack[index] != 0;
         index++) {
        hash = mix(hash, stack_sample->kernel_stack[index]);
    }
    return hash;
}

#ifndef STACKS_ARE_INTERPRETED
#define hash_interpreted(stack_pointer) 0
#define send_interpreted(stack_pointer, now)
#endif

// The id of the current task's stack, which usetop is told about if it is new.
static __always_inline __u64 identify_stack(StackSample *stack_sample, __u64 now)
{
    const __u64 *registers = stack_sample->registers;
    const __u64 kernel_hash = hash_kernel_part(stack_sample);
    Walk *walk = own_walk();
    if (walk == NULL) {
        return 0;
    }
    *walk = (Walk){
        .place = {stack_sample->space, registers[SAVED_PC]},
        .stack = registers[SAVED_STACK],
        .frame = registers[SAVED_FRAME],
        .link = registers[SAVED_LINK],
        .lowest = registers[SAVED_STACK],
        .now = now,
        .hash = kernel_hash,
    };
    if (walk->place.pc != 0) {
        walk_to_end();
        walk->hash += hash_interpreted(registers[SAVED_STACK]);
    }
    __u64 id = walk->lacks_rule ? mix(walk->hash, now) | SINGLE_USE : walk->hash & ~SINGLE_USE;
    if (!walk->lacks_rule && bpf_map_lookup_elem(&known_stacks, &id) != NULL) {
        return id;
    }
    __u32 bytes = STACK_SAMPLE_HEAD_BYTES;
    if (bpf_ringbuf_query(&stack_samples, BPF_RB_AVAIL_DATA) < MOST_COPY_BACKLOG_BYTES) {
        bytes = copy_user_stack(stack_sample, NULL);
        send_interpreted(registers[SAVED_STACK], now);
    } else {
        id = mix(kernel_hash, ~registers[SAVED_PC]) & ~SINGLE_USE;
        if (bpf_map_lookup_elem(&known_stacks, &id) != NULL) {
            return id;
        }
    }
    stack_sample->id = id;
    stack_sample->nanoseconds = now;
    if (bpf_ringbuf_output(&stack_samples, stack_sample, bytes, 0) != 0) {
        return 0;
    }
    if ((id & SINGLE_USE) == 0) {
        bpf_map_update_elem(&known_stacks, &id, &(__u8){1}, BPF_ANY);
    }
    return id;
}
