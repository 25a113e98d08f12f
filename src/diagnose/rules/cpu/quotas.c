#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cgroup.h"
#include "tables/task.h"

static void report_throttling(const Inquiry *inquiry, const Reading *cgroup)
{
    Finding finding =
        finding_begin_about(KIND_CPU_THROTTLED, SEVERITY_WARNING, cgroup, &cgroup_path);
    finding.magnitude = reading_number(cgroup, &cgroup_throttled_pct);
    buffer_printf(&finding.summary, "A CPU quota throttles %s in %s of its periods.",
                  cgroup_called(cgroup).text, FIGURE(cgroup, cgroup_throttled_pct));
    finding_cite_number(&finding, "quota", UNIT_PERCENT,
                        100 * reading_number(cgroup, &cgroup_cpu_quota));
    finding_cite(&finding, "CPU use", cgroup, &cgroup_cpu_pct);
    finding_cite(&finding, "held back", cgroup, &cgroup_throttled_time_pct);
    Contention contention = contention_of(inquiry, cgroup);
    blame_cpu_users(&contention, &finding, cgroup);
    Tally waits = tally_moved(recent_period(inquiry), &task_run_wait_pct, cgroup);
    name_waiters(&contention, &finding, &waits);
    contention_free(&contention);
    finding_advise(&finding, "Raise the quota (cpu.max, CPUQuota= or the container's CPU limit), "
                             "or run fewer threads in it.");
    finding_report(inquiry, &finding);
}

void judge_quotas(const Inquiry *inquiry)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        if (persists(inquiry, KIND_CPU_THROTTLED, cgroup, &cgroup_throttled_pct,
                     inquiry->limit->cpu_throttled_pct)) {
            report_throttling(inquiry, recent_reading(inquiry, cgroup));
        }
    }
}
