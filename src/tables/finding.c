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

static double time_since_seen(const Reading *reading, const Field *)
{
    const double now = seconds_from_nanoseconds(sample_moment(reading->sample)->uptime_nanoseconds);
    return at_least_zero(now - reading_current(reading, FINDING_SEEN));
}

DEFINE_TABLE(finding, FINDING_COLUMNS, FINDING_FIELDS,
             .help = "What is wrong, most important first.", .source = "usetop's rules",
             .shape = TABLE_OF_FINISHED);

DEFINE_TABLE(culprit, CULPRIT_COLUMNS, CULPRIT_FIELDS, .help = "A process that causes a finding.",
             .source = "usetop's rules", .shape = TABLE_OF_FINISHED, .is_child = true);
