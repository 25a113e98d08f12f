// Which process a task belongs to. The task must come with its type, as a tracepoint's argument or
// current_task() does.
#pragma once

#include "collectors/bpf/program.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___owner {
    unsigned int flags;
    struct task_struct___owner *real_parent;
    struct task_struct___owner *group_leader;
    __u64 start_boottime;
    char comm[16];
};

#pragma clang attribute pop

typedef const struct task_struct___owner *OwnerTask;

enum { KERNEL_THREAD_FLAG = 0x200000 };

static __always_inline bool is_kernel_thread(const void *task)
{
    return (MEMBER_OF((OwnerTask)task, flags) & KERNEL_THREAD_FLAG) != 0;
}

static __always_inline OwnerTask main_thread_of(const void *task)
{
    return MEMBER_OF((OwnerTask)task, group_leader);
}

// One of the two words of its name.
static __always_inline __u64 word_of_name(OwnerTask task, int index)
{
    const __u64 *words = (const void *)task->comm;
    if (surroundings.has_task_helpers) {
        return words[index];
    }
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, &words[index]);
    return word;
}

static __always_inline __u64 owner_id_of(__u32 pid, __u64 start_nanoseconds)
{
    const __u64 start_ticks = start_nanoseconds / surroundings.nanoseconds_per_tick;
    return pid == 0 ? 0 : start_ticks << OWNER_PID_BITS | pid;
}

static __always_inline __u64 owner_id(const void *task)
{
    const __u32 pid =
        surroundings.pid_namespace == 0 ? MEMBER_OF((TaskIds)task, tgid) : visible_pid(task);
    return owner_id_of(pid, MEMBER_OF(main_thread_of(task), start_boottime));
}

static __always_inline void owner_describe(OwnerProcess *owner, const void *task)
{
    const OwnerTask leader = main_thread_of(task);
    owner->id = owner_id(task);
    owner->parent = visible_pid(MEMBER_OF(leader, real_parent));
    bpf_core_read(owner->name, sizeof owner->name, &leader->comm);
}
