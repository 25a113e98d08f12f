// What every probe's BPF program starts with: the target's filter, which bpf_probe_start() sets up.
#pragma once

#include "collectors/bpf/program.bpf.h"
#include "collectors/probes/bpf/histogram_layout.h"
#include "collectors/probes/bpf/target_layout.h"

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

static __always_inline bool target_includes_ids(__u32 pid, __u32 tid)
{
    return target.pid == 0 || (target.tid != 0 ? tid == target.tid : is_followed(pid));
}

// For the whole machine, that is every task, the idle one too.
static __always_inline bool target_includes(const void *task)
{
    if (target.pid == 0) {
        return true;
    }
    return target.tid != 0 ? target_includes_ids(0, visible_tid(task))
                           : target_includes_ids(visible_pid(task), 0);
}

// Whether a task that the target does not include might have been in it under other ids: a thread
// changes its tid at exec, and has no ids in a pid namespace once it is reaped.
static __always_inline bool may_have_left_target(const void *task)
{
    if (target.tid == 0 && surroundings.pid_namespace == 0) {
        return false;
    }
    return visible_pid(task) == target.pid || BPF_CORE_READ((TaskIds)task, thread_pid) == NULL;
}

static __always_inline bool target_includes_current(void)
{
    if (target.pid != 0 && target.tid == 0 && surroundings.pid_namespace == 0) {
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
