#include "tables/system.h"

#include "base/clock.h"
#include "model/sample.h"
#include "tables/cpu.h"
#include "tables/define.h"
#include "tables/disk.h"
#include "tables/gpu.h"
#include "tables/net.h"
#include "tables/softnet.h"
#include "tables/task.h"

static double uptime(const Reading *reading, const Field *)
{
    const int64_t nanoseconds = sample_moment(reading->sample)->uptime_nanoseconds;
    const double start = known_or_zero(reading_current(reading, SYSTEM_CONTAINER_START));
    return nanoseconds > 0 ? at_least_zero(seconds_from_nanoseconds(nanoseconds) - start) : NAN;
}

static double process_count(const Reading *reading, const Field *)
{
    const Readings *processes = sample_table(reading->sample, &process_table);
    size_t count = processes->count;
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        count -= process->is_gone || row_signed(process->now, TASK_EXITED) != 0;
    }
    // A machine always has processes, so a sysroot without any does not tell their number.
    return count > 0 ? (double)count : NAN;
}

static double unexplained_share(const Reading *reading, const Field *)
{
    const Readings *processes = sample_table(reading->sample, &process_table);
    double explained_seconds = 0;
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = &processes->items[processes->moved[index]];
        explained_seconds += known_or_zero(reading_delta(process, TASK_RUN_TIME));
    }
    const double all_seconds = processes->seconds * reading_current(reading, SYSTEM_CPUS);
    return at_least_zero(reading_number(reading, &system_busy_pct) / 100 -
                         divide(explained_seconds, all_seconds));
}

static double run_queue(const Reading *reading, const Field *)
{
    return at_least_zero(reading_current(reading, SYSTEM_RUNNING) - 1);
}

static double waiting(const Reading *reading, const Field *field)
{
    return at_least_zero(run_queue(reading, field) - reading_current(reading, SYSTEM_CPUS));
}

// The kernel adds these up from 32-bit counters, so a sum falls by 2^32 when one of them wraps.
static double interrupt_rate(const Reading *reading, const Field *field)
{
    const ColumnId column = field->of.columns[0];
    const double change = reading_change(reading, column);
    if (reading->members > 0 || !(change < 0)) {
        return divide(reading_delta(reading, column), reading->seconds);
    }
    const double rise = change + 0x1p32;
    return rise >= 0 && rise <= INT32_MAX ? divide(rise, reading->seconds) : NAN;
}

// Not the disks' total, which leaves out arrays: each device counts errors of its own.
static double all_disk_errors(const Reading *reading, const Field *)
{
    const Readings *disks = sample_table(reading->sample, &disk_table);
    double errors = NAN;
    for (size_t index = 0; index < disks->count; index++) {
        const double more = reading_number(&disks->items[index], &disk_errors);
        errors = isnan(more) ? errors : known_or_zero(errors) + more;
    }
    return errors;
}

DEFINE_TABLE(system, SYSTEM_COLUMNS, SYSTEM_FIELDS, .help = "The machine as a whole.",
             .source = "/proc/stat", .shape = TABLE_OF_ONE);
