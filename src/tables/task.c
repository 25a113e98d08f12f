#include "tables/task.h"

#include "base/clock.h"
#include "model/evaluate.h"
#include "model/sample.h"
#include "tables/define.h"
#include "tables/gpu.h"
#include "tables/memory.h"

#include <sys/wait.h>

static bool is_one_thread(const Reading *reading)
{
    return reading->now->type == &thread_table && reading->members <= 1;
}

// Those that lived in the interval. INFINITY where they were not counted: the row of a thread that
// no sample saw can hold many, and the first recordings have no count of ended ones.
static double most_threads(const Reading *reading)
{
    const bool has_exited = reading_current(reading, TASK_EXITED) == 1;
    if (!is_one_thread(reading)) {
        const double living = reading_current(reading, TASK_THREADS);
        const double ended = reading_delta(reading, TASK_ENDED_THREADS);
        if (isnan(ended)) {
            return has_exited || reading->members > 1 ? INFINITY : living;
        }
        return living + ended;
    }
    const bool is_whole_life =
        reading_delta(reading, TASK_RUN_TIME) == reading_current(reading, TASK_RUN_TIME);
    return has_exited && is_whole_life ? INFINITY : 1;
}

// The kernel books a running thread's time at ticks, so one interval can get a little too much.
static double cpu_share(const Reading *reading, const Field *)
{
    const double share = divide(reading_delta(reading, TASK_RUN_TIME), reading->seconds);
    return share > 1 && is_one_thread(reading) ? at_most(share, most_threads(reading)) : share;
}

// Splits the precise run time as the ticks fell in this interval or, if none did, ever.
static double mode_share(const Reading *reading, const Field *field)
{
    const ColumnId mode = field->of.columns[0];
    double part = reading_delta(reading, mode);
    double whole =
        reading_delta(reading, TASK_USER_TIME) + reading_delta(reading, TASK_SYSTEM_TIME);
    if (whole == 0) {
        part = reading_current(reading, mode);
        whole =
            reading_current(reading, TASK_USER_TIME) + reading_current(reading, TASK_SYSTEM_TIME);
    }
    return cpu_share(reading, field) * (whole == 0 ? mode == TASK_USER_TIME : part / whole);
}

static double lifetime_share(const Reading *reading, const Field *)
{
    // A row that stands for many tasks has the age of only one.
    if (reading_current(reading, TASK_EXITS) > 1) {
        return NAN;
    }
    return divide(reading_current(reading, TASK_RUN_TIME), time_since(reading, &task_age_seconds));
}

// Some kernels book a delay as long as the uptime, which the task's age gives away.
static double longest_delay_seconds(const Reading *reading, double threads)
{
    if (isinf(threads)) {
        return seconds_from_nanoseconds(sample_moment(reading->sample)->uptime_nanoseconds) / 2;
    }
    return (time_since(reading, &task_age_seconds) + reading->seconds) * threads;
}

// A wait is booked when it ends, so a long one arrives in a lump: no thread waits more than all
// the time.
static double wait_share(const Reading *reading, const Field *field)
{
    const double waited = reading_delta(reading, field->of.columns[0]);
    const double share = divide(waited, reading->seconds);
    if (!(waited > 0)) {
        return share;
    }
    const double threads = most_threads(reading);
    const bool has_one_age = reading->members <= 1;
    if (field != &task_run_wait_pct && has_one_age &&
        waited > longest_delay_seconds(reading, threads)) {
        return NAN;
    }
    return at_most(share, threads);
}

static double memory_share(const Reading *reading, const Field *)
{
    return divide(reading_current(reading, TASK_RESIDENT),
                  sample_number(reading->sample, &memory_total_bytes));
}

static double own_memory(const Reading *reading, const Field *)
{
    return at_least_zero(reading_current(reading, TASK_RESIDENT) -
                         known_or_zero(reading_current(reading, TASK_SHARED)));
}

static const char *resident_basis(const Reading *reading, const Field *)
{
    return reading_current(reading, TASK_MAY_OVERCOUNT) > 0 ? "at-most" : "measured";
}

static double resident_growth(const Reading *reading, const Field *)
{
    return divide(at_least_zero(reading_change(reading, TASK_RESIDENT)), reading->seconds);
}

// One that is not listed uses none, if the lists are complete.
static double of_gpus(const Reading *reading, double listed)
{
    if (reading_current(reading, TASK_GPUS) > 0) {
        return listed;
    }
    const Readings *gpus = sample_table(reading->sample, &gpu_table);
    double amount = NAN;
    for (size_t index = 0; index < gpus->count; index++) {
        const Reading *gpu = &gpus->items[index];
        if (row_number(gpu->now, GPU_KNOWS_USERS) != 0) {
            amount = 0;
        } else if (row_number(gpu->now, GPU_ASLEEP) == 0) {
            return NAN;
        }
    }
    return amount;
}

static double gpu_share(const Reading *reading, const Field *)
{
    return of_gpus(reading, divide(reading_delta(reading, TASK_GPU_TIME), reading->seconds));
}

static double gpu_memory(const Reading *reading, const Field *)
{
    return of_gpus(reading, reading_current(reading, TASK_GPU_MEMORY));
}

static double shell_status(const Reading *reading, const Field *)
{
    const double raw = reading_current(reading, TASK_EXIT_STATUS);
    if (!(raw >= 0 && raw <= UINT16_MAX)) {
        return NAN;
    }
    const int status = (int)raw;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static const char *command_or_name(const Reading *reading, const Field *)
{
    const char *command = reading_column_text(reading, TASK_COMMAND);
    return command != NULL ? command : reading_column_text(reading, TASK_NAME);
}

static const char *process_name(const Reading *reading, const Field *)
{
    const bool is_thread = reading->now->type == &thread_table;
    return reading_column_text(is_thread ? reading_owner(reading) : reading, TASK_NAME);
}

static double member_count(const Reading *reading, const Field *)
{
    return reading->members > 1 ? reading->members : 1;
}

// A task that was merely hidden before must not show its whole life as one interval's work.
static bool started_since(const Row *row, const Table *before, const Moment *moment)
{
    const int64_t tick_nanoseconds = nanoseconds_per_tick(moment->ticks_per_second);
    const uint64_t earlier_ticks = (uint64_t)(before->read_nanoseconds / tick_nanoseconds);
    return row->key.minor >= earlier_ticks || row_signed(row, TASK_EXITED) != 0;
}

static uint64_t process_of(const Row *thread)
{
    return thread->key.major >> 32;
}

DEFINE_LISTS(task, TASK_COLUMNS, TASK_FIELDS);

#define TASK_TABLE \
    TABLE_LISTS(task, TASK_COLUMNS), .source = "/proc/PID/stat", .starts_from_zero = started_since

const TableType task_table = {TASK_TABLE, .name = "task", .id = process_table_id,
                              .column_count = LENGTH_OF(task_columns)};

const TableType process_table = {
    TASK_TABLE,
    TABLE_NAMED(process),
    .column_count = LENGTH_OF(task_columns),
    .help = "Each process, with the sums of its threads.",
};

const TableType thread_table = {
    TASK_TABLE,
    TABLE_NAMED(thread),
    .column_count = TASK_PARENT,
    .help = "Each thread. Memory, user, command and the like are those of its process.",
    .owner = &process_table,
    .owner_major_key = process_of,
};
