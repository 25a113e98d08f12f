// Counts every expiry under its function and owner, with the time since that timer's last one.
#include "collectors/probes/timers/owners.bpf.h"

// Timers that can be running on one CPU at once.
typedef enum Slot { SLOT_TIMER, SLOT_SOFT_HRTIMER, SLOT_HARD_HRTIMER, SLOTS } Slot;

typedef struct Run {
    SeriesKey key;
    __u64 start; // 0 while nothing of the target's runs
} Run;

typedef struct TimerKey {
    __u64 address; // of the timer or work; a sleep has a new timer each time, so of its task
    __u64 function;
} TimerKey;

typedef struct Timer {
    __u64 expired; // 0 until it has
    __u64 started; // a work's run
    Owner owner;
    bool is_due;    // a work waits for a worker; a timerfd's expiry for an owner
    bool is_armed;  // a timerfd's owner is known
    bool is_wanted; // and it is the target
} Timer;

volatile bool is_armed;
Series blank_series; // never written
__u64 crowded_out;
__s64 unowned_timerfds;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_SERIES);
    __type(key, SeriesKey);
    __type(value, Series);
} all_series SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_TIMERS);
    __type(key, TimerKey);
    __type(value, Timer);
} timers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SLOTS);
    __type(key, __u32);
    __type(value, Run);
} runs SEC(".maps");

static __always_inline Timer *timer_at(const void *address, __u64 function)
{
    return map_find_or_add(&timers, &(TimerKey){(__u64)address, function}, &(Timer){0});
}

static __noinline void book_expiry(const SeriesKey *key, Timer *timer, __u64 now)
{
    Series *series = map_find_or_add(&all_series, key, &blank_series);
    if (series == NULL || timer == NULL) {
        __sync_fetch_and_add(&crowded_out, 1);
        return;
    }
    // The address may have been another task's timer.
    if (timer->expired != 0 && timer->expired < now && timer->owner.pid == key->owner.pid) {
        histogram_add(&series->intervals, (now - timer->expired) / INTERVAL_SCALE);
    }
    timer->expired = now;
    timer->owner = key->owner;
    series->first = series->first ?: now;
    series->last = now;
    __sync_fetch_and_add(&series->count, 1);
}

static __always_inline void book_run(const SeriesKey *key, __u64 start)
{
    const __u64 nanoseconds = bpf_ktime_get_ns() - start;
    Series *series = bpf_map_lookup_elem(&all_series, key);
    if (series == NULL) {
        return;
    }
    __sync_fetch_and_add(&series->run_nanoseconds, nanoseconds);
    if (nanoseconds > series->longest_run_nanoseconds) {
        series->longest_run_nanoseconds = nanoseconds;
    }
}

static __always_inline void begin_run(__u32 slot, const SeriesKey *key, Timer *timer)
{
    const __u64 now = bpf_ktime_get_ns();
    book_expiry(key, timer, now);
    Run *run = bpf_map_lookup_elem(&runs, &slot);
    if (run != NULL) {
        *run = (Run){*key, now};
    }
}

static __always_inline bool end_run(__u32 slot)
{
    Run *run = bpf_map_lookup_elem(&runs, &slot);
    if (run == NULL || run->start == 0) {
        return false;
    }
    book_run(&run->key, run->start);
    run->start = 0;
    return true;
}

static __always_inline void expire_work(const struct work_struct *work)
{
    const SeriesKey key = {(__u64)BPF_CORE_READ(work, func)};
    role_of(key.function, ROLE_WORK);
    Timer *timer = timer_at(work, key.function);
    book_expiry(&key, timer, bpf_ktime_get_ns());
    if (timer != NULL) {
        timer->is_due = true;
    }
}

SEC("tp_btf/timer_expire_entry")
int expire_timer(const __u64 *arguments)
{
    const struct timer_list *timer = (const void *)plain_number(arguments[0]);
    SeriesKey key = {(__u64)BPF_CORE_READ(timer, function)};
    const Role role = role_of(key.function, ROLE_TIMER);
    const struct task_struct *task = role == ROLE_TIMEOUT ? timeout_owner(timer) : NULL;
    if (!is_armed || !set_owner(&key.owner, task)) {
        return 0;
    }
    if (role == ROLE_WORK) {
        expire_work((const void *)CONTAINER_OF(timer, struct delayed_work, timer));
    } else {
        begin_run(SLOT_TIMER, &key, timer_at(task ?: (const void *)timer, key.function));
    }
    return 0;
}

