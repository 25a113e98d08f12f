#include "tables/finding.h"

#include "base/clock.h"
#include "model/sample.h"
#include "tables/define.h"

static const char *severity_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [SEVERITY_NOTE] = "note",
        [SEVERITY_WARNING] = "warning",
        [SEVERITY_CRITICAL] = "critical",
    };
    return reading_choice(reading, FINDING_SEVERITY, names, LENGTH_OF(names));
}

static const char *basis_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {"measured", "inferred"};
    return reading_choice(reading, FINDING_IS_INFERRED, names, LENGTH_OF(names));
}

static const char *action_name(const Reading *reading, const Field *)
{
    static const char *const names[NEXT_STEP_COUNT] = {
        [NEXT_SCREEN] = "screen",   [NEXT_PROFILE] = "profile",      [NEXT_WAITS] = "waits",
        [NEXT_THIEVES] = "thieves", [NEXT_DISK_LATENCY] = "latency", [NEXT_WHY] = "why",
        [NEXT_LEAKS] = "leaks",
    };
    return reading_choice(reading, FINDING_ACTION, names, LENGTH_OF(names));
}

// On the wall clock, since a period can span reboots.
static double time_since_seen(const Reading *reading, const Field *)
{
    const int64_t now = sample_moment(reading->sample)->wall_nanoseconds;
    return row_knows(reading->now, FINDING_ENDED)
               ? at_least_zero(seconds_from_nanoseconds(now - row_signed(reading->now, FINDING_TO)))
               : 0;
}

DEFINE_TABLE(finding, FINDING_COLUMNS, FINDING_FIELDS,
             .help = "What is wrong, most important first.", .source = "usetop's rules",
             .shape = TABLE_OF_FINISHED);

DEFINE_TABLE(culprit, CULPRIT_COLUMNS, CULPRIT_FIELDS,
             .help = "A process that causes a finding, or suffers from it.",
             .source = "usetop's rules", .shape = TABLE_OF_FINISHED, .is_child = true);
