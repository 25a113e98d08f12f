// What every probe's BPF program starts with: its licence, the target's filter, and task ids as
// usetop's pid namespace knows them. bpf_probe_start() sets all this up.
//
// A `task` is a pointer to the kernel's task_struct, in whatever declaration the program has.
#pragma once

#include "collectors/probes/bpf/histogram_layout.h"
#include "collectors/probes/bpf/target_layout.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

// The kernel lets only programs under a GPL-compatible licence read its structs.
char program_license[] SEC("license") = "Dual MIT/GPL";

// The ___ids endings leave the plain names to the program's own declarations.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common___ids {
    unsigned int inum;
};

struct pid_namespace___ids {
    struct ns_common___ids ns;
};

struct upid___ids {
    int nr;
    struct pid_namespace___ids *ns;
};

struct pid___ids {
    unsigned int level;
    struct upid___ids numbers[];
};

struct task_struct___ids {
    int on_cpu;
    int pid;
    int tgid;
    struct task_struct___ids *group_leader;
    struct pid___ids *thread_pid;
};

#pragma clang attribute pop

typedef const struct task_struct___ids *TaskIds;

enum { MOST_PID_LEVELS = 32 };

// Arm's pointer authentication signs return addresses in their upper bits.
#ifdef __TARGET_ARCH_arm64
#define CODE_ADDRESS_MASK ((1ULL << 48) - 1)
#else
#define CODE_ADDRESS_MASK ~0ULL
#endif

const volatile TargetSettings target SEC(".rodata.target");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1); // the loader makes it larger where it is used
    __type(key, __u32);
    __type(value, TargetPage);
} target_pages SEC(".maps");

// By way of memory, so that the verifier takes a pointer as a number, and allows any arithmetic.
static __always_inline __u64 plain_number(__u64 pointer)
{
    __u64 number = 0;
    bpf_probe_read_kernel(&number, sizeof number, &pointer);
    return number;
}

// Not static, so that the verifier walks its loop once and not at every call.
__noinline __u32 id_in_our_namespace(__u64 task)
{
    const struct pid___ids *pid = BPF_CORE_READ((TaskIds)task, thread_pid);
    const __u64 deepest = BPF_CORE_READ(pid, level);
    for (__u64 level = 1; level <= deepest && level <= MOST_PID_LEVELS; level++) {
        const struct upid___ids *upid = (const void *)pid + bpf_core_field_offset(pid->numbers) +
                                        level * bpf_core_type_size(struct upid___ids);
        if (BPF_CORE_READ(upid, ns, ns.inum) == target.pid_namespace) {
            return (__u32)BPF_CORE_READ(upid, nr);
        }
    }
    return 0;
}

// Both are 0 for a task outside usetop's pid namespace, and for the idle task.
static __always_inline __u32 visible_tid(const void *task)
{
    if (target.pid_namespace == 0) {
        return (__u32)BPF_CORE_READ((TaskIds)task, pid);
    }
    return id_in_our_namespace(plain_number((__u64)task));
}

static __always_inline __u32 visible_pid(const void *task)
{
    return target.pid_namespace == 0 ? (__u32)BPF_CORE_READ((TaskIds)task, tgid)
                                     : visible_tid(BPF_CORE_READ((TaskIds)task, group_leader));
}

// The member's size differs between kernels.
static __always_inline bool is_on_cpu(const void *task)
{
    return BPF_CORE_READ_BITFIELD_PROBED((TaskIds)task, on_cpu) != 0;
}

static __always_inline __u8 *followed_mark(__u32 pid)
{
    const __u32 place = pid / TARGET_PIDS_PER_PAGE;
    TargetPage *page = bpf_map_lookup_elem(&target_pages, &place);
    return page != NULL ? &page->is_followed[pid % TARGET_PIDS_PER_PAGE] : NULL;
}

static __always_inline bool is_followed(__u32 pid)
{
    const __u8 *mark = followed_mark(pid);
    return mark != NULL && *mark != 0;
}

// For the whole machine, that is every task, the idle one too.
static __always_inline bool target_includes(const void *task)
{
    if (target.pid == 0) {
        return true;
    }
    return target.tid != 0 ? visible_tid(task) == target.tid : is_followed(visible_pid(task));
}

// Whether a task that the target does not include might have been in it under other ids: a thread
// changes its tid at exec, and has no ids in a pid namespace once it is reaped.
static __always_inline bool may_have_left_target(const void *task)
{
    if (target.tid == 0 && target.pid_namespace == 0) {
        return false;
    }
    return visible_pid(task) == target.pid || BPF_CORE_READ((TaskIds)task, thread_pid) == NULL;
}

static __always_inline bool target_includes_current(void)
{
    if (target.pid != 0 && target.tid == 0 && target.pid_namespace == 0) {
        return is_followed((__u32)(bpf_get_current_pid_tgid() >> 32));
    }
    return target_includes((const void *)bpf_get_current_task());
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(target_follow_fork, TaskIds parent, TaskIds child)
{
    const __u32 pid = visible_pid(child);
    __u8 *mark = followed_mark(pid);
    if (mark != NULL && pid != 0 && child->pid == child->tgid) {
        *mark = is_followed(visible_pid(parent));
    }
    return 0;
}

// A command counts from its exec on.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(target_follow_exec, TaskIds task)
{
    __u8 *mark = followed_mark(target.pid);
    if (mark != NULL && visible_pid(task) == target.pid) {
        *mark = 1;
    }
    return 0;
}

// What a task is known by in maps. Its tid will not do: a thread that calls exec takes over that of
// its process's main thread. The entry has to go at the task's last switch.
static __always_inline __u64 task_key(const void *task)
{
    return (__u64)task;
}

// One step of a hash.
static __always_inline __u64 mix(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 32;
}

// The value under `key`, which starts as a copy of `blank`. NULL when the map is full.
static __always_inline void *map_find_or_add(void *map, const void *key, const void *blank)
{
    void *value = bpf_map_lookup_elem(map, key);
    if (value != NULL) {
        return value;
    }
    bpf_map_update_elem(map, key, blank, BPF_NOEXIST);
    return bpf_map_lookup_elem(map, key);
}
