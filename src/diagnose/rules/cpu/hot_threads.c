#include "diagnose/culprits/jobs.h"
#include "diagnose/parties.h"
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/task.h"

// Jobs that run one at a time use about a CPU, of which some falls between the samples.
static const double LEAST_SERIAL_PCT = 50;
static const double LEAST_JOB_PCT = 10;

static void finish(const Inquiry *inquiry, Finding *finding)
{
    look_into_culprit(inquiry, finding);
    finding->next_step = NEXT_PROFILE;
    finding_report(inquiry, finding);
}

static void report_hot_thread(const Inquiry *inquiry, const Reading *thread, size_t count)
{
    const Blame called = task_called(thread);
    Finding finding = finding_begin(KIND_CPU_HOT_THREAD, SEVERITY_NOTE, called.who);
    const Blame process = blame_process(&finding, process_of(thread));
    if (strcmp(called.who, process.who) != 0) {
        buffer_printf(&finding.summary, "Thread %s of ", FIGURE(thread, task_tid));
    }
    buffer_printf(&finding.summary, "%s uses a whole CPU; the idle ones cannot speed it up.",
                  process.who);
    finding_count_others(&finding, count, "thread");
    finding_cite_number(&finding, "CPU", UNIT_PERCENT,
                        bucket_mean(recent_values(inquiry, thread, &task_cpu_pct)));
    finding_cite(&finding, "in the kernel", thread, &task_system_pct);
    finding_cite(&finding, "threads in the process", thread, &task_threads);
    finding.about = thread;
    finding_advise(&finding, "This is normal for a computation, but it limits a server.");
    finish(inquiry, &finding);
}

static void report_serial_jobs(const Inquiry *inquiry, const Reading *runner, const Reading *job,
                               double cpu_pct)
{
    Finding finding = finding_begin(KIND_CPU_HOT_THREAD, SEVERITY_NOTE, task_called(runner).who);
    const char *name = reading_text(job, &task_name);
    buffer_printf(&finding.summary,
                  "%s runs one %.64s after another; the idle CPUs cannot speed it up.",
                  blame_process(&finding, runner).who, name != NULL ? name : "job");
    finding_cite_number(&finding, "CPU", UNIT_PERCENT, cpu_pct);
    finding_advise(&finding, "Run several jobs at once, as with make -j.");
    finish(inquiry, &finding);
}

// The process with the most CPU use among the jobs of some runner, in the latest interval.
static const Reading *busiest_job(const Inquiry *inquiry)
{
    const Readings *processes = sample_table(inquiry->latest, &process_table);
    Leaders jobs = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double cpu_pct = reading_number(process, &task_cpu_pct);
        if (cpu_pct >= LEAST_JOB_PCT && runner_of(inquiry, process) != NULL) {
            leaders_offer(&jobs, process, cpu_pct);
        }
    }
    return jobs.items[0].reading;
}

// No one of the jobs may last long enough to count as a hot thread.
static void judge_serial_jobs(const Inquiry *inquiry)
{
    const Reading *job = busiest_job(inquiry);
    if (job == NULL) {
        return;
    }
    const Reading *runner = runner_of(inquiry, job);
    Tally users = tally_with_unseen_children(inquiry, &task_cpu_pct, NULL);
    double cpu_pct = 0;
    for (size_t index = 0; index < users.entries.count; index++) {
        const Leader *user = &users.entries.items[index];
        cpu_pct += key_equals(user->reading->now->key, runner->now->key) ? user->score : 0;
    }
    tally_free(&users);
    if (cpu_pct >= LEAST_SERIAL_PCT && cpu_pct <= MOST_SERIAL_PCT) {
        report_serial_jobs(inquiry, runner, job, cpu_pct);
    }
}

static bool is_told_of_elsewhere(const Inquiry *inquiry, const Reading *process)
{
    for (size_t index = 0; index < inquiry->episodes->open.count; index++) {
        const Episode *episode = &inquiry->episodes->open.items[index];
        const Kind kind = episode_kind(episode);
        if ((kind == KIND_CPU_BUSY_SERVER || kind == KIND_CPU_STARVED) &&
            parties_include_pid(row_children(episode->latest, FINDING_CULPRITS),
                                row_signed(process->now, TASK_PID))) {
            return true;
        }
    }
    return runner_of(inquiry, process) != NULL;
}

// Of several, it stays with the first in the table, so that the sentence stands still.
void judge_hot_threads(const Inquiry *inquiry)
{
    const double threshold = inquiry->limit->cpu_busy_pct;
    const Readings *threads = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    const Reading *first = NULL;
    size_t count = 0;
    for (size_t index = 0; index < threads->moved_count; index++) {
        const Reading *thread = moved_reading(threads, index);
        if (persists(inquiry, KIND_CPU_HOT_THREAD, thread, &task_cpu_pct, threshold) &&
            process_of(thread) != NULL && !is_usetop(thread) &&
            !is_told_of_elsewhere(inquiry, process_of(thread)) && count++ == 0) {
            first = thread;
        }
    }
    if (first != NULL) {
        report_hot_thread(inquiry, first, count);
    } else {
        judge_serial_jobs(inquiry);
    }
}
