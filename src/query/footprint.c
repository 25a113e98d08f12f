#include "query/footprint.h"

#include "model/evaluate.h"
#include "tables/memory.h"
#include "tables/task.h"

Footprint footprint_of(const Reading *process)
{
    const double shared_pss = reading_current(process, TASK_PROPORTIONAL_SHARED);
    const double whole_bytes[] = {
        [FOOTPRINT_OWN] = reading_number(process, &task_own_bytes),
        [FOOTPRINT_SHARED] = reading_current(process, TASK_SHARED),
        [FOOTPRINT_SWAP] = reading_current(process, TASK_SWAP),
    };
    const double proportional_bytes[] = {
        [FOOTPRINT_OWN] = reading_current(process, TASK_PROPORTIONAL) - shared_pss,
        [FOOTPRINT_SHARED] = shared_pss,
        [FOOTPRINT_SWAP] = reading_current(process, TASK_PROPORTIONAL_SWAP),
    };
    Footprint footprint = {};
    for (FootprintKind kind = 0; kind < FOOTPRINT_KIND_COUNT; kind++) {
        const double whole = known_or_zero(whole_bytes[kind]);
        const bool is_measured = !isnan(proportional_bytes[kind]);
        // The PSS can be the older of the two.
        footprint.parts[kind] =
            (FootprintPart){is_measured ? fmin(proportional_bytes[kind], whole) : 0,
                            is_measured ? 0 : whole, whole};
        footprint.processes |= whole > 0;
        footprint.has_unmeasured |= whole > 0 && !is_measured;
    }
    return footprint;
}

void footprint_add(Footprint *footprint, const Footprint *more)
{
    for (FootprintKind kind = 0; kind < FOOTPRINT_KIND_COUNT; kind++) {
        FootprintPart *part = &footprint->parts[kind];
        part->proportional_bytes += more->parts[kind].proportional_bytes;
        part->unmeasured_bytes += more->parts[kind].unmeasured_bytes;
        part->largest_bytes = fmax(part->largest_bytes, more->parts[kind].largest_bytes);
    }
    footprint->processes += more->processes;
    footprint->has_unmeasured |= more->has_unmeasured;
}

// Together they hold no more than the machine has of that kind, and no less than one of them does.
static double bytes_of(const Footprint *footprint, FootprintKind kind, const Sample *sample)
{
    static const Field *const of_machine[] = {
        [FOOTPRINT_OWN] = &memory_anonymous_bytes,
        [FOOTPRINT_SHARED] = &memory_mapped_bytes,
        [FOOTPRINT_SWAP] = &memory_swap_used_bytes,
    };
    const FootprintPart *part = &footprint->parts[kind];
    const double machine_bytes = sample_number(sample, of_machine[kind]);
    const double most_bytes = machine_bytes >= part->largest_bytes ? machine_bytes : INFINITY;
    return fmax(part->largest_bytes, fmin(part->proportional_bytes + part->unmeasured_bytes,
                                          fmax(most_bytes, part->proportional_bytes)));
}

// The earlier level moves along, so that the correction is no growth.
static void set_level(Row *now, Row *before, ColumnId column, double level)
{
    if (row_knows(now, column)) {
        const double rise = (double)row_number(now, column) - (double)row_number(before, column);
        row_set(now, column, (uint64_t)round(level));
        row_set(before, column, (uint64_t)at_least_zero(round(level) - rise));
    }
}

void footprint_apply(const Footprint *footprint, const Sample *sample, Row *now, Row *before)
{
    if (footprint->has_unmeasured) {
        row_forget(now, TASK_PROPORTIONAL);
    }
    row_set(now, TASK_MAY_OVERCOUNT, footprint->has_unmeasured && footprint->processes > 1);
    if (footprint->processes > 1) {
        const double page_bytes = sample_moment(sample)->page_bytes;
        const double own_bytes = bytes_of(footprint, FOOTPRINT_OWN, sample);
        const double shared_bytes = bytes_of(footprint, FOOTPRINT_SHARED, sample);
        const double swap_bytes = bytes_of(footprint, FOOTPRINT_SWAP, sample);
        set_level(now, before, TASK_RESIDENT, (own_bytes + shared_bytes) / page_bytes);
        set_level(now, before, TASK_SHARED, shared_bytes / page_bytes);
        set_level(now, before, TASK_SWAP, swap_bytes / BYTES_PER_KIB);
    }
}
