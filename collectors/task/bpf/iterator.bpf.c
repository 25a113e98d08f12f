// Visits every thread, and writes a record of those that changed since the last pass.
// The cost is the cache lines that it touches, so a sleeping thread is judged by few members.
#include "collectors/bpf/task_state.bpf.h"
#include "collectors/task/bpf/iterator_kernel.h"
#include "collectors/task/bpf/iterator_record.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

// The kernel lets only programs under a GPL-compatible licence read its structs.
char program_license[] SEC("license") = "Dual MIT/GPL";

enum { FINGERPRINTS = 1 << 16, KERNEL_THREAD_FLAG = 0x00200000, MOST_PID_LEVELS = 32 };
enum { FILE_PAGES = 0, ANONYMOUS_PAGES = 1, SHARED_PAGES = 3 };

// By the low bits of the tid. Two threads that share a place are written every time, no worse.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, FINGERPRINTS);
    __type(key, __u32);
    __type(value, __u64);
} fingerprints SEC(".maps");

// A new salt makes every thread count as changed.
volatile __u64 salt;
// How deep the reader's pid namespace is. The program sets it at the start of a pass.
__u32 pid_level;
volatile __u32 knows_pid_level;

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

// The task's number in the reader's namespace; 0 for one outside it.
static __always_inline __u32 nested_id(const struct task_struct *task)
{
    const __u32 level = pid_level;
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    if (level > MOST_PID_LEVELS || BPF_CORE_READ(pid, level) < level) {
        return 0;
    }
    const struct upid *upid = (const void *)pid + bpf_core_field_offset(pid->numbers) +
                              (__u64)level * bpf_core_type_size(struct upid);
    return (__u32)BPF_CORE_READ(upid, nr);
}

static __always_inline __u32 tid_of(const struct task_struct *task)
{
    return pid_level == 0 ? (__u32)task->pid : nested_id(task);
}

static __always_inline __u32 pid_of(const struct task_struct *task)
{
    return pid_level == 0 ? (__u32)task->tgid : nested_id(task->group_leader);
}

// These counters lag by some pages for each CPU, so they only say when to read the exact ones.
static __always_inline __u64 memory_signature(const struct mm_struct *mm)
{
    if (mm == NULL) {
        return 1;
    }
    const struct mm_struct___old *old = (const void *)mm;
    __s64 pages = 0;
    if (bpf_core_field_exists(old->rss_stat.count)) {
        // Those kernels' verifiers cannot follow a direct read into an array of atomic_long_t.
        __s64 counts[SHARED_PAGES + 1] = {0};
        bpf_core_read(counts, sizeof counts, &old->rss_stat);
        pages = counts[FILE_PAGES] + counts[ANONYMOUS_PAGES] + counts[SHARED_PAGES];
    } else {
        pages = mm->rss_stat[FILE_PAGES].count + mm->rss_stat[ANONYMOUS_PAGES].count +
                mm->rss_stat[SHARED_PAGES].count;
    }
    return mix(mm->total_vm, (__u64)pages);
}

static __always_inline __u64 fill_process(const struct task_struct *task, IteratorRecord *record)
{
    const struct signal_struct *signal = task->signal;
    // Copied, since most verifiers allow no arithmetic on a pointer that is read directly.
    const __u64 cgroups =
        bpf_core_field_exists(task->cgroups) ? (__u64)BPF_CORE_READ(task, cgroups) : 0;
    record->parent = pid_of(task->real_parent);
    record->threads = (__u32)signal->nr_threads;
    record->memory_signature = memory_signature(task->mm);
    record->departed_signature = signal->sum_sched_runtime + signal->cmin_flt + signal->cmaj_flt;
    record->program_signature = mix(cgroups, task->self_exec_id) | 1;
    record->flags = signal->sum_sched_runtime > 0 ? RECORD_HAS_ENDED_THREADS : 0;
    const __u64 family = (__u64)record->parent << 32 | record->threads;
    return mix(mix(mix(family, record->memory_signature), record->departed_signature),
               record->program_signature);
}

static __always_inline void fill_optional_counters(const struct task_struct *task,
                                                   IteratorRecord *record)
{
    if (bpf_core_field_exists(task->sched_info.run_delay)) {
        record->flags |= RECORD_HAS_SCHED_INFO;
        record->run_wait = task->sched_info.run_delay;
        record->switches = task->sched_info.pcount;
    }
    if (bpf_core_field_exists(task->ioac.read_bytes)) {
        record->flags |= RECORD_HAS_IO;
        record->read = task->ioac.read_bytes;
        record->written = task->ioac.write_bytes;
        record->cancelled = task->ioac.cancelled_write_bytes;
    }
    if (bpf_core_field_exists(task->delays)) {
        const struct task_delay_info *delays = task->delays;
        if (delays != NULL) {
            record->flags |= RECORD_HAS_DELAYS;
            record->block_delay = delays->blkio_delay;
            record->swapin_delay = delays->swapin_delay;
            record->reclaim_delay = delays->freepages_delay;
        }
    }
}

static __always_inline void fill_thread(const struct task_struct *task, IteratorRecord *record)
{
    record->pid = pid_of(task);
    record->flags |= task->flags & KERNEL_THREAD_FLAG ? RECORD_KERNEL_THREAD : 0;
    record->last_cpu = cpu_of(task);
    __builtin_memcpy(record->name, task->comm, sizeof record->name);
    record->real_uid = BPF_CORE_READ(task, real_cred, uid.val);
    record->start = task->start_boottime;
    record->user_time = task->utime;
    record->system_time = task->stime;
    record->voluntary_switches = task->nvcsw;
    record->forced_switches = task->nivcsw;
    record->minor_faults = task->min_flt;
    record->major_faults = task->maj_flt;
    fill_optional_counters(task, record);
    if (task->pid == task->tgid) {
        record->open_files_limit = (__u32)task->signal->rlim[RLIMIT_NOFILE].rlim_cur;
    }
}

static __always_inline void learn_pid_level(void)
{
    if (!knows_pid_level) {
        const struct task_struct *reader = (const void *)bpf_get_current_task();
        pid_level = BPF_CORE_READ(reader, thread_pid, level);
        knows_pid_level = 1;
    }
}

SEC("iter/task")
int write_changed(struct bpf_iter__task *context)
{
    const struct task_struct *task = context->task;
    if (task == NULL) {
        return 0;
    }
    learn_pid_level();
    const __u32 tid = tid_of(task);
    IteratorRecord record = {
        .tid = tid | RECORD_FOLLOWS,
        .state = state_of(task) | (__u32)task->exit_state,
        .priority = task->prio,
        .static_priority = task->static_prio,
        .policy = (__u16)task->policy,
        .run_time = task->se.sum_exec_runtime,
    };
    __u64 fingerprint = mix(mix(salt, (__u64)tid << 32 | record.state), record.run_time);
    fingerprint = mix(fingerprint, (__u64)record.priority << 32 | (__u32)record.static_priority);
    fingerprint = mix(fingerprint, record.policy);
    if (task->pid == task->tgid) {
        fingerprint = mix(fingerprint, fill_process(task, &record));
    }
    const __u32 place = tid & (FINGERPRINTS - 1);
    __u64 *last = bpf_map_lookup_elem(&fingerprints, &place);
    if (last == NULL || *last == fingerprint) {
        bpf_seq_write(context->meta->seq, &tid, sizeof tid);
        return 0;
    }
    fill_thread(task, &record);
    // When the buffer is full, the kernel calls again for the same task.
    if (bpf_seq_write(context->meta->seq, &record, sizeof record) == 0) {
        *last = fingerprint;
    }
    return 0;
}
