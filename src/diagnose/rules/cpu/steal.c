#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"

void judge_steal(const Inquiry *inquiry)
{
    if (!persists(inquiry, KIND_CPU_STOLEN, NULL, &system_steal_pct,
                  inquiry->limit->cpu_steal_pct)) {
        return;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double stolen = reading_number(system, &system_steal_pct);
    Finding finding = finding_begin(
        KIND_CPU_STOLEN, severity_if(stolen >= inquiry->limit->cpu_critical_steal_pct), "all CPUs");
    buffer_printf(&finding.summary,
                  "The hypervisor withholds %s of the CPU time. The cause lies outside this VM.",
                  QUANTITY(UNIT_PERCENT, stolen));
    finding_cite(&finding, "steal", system, &system_steal_pct);
    finding_cite(&finding, "busy", system, &system_busy_pct);
    finding_cite(&finding, "idle", system, &system_idle_pct);
    name_busy_victims(inquiry, &finding, NULL);
    finding_advise(&finding, "Check the VM's CPU credits or cap, or move it to a quieter host.");
    finding_report(inquiry, &finding);
}
