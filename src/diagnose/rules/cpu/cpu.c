#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"

// On a CPU that is idle for more of the time, nobody waits for long.
static const double LEAST_CONTENDED_PCT = 50;

static CpuLoad judge_contention(const Inquiry *inquiry)
{
    const double taken_pct = sample_number(inquiry->latest, &system_busiest_cpu_pct) +
                             known_or_zero(sample_number(inquiry->latest, &system_steal_pct));
    if (taken_pct < fmin(LEAST_CONTENDED_PCT,
                         inquiry->limit->cpu_busy_pct * inquiry->limit->release_pct / 100)) {
        return LOAD_LIGHT;
    }
    Contention contention = contention_of(inquiry, NULL);
    judge_starvation(&contention);
    judge_pinning(&contention);
    const CpuLoad load = judge_saturation(&contention);
    contention_free(&contention);
    return load;
}

void judge_cpu(const Inquiry *inquiry)
{
    judge_steal(inquiry);
    judge_interrupts(inquiry);
    judge_clock(inquiry);
    judge_quotas(inquiry);
    judge_bursts(inquiry);
    const CpuLoad load = judge_contention(inquiry);
    judge_forks(inquiry, load);
    judge_kernel_time(inquiry);
    // A thread that moves between CPUs fills none of them, but it takes a whole one in all.
    const double busy_cpus = sample_number(inquiry->latest, &system_busy_pct) / 100 *
                             sample_number(inquiry->latest, &system_cpus);
    if (busy_cpus >= 0.5) {
        judge_servers(inquiry);
        if (load == LOAD_LIGHT) {
            judge_hot_threads(inquiry);
        }
    }
}
