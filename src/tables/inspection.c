#include "tables/inspection.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *limit_unit_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [LIMIT_IN_THINGS] = "count",
        [LIMIT_IN_BYTES] = "bytes",
        [LIMIT_IN_SECONDS] = "seconds",
        [LIMIT_IN_MICROSECONDS] = "microseconds",
    };
    return reading_choice(reading, RLIMIT_ROW_UNIT, names, LENGTH_OF(names));
}

DEFINE_TABLE(detail, DETAIL_COLUMNS, DETAIL_FIELDS,
             .help = "The memory and kernel stack of each process that -p names.",
             .source = "/proc/PID/status", .expensive = true);

DEFINE_TABLE(rlimit, RLIMIT_COLUMNS, RLIMIT_FIELDS,
             .help = "The resource limits of each process that -p names, and how near they are.",
             .source = "/proc/PID/limits", .expensive = true);

DEFINE_TABLE(descriptor, DESCRIPTOR_COLUMNS, DESCRIPTOR_FIELDS,
             .help = "The first 4,096 open files and sockets of each process that -p names.",
             .source = "/proc/PID/fd", .expensive = true);
