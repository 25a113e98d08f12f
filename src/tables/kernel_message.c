#include "tables/kernel_message.h"

#include "base/clock.h"
#include "model/sample.h"
#include "tables/define.h"

static double age(const Reading *reading, const Field *field)
{
    (void)field;
    const int64_t uptime = sample_moment(reading->sample)->uptime_nanoseconds;
    const double now = uptime > 0 ? seconds_from_nanoseconds(uptime) : NAN;
    return at_least_zero(now - reading_current(reading, KERNEL_MESSAGE_TIME));
}

static const char *level_name(const Reading *reading, const Field *field)
{
    (void)field;
    static const char *const names[] = {"emerg", "alert", "crit", "err", "warn"};
    return reading_choice(reading, KERNEL_MESSAGE_LEVEL, names, LENGTH_OF(names));
}

DEFINE_TABLE(kernel_message, KERNEL_MESSAGE_COLUMNS, KERNEL_MESSAGE_FIELDS,
             .help = "The kernel's latest warnings and errors, oldest first.",
             .source = "/dev/kmsg");
