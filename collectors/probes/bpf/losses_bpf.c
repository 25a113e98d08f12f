#include "collectors/probes/bpf/losses.h"

#include "model/format.h"

bool bpf_task_probe_check(Error *error)
{
    return bpf_probe_check(error) &&
           (libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_loop, NULL) != 0 ||
            fail(error, "this probe needs Linux 5.18 or later"));
}

void note_lost_events(ProbeResults *results, uint64_t count, const char *reason)
{
    if (count > 0) {
        probe_results_note(results, "%s %s lost, because %s.",
                           format_quantity(UNIT_COUNT, (double)count).text,
                           count == 1 ? "event was" : "events were", reason);
    }
}

void note_missed_events(ProbeResults *results, const struct bpf_object *object)
{
    note_lost_events(results, bpf_probe_missed_events(object), "the probe was interrupted");
}
