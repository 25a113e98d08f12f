#include "collectors/task/scan/schedule.h"

#include "collectors/task/scan/task_files.h"

#include <sys/param.h>

enum {
    // Reviews are spread over their period in equal shares, so that no round grows long. Few
    // processes get few shares, since the first review of a round costs as much as several more.
    FEWEST_REVIEW_SHARES = 3,
    PROCESSES_PER_REVIEW_SHARE = 100,
};

// What the cgroups' collector has seen, at least a round ago, counts for this long.
static const int64_t calm_lasting_nanoseconds = 2 * NANOSECONDS_PER_SECOND;
// It does not watch the hierarchies that count nothing, such as name=systemd.
static const int64_t longest_cgroup_rest_nanoseconds = 50 * NANOSECONDS_PER_SECOND;

typedef struct ThreadSchedule {
    uint32_t watched_round;
} ThreadSchedule;

typedef struct ProcessSchedule {
    int64_t review_nanoseconds; // when the next is due
    int64_t cgroup_nanoseconds; // of the snapshot in which a review last read its cgroups
    uint32_t watched_round;
    uint32_t memory_round;
    uint32_t program_round;
    bool is_review_due;
    bool is_iterated;
} ProcessSchedule;

const SlotType schedule_slot = {sizeof(ProcessSchedule), sizeof(ThreadSchedule)};

static ThreadSchedule *schedule_of_thread(const Scan *scan, const Thread *thread)
{
    return thread_slot(thread, scan->schedule_slot);
}

static ProcessSchedule *schedule_of(const Scan *scan, const Process *process)
{
    return process_slot(process, scan->schedule_slot);
}

static int64_t first_review_time(const Scan *scan, const Process *process)
{
    const uint64_t shares = MAX(ledger_processes(scan->ledger)->count / PROCESSES_PER_REVIEW_SHARE,
                                FEWEST_REVIEW_SHARES);
    const int64_t step = REVIEW_NANOSECONDS / (int64_t)shares;
    const uint64_t golden_ratio_hash = (uint32_t)((uint32_t)process_pid(process) * 2654435761U);
    const int64_t share = (int64_t)(golden_ratio_hash * shares >> 32);
    return (scan->now_nanoseconds / step + 1 + share) * step;
}

static bool take_review_turn(const Scan *scan, const Process *process)
{
    ProcessSchedule *schedule = schedule_of(scan, process);
    const int64_t now = scan->now_nanoseconds;
    if (schedule->review_nanoseconds == 0) {
        schedule->review_nanoseconds = first_review_time(scan, process);
    }
    if (now < schedule->review_nanoseconds) {
        return false;
    }
    const int64_t next = schedule->review_nanoseconds + REVIEW_NANOSECONDS;
    schedule->review_nanoseconds = next > now ? next : now + 1;
    return true;
}

static void plan_review(Scan *scan, Process *process)
{
    scan_close_unused_files(scan, process);
    const bool is_memory_stale =
        process_rounds(process).active > schedule_of(scan, process)->memory_round;
    const unsigned due_reads = (is_memory_stale ? DUE_READ_MEMORY : 0) |
                               (is_program_stale(scan, process) ? DUE_READ_PROGRAM : 0);
    if (due_reads != 0) {
        ledger_add_due_reads(scan->ledger, process, due_reads);
    }
}

static void mark_watched(Scan *scan, const Thread *thread)
{
    Process *process = thread_process(thread);
    schedule_of_thread(scan, thread)->watched_round = scan->round;
    schedule_of(scan, process)->watched_round = scan->round;
    if (!process_is_kernel(process)) {
        ledger_add_due_reads(scan->ledger, process, DUE_READ_MEMORY);
    }
}

void schedule_round(Scan *scan)
{
    const Wants *wants = scan->collection->wants;
    for (size_t index = 0; index < wants->watched_count; index++) {
        const Thread *thread = watched_thread(scan, wants->watched[index]);
        if (thread != NULL) {
            mark_watched(scan, thread);
        }
    }
    const bool wants_swap = wants_detail(wants, DETAIL_TASK_SWAP);
    const ProcessList *processes = ledger_processes(scan->ledger);
    for (size_t index = 0; index < processes->count; index++) {
        Process *process = processes->items[index];
        schedule_of(scan, process)->is_review_due = take_review_turn(scan, process);
        if (is_review_due(scan, process)) {
            plan_review(scan, process);
        }
        // Pages go to swap while their process sleeps.
        if (wants_swap && (is_review_due(scan, process) ||
                           !row_knows(process_row(scan->ledger, process), TASK_SWAP))) {
            ledger_add_due_reads(scan->ledger, process, DUE_READ_MEMORY);
        }
        if (!scan->is_native) {
            ledger_add_due_reads(scan->ledger, process,
                                 DUE_READ_MEMORY | DUE_READ_TOTALS | DUE_READ_PROGRAM |
                                     DUE_READ_CGROUP);
        }
    }
}

Thread *watched_thread(const Scan *scan, WatchedTask task)
{
    return ledger_thread(scan->ledger, task.tid != 0 ? task.tid : task.pid);
}

bool is_thread_watched(const Scan *scan, const Thread *thread)
{
    return schedule_of_thread(scan, thread)->watched_round == scan->round;
}

bool is_process_watched(const Scan *scan, const Process *process)
{
    return schedule_of(scan, process)->watched_round == scan->round;
}

bool was_lately_active(const Scan *scan, const Thread *thread)
{
    return is_thread_watched(scan, thread) || is_lately(thread_active_round(thread), scan->round);
}

bool is_review_due(const Scan *scan, const Process *process)
{
    return schedule_of(scan, process)->is_review_due;
}

bool take_cgroup_review(const Scan *scan, const Process *process)
{
    ProcessSchedule *schedule = schedule_of(scan, process);
    const CgroupCalm calm = scan->collection->notes->cgroup_calm;
    const int64_t now = scan->collection->moment->uptime_nanoseconds;
    if (calm.since_nanoseconds < schedule->cgroup_nanoseconds &&
        now - calm.until_nanoseconds < calm_lasting_nanoseconds &&
        now - schedule->cgroup_nanoseconds < longest_cgroup_rest_nanoseconds) {
        return false;
    }
    schedule->cgroup_nanoseconds = now;
    return true;
}

void note_memory_read(const Scan *scan, const Process *process)
{
    schedule_of(scan, process)->memory_round = scan->round;
}

void note_program_read(const Scan *scan, const Process *process)
{
    schedule_of(scan, process)->program_round = scan->round;
}

bool is_program_stale(const Scan *scan, const Process *process)
{
    return process_rounds(process).active > schedule_of(scan, process)->program_round;
}

bool is_iterated(const Scan *scan, const Process *process)
{
    return schedule_of(scan, process)->is_iterated;
}

void set_iterated(const Scan *scan, const Process *process, bool is_delivered)
{
    schedule_of(scan, process)->is_iterated = is_delivered;
}
