// From a timer to its function's name, and to the task that it serves.
#pragma once

#include "collectors/probes/bpf/task.bpf.h"
#include "collectors/probes/timers/layout.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hrtimer_clock_base {
    __s64 offset;
};

struct hrtimer {
    struct hrtimer_clock_base *base;
    __s64 _softexpires;
    void *function;
    __u8 is_soft;
};

struct hrtimer_sleeper {
    struct task_struct *task;
};

struct timer_list {
    void *function;
};

struct work_struct {
    void *func;
};

struct delayed_work {
    struct timer_list timer;
};

struct timerfd_ctx {
    __s64 tintv;
};

struct hlist_head {
    struct hlist_node *first;
};

struct pid {
    struct hlist_head tasks[1];
};

struct signal_struct {
    struct hrtimer real_timer;
    struct pid *pids[2];
};

struct k_itimer {
    struct signal_struct *it_signal;
    __s64 it_interval;
    union {
        struct {
            struct hrtimer timer;
        } real;
    } it;
};

#pragma clang attribute pop

#define CONTAINER_OF(pointer, Type, member) \
    ((const Type *)((const char *)(pointer) - bpf_core_field_offset(((Type *)0)->member)))

// Where it cannot, usetop enters the functions with roles before the probe is armed.
const volatile bool kernel_names_functions;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_CALLBACKS);
    __type(key, __u64);
    __type(value, Callback);
} callbacks SEC(".maps");

#define TAKE_ROLE_IF_NAMED(text, its_role)                               \
    if (bpf_strncmp(callback->name, sizeof callback->name, text) == 0) { \
        callback->role = its_role;                                       \
        return true;                                                     \
    }

// The kernel names its own functions, so usetop need not read or hold its symbols.
static __always_inline bool identify_callback(Callback *callback, __u64 function)
{
    static const char format[] = "%ps";
    bpf_snprintf(callback->name, sizeof callback->name, format, &function, sizeof function);
    EACH_FUNCTION_WITH_ROLE(TAKE_ROLE_IF_NAMED)
    return callback->name[0] != '\0';
}

static __noinline Role role_of(__u64 function, Role usual)
{
    const Callback *known = bpf_map_lookup_elem(&callbacks, &function);
    if (known != NULL) {
        return known->role;
    }
    Callback callback = {.role = usual};
    if (kernel_names_functions && !identify_callback(&callback, function)) {
        return usual;
    }
    bpf_map_update_elem(&callbacks, &function, &callback, BPF_NOEXIST);
    return callback.role;
}

static __always_inline const struct task_struct *leader_of(const struct signal_struct *signal)
{
    const struct pid *pid = BPF_CORE_READ(signal, pids[1]);
    const struct hlist_node *link = BPF_CORE_READ(pid, tasks[0].first);
    return link != NULL ? CONTAINER_OF(link, struct task_struct, pid_links) : NULL;
}

// schedule_timeout() keeps its task right after its timer.
static __always_inline const struct task_struct *timeout_owner(const void *timer)
{
    const struct task_struct *task = NULL;
    bpf_probe_read_kernel(&task, sizeof task, timer + bpf_core_type_size(struct timer_list));
    return task;
}

static __always_inline const struct task_struct *sleeper_of(const void *timer)
{
    return BPF_CORE_READ((const struct hrtimer_sleeper *)timer, task);
}

static __always_inline const struct task_struct *hrtimer_owner(const void *timer, Role role,
                                                               SeriesKey *key)
{
    if (role == ROLE_SLEEP) {
        return sleeper_of(timer);
    }
    if (role == ROLE_ITIMER) {
        return leader_of(CONTAINER_OF(timer, struct signal_struct, real_timer));
    }
    if (role == ROLE_POSIX) {
        const struct k_itimer *posix = CONTAINER_OF(timer, struct k_itimer, it.real.timer);
        key->set_interval = (__u64)BPF_CORE_READ(posix, it_interval);
        return leader_of(BPF_CORE_READ(posix, it_signal));
    }
    return NULL;
}

// A sleep has a new timer each time, so its task stands for it.
static __always_inline const void *identity_of(const struct hrtimer *hrtimer, Role role)
{
    return role == ROLE_SLEEP ? (const void *)sleeper_of(hrtimer) : hrtimer;
}

// False where the timer is not the target's. `task` may be NULL.
static __always_inline bool set_owner(Owner *owner, const struct task_struct *task)
{
    if (task == NULL) {
        return target.pid == 0;
    }
    owner->pid = visible_pid(task);
    read_name(owner->name, task);
    return target_includes(task);
}
