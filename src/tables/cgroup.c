#include "tables/cgroup.h"

#include "model/evaluate.h"
#include "tables/birth.h"
#include "tables/define.h"

static double cpu_limit_share(const Reading *reading, const Field *)
{
    return divide(reading_delta(reading, CGROUP_CPU_TIME),
                  reading->seconds * reading_current(reading, CGROUP_CPU_LIMIT));
}

// Periods are counted only while a cgroup with a quota runs; with none, nothing was throttled.
static double throttled_share(const Reading *reading, const Field *)
{
    const double periods = reading_delta(reading, CGROUP_PERIODS);
    return periods == 0 ? 0
                        : at_most(reading_delta(reading, CGROUP_THROTTLED_PERIODS) / periods, 1);
}

static double working_set(const Reading *reading, const Field *)
{
    return at_least_zero(reading_current(reading, CGROUP_MEMORY) -
                         reading_current(reading, CGROUP_INACTIVE_FILE));
}

// What is on neither list of file pages is tmpfs, shared memory, ramfs or locked.
static double held(const Reading *reading, const Field *field)
{
    const double anonymous = reading_current(reading, CGROUP_ANONYMOUS);
    if (isnan(anonymous)) {
        return working_set(reading, field);
    }
    const double unlisted = reading_current(reading, CGROUP_FILE) -
                            reading_current(reading, CGROUP_ACTIVE_FILE) -
                            reading_current(reading, CGROUP_INACTIVE_FILE);
    return anonymous + fmax(known_or_zero(reading_current(reading, CGROUP_SHARED)), unlisted) +
           known_or_zero(reading_current(reading, CGROUP_KERNEL));
}

static double memory_limit_share(const Reading *reading, const Field *field)
{
    return divide(working_set(reading, field), reading_current(reading, CGROUP_MEMORY_LIMIT));
}

static const char *kind_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {"other", "slice", "scope", "service", "pod", "container"};
    return reading_choice(reading, CGROUP_KIND, names, LENGTH_OF(names));
}

// The first recordings have only ids.
static const char *name_or_id(const Reading *reading, const Field *field)
{
    const char *name = reading_column_text(reading, field->of.columns[0]);
    return name != NULL ? name : reading_column_text(reading, field->of.columns[1]);
}

DEFINE_TABLE(cgroup, CGROUP_COLUMNS, CGROUP_FIELDS,
             .help = "Each control group's use against its limits, with the groups below it.",
             .source = "/sys/fs/cgroup", .falls_when_remade = true,
             .starts_from_zero = key_tells_birth);
