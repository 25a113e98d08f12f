// A GPU that idles while the job that holds it is bound by a CPU or a disk. Nothing traces the
// job's work from the one to the other, so this is a guess.
#include "diagnose/rules/gpu/gpu_rules.h"
#include "tables/task.h"

// A desktop's programs hold less, and have no use for a busy GPU.
static constexpr double LEAST_JOB_BYTES = GIB;
static constexpr double LEAST_JOB_PART = 0.1;
// Loaders of data are the job's children, or those of a helper that starts them.
enum { MAX_GENERATIONS = 2 };
// A loader that reads this much and hardly computes waits for the reads.
static constexpr double LEAST_READ_BYTES_PER_S = MIB;

// Each the worst of the job's tasks, or NULL.
typedef struct Bottlenecks {
    const Reading *on_cpu;
    const Reading *on_disk;
} Bottlenecks;

static const Reading *job_on(const Inquiry *inquiry, const Reading *gpu)
{
    Tally holders = tally_gpu_users(gpu, &gpu_user_memory_bytes);
    Leaders largest = {};
    for (size_t index = 0; index < holders.entries.count; index++) {
        leaders_offer(&largest, holders.entries.items[index].reading,
                      holders.entries.items[index].score);
    }
    tally_free(&holders);
    const double least_bytes =
        fmin(LEAST_JOB_BYTES, LEAST_JOB_PART * reading_number(gpu, &gpu_memory_total_bytes));
    const Reading *job = largest.items[0].score >= least_bytes ? largest.items[0].reading : NULL;
    // It may have more to do on another GPU.
    return job != NULL && !(reading_number(recent_reading(inquiry, job), &task_gpu_pct) >
                            100 - inquiry->limit->gpu_idle_pct)
               ? job
               : NULL;
}

static bool works_for(const Reading *process, const Reading *job)
{
    for (int generation = 0; process != NULL && generation <= MAX_GENERATIONS; generation++) {
        if (key_equals(process->now->key, job->now->key)) {
            return true;
        }
        process = parent_of(process);
    }
    return false;
}

// The share of the time for which it runs or wants to.
static double cpu_demand_pct(const Reading *task)
{
    return reading_number(task, &task_cpu_pct) +
           known_or_zero(reading_number(task, &task_run_wait_pct));
}

static double disk_wait_score(const Inquiry *inquiry, const Reading *task, const Reading *recent)
{
    const double delay_pct = reading_number(recent, &task_block_delay_pct);
    if (delay_pct >= inquiry->limit->disk_stall_pct) {
        return delay_pct;
    }
    const bool waits_now = row_number(task->now, TASK_STATE) == 'D';
    return waits_now && !(reading_number(recent, &task_read_bytes_per_s) < LEAST_READ_BYTES_PER_S)
               ? 100 - cpu_demand_pct(recent)
               : 0;
}

static Bottlenecks bottlenecks_of(const Inquiry *inquiry, const Reading *job)
{
    const Readings *tasks = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    Leaders on_cpu = {};
    Leaders on_disk = {};
    for (size_t index = 0; index < tasks->moved_count; index++) {
        const Reading *task = moved_reading(tasks, index);
        if (works_for(process_of(task), job)) {
            const Reading *recent = recent_reading(inquiry, task);
            const double demand_pct = cpu_demand_pct(recent);
            leaders_offer(&on_cpu, task,
                          demand_pct >= inquiry->limit->cpu_busy_pct ? demand_pct : 0);
            leaders_offer(&on_disk, task, disk_wait_score(inquiry, task, recent));
        }
    }
    return (Bottlenecks){on_cpu.items[0].reading, on_disk.items[0].reading};
}

// One that cannot get a CPU is held up by others, and is no culprit.
static void tell_of_cpu(const Inquiry *inquiry, Finding *finding, const Reading *task)
{
    const Reading *recent = recent_reading(inquiry, task);
    const bool runs = reading_number(recent, &task_cpu_pct) >= inquiry->limit->server_busy_pct;
    buffer_printf(&finding->summary, "%s %s.", task_called(process_of(task)).who,
                  runs ? "is bound by a CPU" : "waits for a CPU");
    if (runs) {
        blame_process(finding, process_of(task));
    }
    finding_cite(finding, "its busiest thread's CPU", recent, &task_cpu_pct);
    finding_cite(finding, "waiting for one", recent, &task_run_wait_pct);
    finding->next_step = runs ? NEXT_PROFILE : NEXT_THIEVES;
    finding_advise(finding, "Prepare its input on more CPUs, or give the GPU larger batches.");
}

static void tell_of_disk(const Inquiry *inquiry, Finding *finding, const Reading *task)
{
    const Reading *process = process_of(task);
    buffer_printf(&finding->summary, "%s waits for a disk.", task_called(process).who);
    name_victim(finding, process);
    finding_cite(finding, "reading", recent_reading(inquiry, process), &task_read_bytes_per_s);
    finding->next_step = NEXT_WHY;
    finding_advise(finding, "Read its input ahead, or keep that on faster storage.");
}

void judge_gpu_starvation(const Inquiry *inquiry, const Reading *gpu)
{
    const double most_busy_pct = 100 - inquiry->limit->gpu_idle_pct;
    if (!(reading_number(gpu, &gpu_busy_pct) <= most_busy_pct) ||
        !reading_knows(gpu, &gpu_memory_total_bytes)) {
        return;
    }
    const Reading *job = job_on(inquiry, gpu);
    const Bucket busy = job != NULL ? recent_values(inquiry, gpu, &gpu_busy_pct) : (Bucket){};
    if (!(bucket_mean(busy) <= most_busy_pct)) {
        return;
    }
    const Bottlenecks found = bottlenecks_of(inquiry, job);
    if (found.on_cpu == NULL && found.on_disk == NULL) {
        return;
    }
    // A job that gives it no work at all may be starting, or doing something else.
    Finding finding = finding_begin_about(
        KIND_GPU_STARVED, bucket_lowest(busy) > 0 ? SEVERITY_WARNING : SEVERITY_NOTE, gpu,
        &gpu_name);
    finding.is_inferred = true;
    buffer_printf(&finding.summary, "GPU %s idles for %s of the time, probably because ",
                  buffer_string(&finding.subject), QUANTITY(UNIT_PERCENT, 100 - bucket_mean(busy)));
    if (found.on_cpu != NULL) {
        tell_of_cpu(inquiry, &finding, found.on_cpu);
    } else {
        tell_of_disk(inquiry, &finding, found.on_disk);
    }
    name_victim(&finding, job);
    finding_cite(&finding, "GPU memory held", job, &task_gpu_memory_bytes);
    finding_report(inquiry, &finding);
}
