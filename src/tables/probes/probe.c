#include "tables/probes/probe.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *state_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [PROBE_STARTING] = "starting", [PROBE_RUNNING] = "running",
        [PROBE_ENDED] = "ended",       [PROBE_TARGET_EXITED] = "target exited",
        [PROBE_FAILED] = "failed",
    };
    return reading_choice(reading, PROBE_STATE, names, LENGTH_OF(names));
}

DEFINE_TABLE(probe, PROBE_COLUMNS, PROBE_FIELDS, .help = "The probes that are asked for.",
             .source = "every probe", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

Key probe_key(const char *name)
{
    return (Key){span_hash(span_of(name))};
}

const Row *probe_row(const Snapshot *snapshot, const char *name)
{
    return table_find(snapshot_table(snapshot, &probe_table), probe_key(name));
}
