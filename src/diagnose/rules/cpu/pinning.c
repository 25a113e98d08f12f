#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cpu.h"
#include "tables/task.h"

// Threads that may not use every CPU, and wait on a busy one: now, and over the recent past.
static Tally pinned_waits(const Contention *contention, Leaders *worst)
{
    const Inquiry *inquiry = contention->inquiry;
    Tally waits = {};
    double waiting_now_pct = 0;
    for (size_t index = 0; index < contention->threads.count; index++) {
        const Reading *task = contention->threads.items[index];
        if (!is_confined(task) || is_kernel_task(task) || !has_claim(contention, task) ||
            is_starved(contention, task)) {
            continue;
        }
        const Reading *cpu = sample_find_major(inquiry->latest, &cpu_table, cpu_key_of(task).major);
        if (reaches(inquiry, KIND_CPU_PINNED, reading_number(cpu, &cpu_busy_pct),
                    inquiry->limit->cpu_busy_pct)) {
            const double wait_pct = bucket_mean(recent_values(inquiry, task, &task_run_wait_pct));
            waiting_now_pct += known_or_zero(reading_number(task, &task_run_wait_pct));
            tally_add(&waits, task, wait_pct);
            leaders_offer(worst, task, wait_pct);
        }
    }
    if (!reaches(inquiry, KIND_CPU_PINNED, fmin(waiting_now_pct, waits.total) / 100,
                 inquiry->limit->cpu_pinned_waiting)) {
        tally_free(&waits);
    }
    return waits;
}

// It takes a tally that has one entry for each process.
static void blame_pinned(const Contention *contention, Finding *finding, const Tally *waits)
{
    const Inquiry *inquiry = contention->inquiry;
    Tally users = {};
    for (size_t index = 0; index < waits->entries.count; index++) {
        const Reading *process = recent_reading(inquiry, waits->entries.items[index].reading);
        tally_add_job(inquiry, &users, process,
                      rate_with_unseen_children(inquiry, process, &task_cpu_pct));
    }
    spare_bystanders(contention, finding, &users);
    blame_by_name(finding, &users, "Pinned there:");
    look_into_culprit(inquiry, finding);
}

void judge_pinning(const Contention *contention)
{
    const Inquiry *inquiry = contention->inquiry;
    const Leader idlest = leaders_moved(inquiry->latest, &cpu_table, &cpu_idle_pct).items[0];
    if (!reaches(inquiry, KIND_CPU_PINNED, idlest.score, inquiry->limit->cpu_spare_pct)) {
        return;
    }
    Leaders worst = {};
    Tally waits = pinned_waits(contention, &worst);
    const Reading *task = worst.items[0].reading;
    if (task == NULL || !(waits.total > 0)) {
        tally_free(&waits);
        return;
    }
    const Phrase subject = cpu_called(cpu_key_of(task).major);
    Finding finding = finding_begin(KIND_CPU_PINNED, SEVERITY_WARNING, subject.text);
    buffer_printf(&finding.summary, "Threads queue on %s while CPU %s idles.", subject.text,
                  FIGURE(idlest.reading, cpu_cpu));
    finding_cite_number(&finding, "pinned threads waiting", UNIT_NUMBER, waits.total / 100);
    finding_cite(&finding, "CPUs allowed", task, &task_allowed_cpus);
    finding_cite_number(&finding, "the idlest CPU is idle", UNIT_PERCENT, idlest.score);
    tally_settle(&waits);
    blame_pinned(contention, &finding, &waits);
    name_waiters(contention, &finding, &waits);
    finding.next_step = NEXT_THIEVES;
    finding_suggest(&finding, "Show its affinity: taskset -acp PID.");
    finding_advise(&finding, "Widen the affinity, or the cpuset of the cgroup or container.");
    finding_report(inquiry, &finding);
}
