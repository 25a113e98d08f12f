// The scheduler's own account of a task, which fills in for events that the kernel did not report.
//
// Some sandboxes' kernels run no BPF program while one of their own tasks has the CPU. The switch
// away from that task is then never seen, nor are the interrupts and wake-ups during its turn. What
// the target does itself, such as leaving a CPU or starting a timer, is always seen.
#pragma once

#include "collectors/probes/bpf/account_layout.h"
#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sched_info___account {
    unsigned long pcount;
    __u64 run_delay;
};

struct sched_entity___account {
    __u64 sum_exec_runtime;
};

struct task_struct___account {
    struct sched_entity___account se;
    struct sched_info___account sched_info; // only with CONFIG_SCHED_INFO
};

#pragma clang attribute pop

// `task` must be a pointer whose type the verifier knows.
static __always_inline Account account_of(const void *task)
{
    const struct task_struct___account *known = task;
    Account account = {known->se.sum_exec_runtime};
    if (bpf_core_field_exists(known->sched_info)) {
        account.waiting_nanoseconds = known->sched_info.run_delay;
        account.turns = known->sched_info.pcount;
    }
    return account;
}
