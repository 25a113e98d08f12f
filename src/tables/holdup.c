#include "tables/holdup.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *kind_name(const Reading *reading, const Field *)
{
    return reading_choice(reading, HOLDUP_KIND, activity_names, ACTIVITIES);
}

DEFINE_TABLE(holdup, HOLDUP_COLUMNS, HOLDUP_FIELDS,
             .help = "Locks, pipes and sockets that keep tasks waiting, and who holds each.",
             .source = "/proc/PID/task/TID/syscall, sock_diag");
