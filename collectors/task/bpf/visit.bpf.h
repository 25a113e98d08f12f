// Looks at one thread, and writes a record of it if it changed since the last pass.
// The cost is the cache lines that it touches, so a sleeping thread is judged by few members.
#pragma once

#include "collectors/bpf/registers.bpf.h"
#include "collectors/bpf/registers_layout.h"
#include "collectors/bpf/task_state.bpf.h"
#include "collectors/task/bpf/kernel.bpf.h"
#include "collectors/task/bpf/layout.h"

enum { FINGERPRINTS = 1 << 16, KERNEL_THREAD_FLAG = 0x00200000 };
enum { FILE_PAGES = 0, ANONYMOUS_PAGES = 1, SHARED_PAGES = 3 };

// By the low bits of the tid. Two threads that share a place are written every time, no worse.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, FINGERPRINTS);
    __type(key, __u32);
    __type(value, __u64);
} fingerprints SEC(".maps");

// The reader sets its size.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, TaskRecordBatch);
} batches SEC(".maps");

TaskPass pass;
// How deep the reader's pid namespace is.
__u32 pid_level;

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

static __always_inline __u64 departed_signature(const struct signal_struct *signal)
{
    return signal->sum_sched_runtime + signal->cmin_flt + signal->cmaj_flt;
}

static __always_inline __u64 program_signature(const struct task_struct *task)
{
    // Copied, since most verifiers allow no arithmetic on a pointer that is read directly.
    const __u64 cgroups =
        bpf_core_field_exists(task->cgroups) ? (__u64)BPF_CORE_READ(task, cgroups) : 0;
    return mix(cgroups, task->self_exec_id);
}

// The exit state is left out, since a thread's last switch changes its state too.
static __always_inline __u64 fingerprint_of(const struct task_struct *task, __u32 tid)
{
    const __u32 state = state_of(task);
    __u64 hash = mix(mix(pass.salt, (__u64)tid << 32 | state), task->se.sum_exec_runtime);
    hash = mix(mix(hash, (__u64)task->prio << 32 | (__u32)task->static_prio), task->policy);
    if (task->pid != task->tgid) {
        return hash;
    }
    const struct signal_struct *signal = task->signal;
    hash = mix(hash, (__u64)pid_of(task->real_parent) << 32 | (__u32)signal->nr_threads);
    hash = mix(mix(hash, memory_signature(task->mm)), departed_signature(signal));
    return mix(hash, program_signature(task));
}

static __always_inline void fill_process(const struct task_struct *task, TaskRecord *record)
{
    const struct signal_struct *signal = task->signal;
    const struct cred *credentials = task->real_cred;
    record->parent = pid_of(task->real_parent);
    record->threads = (__u32)signal->nr_threads;
    record->real_uid = credentials->uid.val;
    record->effective_uid = credentials->euid.val;
    record->open_files_limit = (__u32)signal->rlim[RLIMIT_NOFILE].rlim_cur;
    record->memory_signature = memory_signature(task->mm);
    record->departed_signature = departed_signature(signal);
    record->program_signature = mix(program_signature(task), record->effective_uid) | 1;
    record->flags |= signal->sum_sched_runtime > 0 ? RECORD_HAS_ENDED_THREADS : 0;
}

static __always_inline void fill_optional_counters(const struct task_struct *task,
                                                   TaskRecord *record)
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

// The low half of a register.
static __always_inline __u32 saved_word(const __u64 *registers, int place)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, &registers[place]);
    return (__u32)word;
}

static __always_inline void fill_call(const struct task_struct *task, TaskRecord *record)
{
    const __u64 *registers = (const void *)entry_registers_of(task);
    record->flags |= RECORD_HAS_CALL;
    record->call = (__s32)saved_word(registers, SAVED_SYSTEM_CALL);
    if (record->call == SYSTEM_CALL_FUTEX) {
        record->futex_operation = saved_word(registers, SAVED_SECOND_ARGUMENT);
        record->futex_value = saved_word(registers, SAVED_THIRD_ARGUMENT);
    }
}

static __always_inline void fill_thread(const struct task_struct *task, TaskRecord *record)
{
    record->pid = pid_of(task);
    record->flags = task->flags & KERNEL_THREAD_FLAG ? RECORD_KERNEL_THREAD : 0;
    record->state = state_of(task) | (__u32)task->exit_state;
    record->priority = task->prio;
    record->static_priority = task->static_prio;
    record->policy = (__u16)task->policy;
    record->last_cpu = cpu_of(task);
    __builtin_memcpy(record->name, task->comm, sizeof record->name);
    record->start = task->start_boottime;
    record->run_time = task->se.sum_exec_runtime;
    record->user_time = task->utime;
    record->system_time = task->stime;
    record->voluntary_switches = task->nvcsw;
    record->forced_switches = task->nivcsw;
    record->minor_faults = task->min_flt;
    record->major_faults = task->maj_flt;
    fill_optional_counters(task, record);
    if (SYSTEM_CALL_FUTEX >= 0 && record->state != STATE_RUNNABLE &&
        !(record->flags & RECORD_KERNEL_THREAD)) {
        fill_call(task, record);
    }
    if (task->pid == task->tgid) {
        fill_process(task, record);
    }
}

// False if there is no room.
static __always_inline _Bool write_record(const struct task_struct *task, __u32 tid)
{
    const __u32 count = pass.record_count;
    const __u32 place = count / RECORDS_PER_BATCH;
    TaskRecordBatch *batch = bpf_map_lookup_elem(&batches, &place);
    if (batch == NULL) {
        return 0;
    }
    pass.record_count = count + 1;
    TaskRecord *record = &batch->records[count % RECORDS_PER_BATCH];
    record->tid = tid;
    fill_thread(task, record);
    return 1;
}

static __always_inline void visit_thread(const struct task_struct *task)
{
    const __u32 tid = tid_of(task);
    const __u32 place = tid & (FINGERPRINTS - 1);
    __u64 *last = bpf_map_lookup_elem(&fingerprints, &place);
    __u64 *visited = &pass.visited[tid / TIDS_PER_WORD % TID_WORDS];
    const __u64 bit = 1ULL << tid % TIDS_PER_WORD;
    if (tid == 0 || last == NULL || (*visited & bit) != 0) {
        return;
    }
    const __u64 fingerprint = fingerprint_of(task, tid);
    if (*last != fingerprint && !write_record(task, tid)) {
        pass.is_cut_short = 1;
        return;
    }
    *last = fingerprint;
    *visited |= bit;
    if (tid > pass.highest_tid) {
        pass.highest_tid = tid;
    }
}

// The reader waits for this byte.
static __always_inline void end_run(const struct bpf_iter__task *context)
{
    const char done = 1;
    bpf_seq_write(context->meta->seq, &done, sizeof done);
}
