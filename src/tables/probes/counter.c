#include "tables/probes/counter.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *state_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [COUNTER_COUNTED] = "counted",
        [COUNTER_NOT_COUNTED] = "not counted",
        [COUNTER_NOT_SUPPORTED] = "not supported",
        [COUNTER_NOT_PERMITTED] = "not permitted",
    };
    return reading_choice(reading, COUNTER_STATE, names, LENGTH_OF(names));
}

DEFINE_TABLE(counter, COUNTER_COLUMNS, COUNTER_FIELDS, .help = "The events that were counted.",
             .source = "usetop stat", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(efficiency, EFFICIENCY_COLUMNS, EFFICIENCY_FIELDS,
             .help = "Ratios between the counted events.", .source = "usetop stat",
             .shape = TABLE_OF_ONE, .expensive = true, .from_probe = true);
