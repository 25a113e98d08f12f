// What a BPF program starts with: its licence, and task ids as usetop's pid namespace knows them.
//
// Programs have to load on Linux 5.10. It refuses callbacks such as bpf_loop's, task storage and
// atomics that return a value, even in code that never runs. So a long loop calls a global function
// of numbers, which the verifier walks once. A newer helper may stand behind a constant.
//
// A `task` is a pointer to the kernel's task_struct, in whatever declaration the program has.
#pragma once

#include "collectors/bpf/owner_layout.h"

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

const volatile Surroundings surroundings SEC(".rodata.surroundings");

// Declares TRACEPOINT_arguments, a constant: how many this kernel passes, or 0 without it.
#define COUNT_ARGUMENTS(tracepoint) \
    const volatile __u32 tracepoint##_arguments SEC(".rodata.arguments." #tracepoint)

// Each is a load of its own, since the verifier refuses a computed one, or one too many.
#define ARGUMENT_AT(arguments, place)                         \
    ({                                                        \
        __u64 argument;                                       \
        __asm__ volatile("%0 = *(u64 *)(%1 + %2)"             \
                         : "=r"(argument)                     \
                         : "r"(arguments), "i"((place) * 8)); \
        argument;                                             \
    })

// A block tracepoint's request or bio. Older kernels pass the queue before it, so that there are
// more than `usual` arguments.
#define BLOCK_SUBJECT(arguments, tracepoint, usual) \
    (tracepoint##_arguments > (usual) ? ARGUMENT_AT(arguments, 1) : ARGUMENT_AT(arguments, 0))

// Read its members with MEMBER_OF, since on older kernels it comes without its type.
static __always_inline const void *current_task(void)
{
    return surroundings.has_task_helpers ? (const void *)bpf_get_current_task_btf()
                                         : (const void *)bpf_get_current_task();
}

// For a pointer that has its type wherever current_task() does. A direct read costs much less.
#define MEMBER_OF(pointer, member)                                                    \
    ({                                                                                \
        const __auto_type whole = (pointer);                                          \
        surroundings.has_task_helpers ? whole->member : BPF_CORE_READ(whole, member); \
    })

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
        if (BPF_CORE_READ(upid, ns, ns.inum) == surroundings.pid_namespace) {
            return (__u32)BPF_CORE_READ(upid, nr);
        }
    }
    return 0;
}

// Both are 0 for a task outside usetop's pid namespace, and for the idle task.
static __always_inline __u32 visible_tid(const void *task)
{
    if (surroundings.pid_namespace == 0) {
        return (__u32)BPF_CORE_READ((TaskIds)task, pid);
    }
    return id_in_our_namespace(plain_number((__u64)task));
}

static __always_inline __u32 visible_pid(const void *task)
{
    return surroundings.pid_namespace == 0
               ? (__u32)BPF_CORE_READ((TaskIds)task, tgid)
               : visible_tid(BPF_CORE_READ((TaskIds)task, group_leader));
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
