// How the CPU rules name their parties.
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/system.h"
#include "tables/task.h"

#include <inttypes.h>
#include <stdio.h>

// The heaviest of many light users is no culprit.
static const double LEAST_CULPRIT_PCT = 15;
// One that wants a CPU for less of the time hardly notices a slow one.
static const double LEAST_BUSY_PCT = 10;

void blame_if_much(Finding *finding, Tally *users, const char *what)
{
    const Blame blamed = blame(finding, users);
    if (blamed.share_pct >= LEAST_CULPRIT_PCT) {
        tell_share(finding, &blamed, what);
    } else if (blamed.who[0] != '\0') {
        finding_clear_culprits(finding);
        buffer_printf(&finding->summary, " No process is seen to make much of %s.", what);
    }
}

void blame_cpu_users(const Contention *contention, Finding *finding, const Reading *cgroup)
{
    const Inquiry *inquiry = contention->inquiry;
    Tally users = tally_with_unseen_children(inquiry, &task_cpu_pct, cgroup);
    // The share is of all that was used, whoever could be seen to use it.
    const Reading *system = sample_only(recent_period(inquiry), &system_table);
    const double used_pct = cgroup != NULL ? reading_number(cgroup, &cgroup_cpu_pct)
                                           : reading_number(system, &system_busy_pct) *
                                                 reading_number(system, &system_cpus);
    tally_drop_unless_explains(&users, used_pct);
    // Where most of the load cannot be seen, the heaviest that can may well be its victim.
    users.is_inferred = 2 * users.total < used_pct;
    users.total = fmax(users.total, used_pct);
    spare_bystanders(contention, finding, &users);
    blame_if_much(finding, &users, "the load");
    look_into_culprit(inquiry, finding);
}

void name_busy_victims(const Inquiry *inquiry, Finding *finding, const Reading *cpu)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally victims = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double demand_pct = reading_number(process, &task_cpu_pct) +
                                  known_or_zero(reading_number(process, &task_run_wait_pct));
        if (demand_pct >= LEAST_BUSY_PCT && !is_kernel_task(process) && !has_ended(process) &&
            (cpu == NULL || cpu_key_of(process).major == cpu->now->key.major)) {
            tally_add(&victims, process, demand_pct);
        }
    }
    name_victims(finding, &victims);
}

const char *cpus_called(const Sample *sample)
{
    return cgroup_own_container_in(sample) != NULL ? "The host's CPUs" : "The CPUs";
}

Phrase cpu_called(uint64_t number)
{
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "CPU %" PRIu64, number);
    return phrase;
}
