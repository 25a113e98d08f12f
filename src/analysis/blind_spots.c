// What could not be checked, so that blindness never reads as health.
#include "analysis/checklist.h"
#include "diagnose/leaders.h"
#include "tables/cgroup_path.h"
#include "tables/checklist.h"
#include "tables/collector.h"
#include "tables/filesystem.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/system.h"

Row *blind_spots_add(Table *spots, const char *subject, const char *reason, const char *advice)
{
    Row *row = table_append(spots);
    row_set_string(row, BLIND_SPOT_SUBJECT, subject);
    row_set_string(row, BLIND_SPOT_REASON, reason);
    row_set_string(row, BLIND_SPOT_ADVICE, advice);
    return row;
}

static void add_collectors(Table *spots, const Sample *sample)
{
    const Readings *collectors = sample_table(sample, &collector_table);
    for (size_t index = 0; index < collectors->count; index++) {
        const Reading *collector = &collectors->items[index];
        const int64_t state = row_signed(collector->now, COLLECTOR_STATE);
        const char *reason = reading_text(collector, &collector_reason);
        if (state != COLLECTOR_OK && state != COLLECTOR_IDLE) {
            blind_spots_add(spots, reading_text(collector, &collector_name),
                            reason != NULL ? reason : reading_text(collector, &collector_state),
                            reading_text(collector, &collector_advice));
        }
    }
}

static void add_unrated_links(Table *spots, const Sample *sample)
{
    const Readings *links = sample_table(sample, &net_table);
    for (size_t index = 0; index < links->moved_count; index++) {
        const Reading *link = moved_reading(links, index);
        if (reading_number(link, &net_outer) > 0 && reading_number(link, &net_bytes_per_s) > 0 &&
            !reading_knows(link, &net_speed_bytes_per_s)) {
            blind_spots_add(spots, reading_text(link, &net_name),
                            "it tells no speed, so only drops and queues can show that it is full",
                            NULL);
        }
    }
}

static void add_silent_mounts(Table *spots, const Sample *sample)
{
    const Readings *filesystems = sample_table(sample, &filesystem_table);
    for (size_t index = 0; index < filesystems->count; index++) {
        const Reading *filesystem = &filesystems->items[index];
        if (reading_number(filesystem, &filesystem_stale_seconds) > 0) {
            blind_spots_add(spots, reading_text(filesystem, &filesystem_mount),
                            "it does not answer when asked for its size", NULL);
        }
    }
}

Table *blind_spots_of(const Sample *sample)
{
    Table *spots = table_new(&blind_spot_table);
    if (isnan(sample_number(sample, &system_busy_pct))) {
        blind_spots_add(spots, "CPU",
                        sample_seconds(sample) > 0
                            ? "its counters cannot be read, or stand still"
                            : "rates need two samples with time between them",
                        NULL);
    }
    if (isnan(sample_number(sample, &memory_used_pct))) {
        blind_spots_add(spots, "memory", "its use cannot be read", NULL);
    }
    if (cgroup_own_container_in(sample) != NULL) {
        blind_spots_add(spots, "the host",
                        "a container may not see other processes, mounts and networks",
                        "run on the host");
    }
    add_collectors(spots, sample);
    add_unrated_links(spots, sample);
    add_silent_mounts(spots, sample);
    return spots;
}

const Reading *vital_blind_spot(const Sample *sample)
{
    const Readings *spots = sample_table(sample, &blind_spot_table);
    for (size_t index = 0; index < spots->count; index++) {
        if (row_number(spots->items[index].now, BLIND_SPOT_IS_VITAL) != 0) {
            return &spots->items[index];
        }
    }
    return NULL;
}
