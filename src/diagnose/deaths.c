#include "diagnose/deaths.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "diagnose/processes.h"
#include "tables/task.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

// A program that only ends normally is forgotten sooner, since there can be very many.
static const int64_t NORMAL_MEMORY_NANOSECONDS = 60 * NANOSECONDS_PER_SECOND;
// A shell ends with this plus the signal that ended its command.
constexpr int SHELL_SIGNAL_BASE = 128;

static Ending ending_by_signal(int signal)
{
    switch (signal) {
    case SIGSEGV:
    case SIGBUS:
    case SIGILL:
    case SIGFPE:
    case SIGABRT:
    case SIGTRAP:
    case SIGSYS:
    case SIGXCPU:
    case SIGXFSZ:
        return ENDING_CRASHED;
    case SIGKILL:
        return ENDING_KILLED;
    default:
        return ENDING_NORMAL; // It was asked to end, or its reader had enough.
    }
}

Ending ending_of(const Reading *process)
{
    const int status = (int)row_signed(process->now, TASK_EXIT_STATUS);
    if (WIFSIGNALED(status)) {
        return ending_by_signal(WTERMSIG(status));
    }
    const int signal = WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    const bool was_asked =
        signal > 0 && signal < SIGSYS && ending_by_signal(signal) == ENDING_NORMAL;
    return status == 0 || was_asked ? ENDING_NORMAL : ENDING_FAILED;
}

bool also_ends_well(const Deaths *deaths, int64_t uptime_nanoseconds)
{
    return deaths->last_normal_nanoseconds != 0 &&
           uptime_nanoseconds - deaths->last_normal_nanoseconds < NORMAL_MEMORY_NANOSECONDS;
}

static uint64_t hash_of_name(const Reading *process)
{
    const char *name = reading_text(process, &task_name);
    return span_hash(span_of(name != NULL ? name : ""));
}

// By names, since a container gets a new supervisor with each start.
static Deaths *deaths_of(DeathLog *log, const Reading *process, const Reading *supervisor)
{
    const Key key = {hash_of_name(process), hash_of_name(supervisor)};
    Deaths *deaths = key_map_get_or_add(&log->programs, key, sizeof *deaths);
    return deaths;
}

// Workers that are killed together, or fail together, have not been started again in between.
static bool is_successor(const Reading *process, const Deaths *deaths)
{
    const int64_t now = sample_moment(process->sample)->uptime_nanoseconds;
    const double seconds_since_first = seconds_from_nanoseconds(now - deaths->first_nanoseconds);
    return ending_of(process) == ENDING_CRASHED ||
           reading_number(process, &task_age_seconds) <=
               seconds_since_first + sample_seconds(process->sample);
}

static void add_end(DeathLog *log, const Reading *process, int64_t now, int64_t oldest)
{
    const Reading *supervisor = lasting_ancestor(process);
    if (supervisor == NULL || is_kernel_task(supervisor)) {
        return;
    }
    Deaths *deaths = deaths_of(log, process, supervisor);
    const double failures = ending_of(process) == ENDING_NORMAL
                                ? 0
                                : fmax(1, reading_current(process, TASK_FAILED_EXITS));
    if (failures < fmax(1, reading_number(process, &task_exits))) {
        deaths->last_normal_nanoseconds = now;
    }
    if (failures == 0) {
        return;
    }
    if (deaths->count == 0 || deaths->last_nanoseconds < oldest) {
        deaths->count = 0;
        deaths->intervals = 0;
        deaths->first_nanoseconds = now;
    } else if (!is_successor(process, deaths)) {
        return;
    }
    deaths->count += failures;
    deaths->intervals += deaths->last_nanoseconds != now;
    deaths->last_nanoseconds = now;
    ARRAY_PUSH(&log->latest, (Death){process, supervisor, deaths});
}

static void forget_old(DeathLog *log, int64_t now, int64_t oldest)
{
    KeyMapSweep sweep = {&log->programs};
    for (const Deaths *deaths; (deaths = key_map_sweep_next(&sweep)) != NULL;) {
        const bool is_recent = deaths->count > 0 && deaths->last_nanoseconds >= oldest;
        if (!is_recent && !also_ends_well(deaths, now)) {
            free(key_map_sweep_remove(&sweep));
        }
    }
    log->swept_nanoseconds = now;
}

void death_log_update(DeathLog *log, const Sample *sample, double memory_seconds)
{
    const int64_t now = sample_moment(sample)->uptime_nanoseconds;
    const int64_t oldest = now - nanoseconds_from_seconds(memory_seconds);
    if (!sample_has_interval(sample)) {
        death_log_clear(log);
        return;
    }
    log->latest.count = 0;
    if (now - log->swept_nanoseconds > NORMAL_MEMORY_NANOSECONDS) {
        forget_old(log, now, oldest);
    }
    const Readings *processes = sample_table(sample, &process_table);
    for (size_t index = 0; readings_are_fresh(processes) && index < processes->moved_count;
         index++) {
        const Reading *process = moved_reading(processes, index);
        // A zombie has had its status before.
        if (row_knows(process->now, TASK_EXIT_STATUS) &&
            !row_knows(process->before, TASK_EXIT_STATUS)) {
            add_end(log, process, now, oldest);
        }
    }
}

void death_log_clear(DeathLog *log)
{
    key_map_free(&log->programs, free);
    free(log->latest.items);
    *log = (DeathLog){};
}
