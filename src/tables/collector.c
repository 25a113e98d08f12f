#include "tables/collector.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *state_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [COLLECTOR_OK] = "ok",
        [COLLECTOR_PARTIAL] = "partial",
        [COLLECTOR_NOT_PERMITTED] = "not permitted",
        [COLLECTOR_UNAVAILABLE] = "unavailable",
        [COLLECTOR_FAILED] = "failed",
        [COLLECTOR_IDLE] = "idle",
    };
    return reading_choice(reading, COLLECTOR_STATE, names, LENGTH_OF(names));
}

DEFINE_TABLE(collector, COLLECTOR_COLUMNS, COLLECTOR_FIELDS,
             .help = "What each of usetop's collectors costs, and what it cannot see.",
             .source = "usetop", .totalled = true);
