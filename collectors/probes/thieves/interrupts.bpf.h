// Notes when interrupts and softirqs take a CPU and give it back.
#pragma once

#include "collectors/probes/bpf/interrupts.bpf.h"
#include "collectors/probes/thieves/victims.bpf.h"

static __always_inline CpuClock *settled_cpu(void)
{
    CpuClock *cpu = own_cpu();
    if (cpu != NULL) {
        catch_up(cpu, bpf_ktime_get_ns());
    }
    return cpu;
}

static __always_inline int change_irq(bool is_entry, __u32 number, const char *name)
{
    CpuClock *cpu = settled_cpu();
    if (cpu != NULL) {
        cpu->irq = number;
        cpu->irq_name = name;
        cpu->is_in_irq = is_entry;
        cpu->is_counted[LEVEL_IRQ] = false;
    }
    return 0;
}

static __always_inline int change_softirq(bool is_entry, __u32 number)
{
    CpuClock *cpu = settled_cpu();
    if (cpu != NULL) {
        cpu->softirq = number;
        cpu->is_in_softirq = is_entry;
        cpu->is_counted[LEVEL_SOFTIRQ] = false;
    }
    return 0;
}
