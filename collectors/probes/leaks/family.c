#include "collectors/probes/leaks/family.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"

#include <stdlib.h>

static const int64_t shortest_listing_rest_nanoseconds = 500 * NANOSECONDS_PER_MILLISECOND;
static const int64_t shortest_reading_rest_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;
// A shell exits just after its command, whose blocks must still be there for the results.
static const double grace_seconds = 0.4;
// On a crowded machine the rests grow to this many times what the work took.
static const int REST_PER_COST = 100;

void family_free(TargetFamily *family)
{
    key_map_free(&family->relatives, free);
    key_map_free(&family->ended_spaces, NULL);
}

static Relative *relative_of(TargetFamily *family, pid_t pid, double seconds)
{
    Relative *relative =
        key_map_get_or_add(&family->relatives, (Key){(uint64_t)pid}, sizeof *relative);
    if (relative->pid == 0) {
        *relative = (Relative){pid, ++family->last_space, .seen_seconds = seconds};
    }
    return relative;
}

Relative *family_hear_of(TargetFamily *family, pid_t pid, uint64_t exec_count, double seconds)
{
    Relative *relative = relative_of(family, pid, seconds);
    if (relative->exec_count != 0 && relative->exec_count != exec_count) {
        key_map_put(&family->ended_spaces, (Key){relative->space}, family);
        *relative = (Relative){pid, ++family->last_space, .seen_seconds = seconds,
                               .has_breakpoints = relative->has_breakpoints};
    }
    relative->exec_count = exec_count;
    return relative;
}

static void list_processes(TargetFamily *family, double seconds)
{
    PidList pids = {};
    probe_target_processes(&family->target, &pids);
    for (size_t index = 0; index < pids.count; index++) {
        const Key key = {(uint64_t)pids.items[index]};
        if (key_map_get(&family->relatives, key) != NULL ||
            !task_is_gone(process_living_id(pids.items[index]))) {
            relative_of(family, pids.items[index], seconds);
        }
    }
    free(pids.items);
}

// False for a process that has exited.
static bool add_memory(Relative *relative, Buffer *text, double *own_bytes, double *data_bytes)
{
    uint64_t resident_kib = 0;
    uint64_t swapped_kib = 0;
    uint64_t data_kib = 0;
    if (!process_file_read(process_living_id(relative->pid), "status", text) ||
        !span_find_number(buffer_span(text), "RssAnon:", &resident_kib)) {
        return false;
    }
    span_find_number(buffer_span(text), "VmSwap:", &swapped_kib);
    span_find_number(buffer_span(text), "VmData:", &data_kib);
    relative->latest_bytes = (resident_kib + swapped_kib) << 10;
    relative->first_bytes =
        relative->first_bytes != 0 ? relative->first_bytes : relative->latest_bytes;
    *own_bytes += (double)relative->latest_bytes;
    *data_bytes += (double)(data_kib << 10);
    return true;
}

// While a process that had much of the memory has only just exited, the levels stay as they were.
static void read_memory(TargetFamily *family, double seconds)
{
    Buffer text = {};
    double own_bytes = 0;
    double data_bytes = 0;
    double exited_bytes = 0;
    KeyMapSweep sweep = {&family->relatives};
    for (Relative *relative; (relative = key_map_sweep_next(&sweep)) != NULL;) {
        if (add_memory(relative, &text, &own_bytes, &data_bytes)) {
            relative->gone_seconds = 0;
            continue;
        }
        relative->gone_seconds = relative->gone_seconds > 0 ? relative->gone_seconds : seconds;
        if (relative->pid != family->target.pid &&
            seconds - relative->gone_seconds > grace_seconds) {
            key_map_put(&family->ended_spaces, (Key){relative->space}, family);
            free(key_map_sweep_remove(&sweep));
        } else {
            exited_bytes += (double)relative->latest_bytes;
        }
    }
    if (exited_bytes < own_bytes) {
        level_set(&family->own_bytes, seconds, own_bytes);
        level_set(&family->data_bytes, seconds, data_bytes);
        family->ended_seconds = 0;
    } else if (family->ended_seconds == 0) {
        family->ended_seconds = seconds;
    }
    buffer_free(&text);
}

void family_refresh(TargetFamily *family, double seconds)
{
    if (pace_begin(&family->listing)) {
        list_processes(family, seconds);
        pace_end_within(&family->listing, REST_PER_COST, shortest_listing_rest_nanoseconds,
                        INT64_MAX);
    }
    if (pace_begin(&family->reading)) {
        read_memory(family, seconds);
        pace_end_within(&family->reading, REST_PER_COST, shortest_reading_rest_nanoseconds,
                        INT64_MAX);
    }
}

bool family_is_growing(const TargetFamily *family, double seconds)
{
    const ByteLevel *own = &family->own_bytes;
    const ByteLevel *data = &family->data_bytes;
    return own->latest > level_floor(own, seconds / 2) ||
           data->latest > level_floor(data, seconds / 2);
}

static int compare_growth(const void *left, const void *right)
{
    const Relative *first = *(Relative *const *)left;
    const Relative *second = *(Relative *const *)right;
    return COMPARE((int64_t)(second->latest_bytes - second->first_bytes),
                   (int64_t)(first->latest_bytes - first->first_bytes));
}

Relatives family_by_growth(const TargetFamily *family)
{
    Relatives living = {};
    size_t cursor = 0;
    for (Relative *relative; (relative = key_map_next(&family->relatives, &cursor)) != NULL;) {
        if (relative->gone_seconds == 0) {
            ARRAY_PUSH(&living, relative);
        }
    }
    ARRAY_SORT(&living, compare_growth);
    return living;
}