SEC("tp_btf/timer_expire_exit")
int BPF_PROG(finish_timer)
{
    end_run(SLOT_TIMER);
    return 0;
}

static __always_inline __u64 timerfd_interval(const void *timer)
{
    return (__u64)BPF_CORE_READ((const struct timerfd_ctx *)timer, tintv);
}

// Nothing leads from a timerfd to a task, but it is whoever reads it that starts it again.
SEC("tp_btf/hrtimer_start")
int start_hrtimer(const __u64 *arguments)
{
    const struct hrtimer *hrtimer = (const void *)plain_number(arguments[0]);
    SeriesKey key = {(__u64)BPF_CORE_READ(hrtimer, function)};
    if (!is_armed || role_of(key.function, ROLE_HRTIMER) != ROLE_TIMERFD) {
        return 0;
    }
    Timer *timer = timer_at(hrtimer, key.function);
    if (timer == NULL) {
        return 0;
    }
    timer->is_wanted = set_owner(&key.owner, (const void *)bpf_get_current_task());
    timer->is_armed = true;
    if (timer->is_due && timer->is_wanted) {
        key.set_interval = timerfd_interval(hrtimer);
        book_expiry(&key, timer, timer->expired);
        __sync_fetch_and_add(&unowned_timerfds, -1);
    } else if (timer->owner.pid != key.owner.pid) {
        timer->expired = 0;
    }
    timer->is_due = false;
    timer->owner = key.owner;
    return 0;
}

static __always_inline void expire_timerfd(const void *hrtimer, SeriesKey *key)
{
    Timer *timer = timer_at(hrtimer, key->function);
    if (timer != NULL && !timer->is_armed) {
        timer->is_due = true;
        timer->expired = bpf_ktime_get_ns();
        __sync_fetch_and_add(&unowned_timerfds, 1);
    } else if (timer != NULL && timer->is_wanted) {
        key->owner = timer->owner;
        key->set_interval = timerfd_interval(hrtimer);
        begin_run(SLOT_HARD_HRTIMER, key, timer);
    }
}

SEC("tp_btf/hrtimer_expire_entry")
int expire_hrtimer(const __u64 *arguments)
{
    const struct hrtimer *hrtimer = (const void *)plain_number(arguments[0]);
    SeriesKey key = {(__u64)BPF_CORE_READ(hrtimer, function)};
    if (!is_armed) {
        return 0;
    }
    const Role role = role_of(key.function, ROLE_HRTIMER);
    if (role == ROLE_TIMERFD) {
        expire_timerfd(hrtimer, &key);
        return 0;
    }
    const struct task_struct *task = hrtimer_owner(hrtimer, role, &key);
    if (set_owner(&key.owner, task)) {
        const void *address = role == ROLE_SLEEP ? task : (const void *)hrtimer;
        const bool is_soft = BPF_CORE_READ_BITFIELD_PROBED(hrtimer, is_soft) != 0;
        begin_run(is_soft ? SLOT_SOFT_HRTIMER : SLOT_HARD_HRTIMER, &key,
                  timer_at(address, key.function));
    }
    return 0;
}

// The timer may be freed by now. A hard one can interrupt a soft one, but not the reverse.
SEC("tp_btf/hrtimer_expire_exit")
int BPF_PROG(finish_hrtimer)
{
    if (!end_run(SLOT_HARD_HRTIMER)) {
        end_run(SLOT_SOFT_HRTIMER);
    }
    return 0;
}

SEC("tp_btf/workqueue_execute_start")
int BPF_PROG(start_work, const struct work_struct *work)
{
    const TimerKey key = {(__u64)work, (__u64)BPF_CORE_READ(work, func)};
    Timer *timer = bpf_map_lookup_elem(&timers, &key);
    if (timer != NULL) {
        timer->started = timer->is_due ? bpf_ktime_get_ns() : 0;
        timer->is_due = false;
    }
    return 0;
}

// Raw, because the verifier of Linux 6.1 refuses a typed argument that points to a function.
SEC("raw_tp/workqueue_execute_end")
int BPF_PROG(finish_work, __u64 work, __u64 function)
{
    const Timer *timer = bpf_map_lookup_elem(&timers, &(TimerKey){work, function});
    if (timer != NULL && timer->started != 0) {
        book_run(&(SeriesKey){function}, timer->started);
    }
    return 0;
}
