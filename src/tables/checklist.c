#include "tables/checklist.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *verdict_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [VERDICT_OK] = "ok",           [VERDICT_UNKNOWN] = "unknown",   [VERDICT_NOTE] = "note",
        [VERDICT_WARNING] = "warning", [VERDICT_CRITICAL] = "critical",
    };
    return reading_choice(reading, STEP_VERDICT, names, LENGTH_OF(names));
}

DEFINE_TABLE(step, STEP_COLUMNS, STEP_FIELDS, .help = "The ten steps of the 60-second checklist.",
             .source = "usetop's rules", .shape = TABLE_OF_FINISHED, .expensive = true);

DEFINE_TABLE(blind_spot, BLIND_SPOT_COLUMNS, BLIND_SPOT_FIELDS,
             .help = "What the rules could not check, and why.", .source = "usetop's rules",
             .shape = TABLE_OF_FINISHED, .expensive = true);
