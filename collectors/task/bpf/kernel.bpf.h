// The members of kernel structs that the task reader reads. libbpf finds their real offsets when
// it loads the program; a name with ___ is the same struct as other kernels have it.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"

#include <asm/resource.h>
#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[];
};

struct percpu_counter {
    __s64 count;
};

struct mm_struct {
    unsigned long total_vm;
    struct percpu_counter rss_stat[4];
};

// Before Linux 6.2.
struct mm_rss_stat {
    struct {
        __s64 counter;
    } count[4];
};

struct mm_struct___old {
    struct mm_rss_stat rss_stat;
};

struct rlimit {
    unsigned long rlim_cur;
};

struct signal_struct {
    struct rlimit rlim[RLIM_NLIMITS];
    int nr_threads;
    unsigned long cmin_flt;
    unsigned long cmaj_flt;
    unsigned long long sum_sched_runtime;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct sched_info {
    unsigned long pcount;
    unsigned long long run_delay;
};

struct task_io_accounting {
    __u64 read_bytes;
    __u64 write_bytes;
    __u64 cancelled_write_bytes;
};

struct task_delay_info {
    __u64 blkio_delay;
    __u64 swapin_delay;
    __u64 freepages_delay;
};

struct css_set;

struct cred {
    struct {
        __u32 val;
    } uid, euid;
};

struct task_struct {
    unsigned int flags;
    int prio;
    int static_prio;
    unsigned int policy;
    struct sched_entity se;
    struct sched_info sched_info;
    struct mm_struct *mm;
    int exit_state;
    int pid;
    int tgid;
    const struct cred *real_cred;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    __u64 utime;
    __u64 stime;
    unsigned long nvcsw;
    unsigned long nivcsw;
    __u64 start_boottime;
    unsigned long min_flt;
    unsigned long maj_flt;
    char comm[16];
    struct signal_struct *signal;
    __u64 self_exec_id;
    struct task_io_accounting ioac;
    struct css_set *cgroups;
    struct task_delay_info *delays;
};

#pragma clang attribute pop
