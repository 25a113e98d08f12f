// Counts every expiry under its function and owner, with the time since that timer's last one.
#include "collectors/probes/timers/unreported.bpf.h"

__s64 unowned_timerfds;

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
static __always_inline void start_timerfd(const struct hrtimer *hrtimer, SeriesKey *key, __u64 now)
{
    Timer *timer = timer_at(hrtimer, key->function);
    if (timer == NULL) {
        return;
    }
    book_if_overdue(timer, now);
    key->set_interval = timerfd_interval(hrtimer);
    timer->is_wanted = set_owner(&key->owner, (const void *)bpf_get_current_task());
    timer->is_armed = true;
    if (timer->is_due && timer->is_wanted) {
        book_expiry(key, timer, timer->expired);
        __sync_fetch_and_add(&unowned_timerfds, -1);
    } else if (timer->owner.pid != key->owner.pid) {
        timer->expired = 0;
    }
    timer->is_due = false;
    timer->owner = key->owner;
    if (timer->is_wanted) {
        await_expiry(timer, hrtimer, key, now);
    }
}

SEC("tp_btf/hrtimer_start")
int start_hrtimer(const __u64 *arguments)
{
    const struct hrtimer *hrtimer = (const void *)plain_number(arguments[0]);
    SeriesKey key = {(__u64)BPF_CORE_READ(hrtimer, function)};
    const Role role = role_of(key.function, ROLE_HRTIMER);
    if (!is_armed || !role_is_started_by_task(role)) {
        return 0;
    }
    if (role == ROLE_TIMERFD) {
        start_timerfd(hrtimer, &key, bpf_ktime_get_ns());
        return 0;
    }
    if (role == ROLE_SLEEP && sleep_function == 0) {
        sleep_function = key.function;
    }
    const bool is_wanted = set_owner(&key.owner, hrtimer_owner(hrtimer, role, &key));
    Timer *timer = is_wanted ? timer_at(identity_of(hrtimer, role), key.function) : NULL;
    if (timer != NULL) {
        const __u64 now = bpf_ktime_get_ns();
        book_if_overdue(timer, now);
        await_expiry(timer, hrtimer, &key, now);
    }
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
    if (set_owner(&key.owner, hrtimer_owner(hrtimer, role, &key))) {
        const bool is_soft = BPF_CORE_READ_BITFIELD_PROBED(hrtimer, is_soft) != 0;
        begin_run(is_soft ? SLOT_SOFT_HRTIMER : SLOT_HARD_HRTIMER, &key,
                  timer_at(identity_of(hrtimer, role), key.function));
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
