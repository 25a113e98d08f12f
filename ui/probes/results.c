#include "ui/probes/results.h"

#include "tables/catalog.h"
#include "tables/probes/probe.h"

#include <sys/param.h>

Sample *probe_results_sample(const Snapshot *snapshot, const Row *status)
{
    Moment moment = *snapshot_moment(snapshot);
    moment.is_baseline = false;
    Snapshot *results = snapshot_new(&moment);
    snapshot_share(results, snapshot, probe_tables());

    const int64_t elapsed =
        MIN(MAX(row_signed(status, PROBE_ELAPSED), 0), moment.uptime_nanoseconds);
    moment.uptime_nanoseconds -= elapsed;
    moment.wall_nanoseconds -= elapsed;
    const Snapshot *nothing = snapshot_new(&moment);
    Sample *sample = sample_replace(sample_new(nothing), results);
    snapshot_release(nothing);
    snapshot_release(results);
    return sample;
}
