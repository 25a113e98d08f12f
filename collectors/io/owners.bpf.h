// A process is known by a token that fits beside a claim. Its description outlives it, since what
// it dirtied is written later.
#pragma once

#include "collectors/io/kernel.bpf.h"
#include "collectors/io/layout.h"

enum { TOKEN_MASK = IO_PASSED_ON - 1 };

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 1); // the loader sets it
    __type(key, __u32);
    __type(value, OwnerProcess);
} owners SEC(".maps");

// The name is a part of it, so that a process which changes its name is described again.
static __always_inline __u32 token_of(__u64 start, __u64 pid, const __u64 name[2])
{
    const __u32 token = mix(mix(mix(start, pid), name[0]), name[1]) & TOKEN_MASK;
    return token > IO_NOBODY ? token : token + IO_NOBODY + 1;
}

static __always_inline __u32 current_token(void)
{
    const OwnerTask leader = main_thread_of(current_task());
    const __u64 name[] = {word_of_name(leader, 0), word_of_name(leader, 1)};
    return token_of(MEMBER_OF(leader, start_boottime), bpf_get_current_pid_tgid() >> 32, name);
}

// Keeps an owner from being pushed out of the map, and describes it if it is the current process.
__noinline __u32 remember_owner(__u32 token)
{
    if (bpf_map_lookup_elem(&owners, &token) == NULL && token == current_token()) {
        OwnerProcess owner = {0};
        owner_describe(&owner, current_task());
        bpf_map_update_elem(&owners, &token, &owner, BPF_ANY);
    }
    return token;
}

// For a task that is only an address, and may have been freed. 0 unless it is of a process.
__noinline __u32 owner_at(__u64 address)
{
    const struct task_struct *task = (const void *)address;
    const struct task_struct *leader = BPF_CORE_READ(task, group_leader);
    const __u32 pid = visible_pid(task);
    if (pid == 0 || BPF_CORE_READ(leader, group_leader) != leader ||
        (BPF_CORE_READ(task, flags) & KERNEL_THREAD_FLAG) != 0) {
        return 0;
    }
    const __u64 start = BPF_CORE_READ(leader, start_boottime);
    OwnerProcess owner = {owner_id_of(pid, start), visible_pid(BPF_CORE_READ(leader, real_parent))};
    bpf_core_read(owner.name, sizeof owner.name, &leader->comm);
    const __u32 token = token_of(start, (__u32)BPF_CORE_READ(task, tgid), (const void *)owner.name);
    map_find_or_add(&owners, &token, &owner);
    return token;
}

// The process that first touched anonymous memory, or 0.
static __always_inline __u32 owner_of_memory(const struct anon_vma *memory)
{
    if (!bpf_core_field_exists(((struct mm_struct *)0)->owner)) {
        return 0;
    }
    const struct anon_vma_chain *first = (const void *)BPF_CORE_READ(memory, rb_root.rb_leftmost) -
                                         OFFSET_OF(struct anon_vma_chain, rb);
    const struct vm_area_struct *area = BPF_CORE_READ(first, vma);
    const bool is_inherited = BPF_CORE_READ(area, anon_vma) != memory;
    return is_inherited ? 0 : owner_at((__u64)BPF_CORE_READ(area, vm_mm, owner));
}
