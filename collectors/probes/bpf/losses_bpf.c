#include "collectors/probes/bpf/losses.h"

#include "model/format.h"

#include <bpf/bpf.h>

uint64_t note_lost_events(ProbeResults *results, uint64_t count, const char *reason)
{
    if (count > 0) {
        probe_results_note(results, "%s %s lost, because %s.",
                           format_quantity(UNIT_COUNT, (double)count).text,
                           count == 1 ? "event was" : "events were", reason);
    }
    return count;
}

uint64_t note_missed_events(ProbeResults *results, const struct bpf_object *object)
{
    uint64_t missed = 0;
    struct bpf_program *program = NULL;
    while ((program = bpf_object__next_program(object, program)) != NULL) {
        struct bpf_prog_info info = {};
        uint32_t length = sizeof info;
        if (bpf_program__autoload(program) &&
            bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &length) == 0) {
            missed += info.recursion_misses;
        }
    }
    return note_lost_events(results, missed, "the probe was interrupted");
}
