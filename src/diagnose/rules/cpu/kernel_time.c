#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/system.h"
#include "tables/task.h"

// Of the busy time. It is under half, so that a busy neighbour does not hide it.
static const double LEAST_KERNEL_PART = 0.4;

// kswapd and its like work for others, so they are named only where no program is seen at it.
static void blame_kernel_users(const Inquiry *inquiry, Finding *finding, double kernel_pct)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally users = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (!is_kernel_task(process)) {
            tally_add_job(inquiry, &users, process, reading_number(process, &task_system_pct));
        }
    }
    if (3 * users.total < kernel_pct) {
        tally_free(&users);
        users = tally_moved(recent_period(inquiry), &task_system_pct, NULL);
        tally_drop_unless_explains(&users, 3 * kernel_pct);
    }
    users.total = fmax(users.total, kernel_pct);
    spare_outnumbered(&users);
    blame_if_much(finding, &users, "it");
}

// System calls and faults are work that programs ask for, so they are only worth a note.
void judge_kernel_time(const Inquiry *inquiry)
{
    if (!persists(inquiry, KIND_CPU_KERNEL_TIME, NULL, &system_system_pct,
                  inquiry->limit->cpu_kernel_pct) ||
        episodes_have(inquiry->episodes, KIND_CPU_FORK_STORM)) {
        return;
    }
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double kernel_pct = reading_number(system, &system_system_pct);
    const double part = kernel_pct / reading_number(system, &system_busy_pct);
    if (!reaches(inquiry, KIND_CPU_KERNEL_TIME, part, LEAST_KERNEL_PART)) {
        return;
    }
    Finding finding = finding_begin(KIND_CPU_KERNEL_TIME, SEVERITY_NOTE, "all CPUs");
    buffer_printf(&finding.summary, "%s spend %s of their busy time in the kernel.",
                  cpus_called(inquiry->latest), QUANTITY(UNIT_PERCENT, round(100 * part)));
    finding_cite(&finding, "in the kernel", system, &system_system_pct);
    finding_cite(&finding, "busy", system, &system_busy_pct);
    finding_cite(&finding, "context switches", system, &system_context_switches_per_s);
    blame_kernel_users(inquiry, &finding, kernel_pct * reading_number(system, &system_cpus));
    cite_hottest_function(inquiry, &finding, HOTSPOT_SECONDS);
    if (tell_of_kernel_time(inquiry, &finding, NULL)) {
        finding.severity = SEVERITY_WARNING;
    }
    finding.next_step = NEXT_PROFILE;
    finding_suggest(&finding, "Count its system calls: perf trace -s -p PID.");
    finding_advise(&finding,
                   "Make fewer and larger calls, reuse memory, or share less among threads.");
    finding_report(inquiry, &finding);
}
