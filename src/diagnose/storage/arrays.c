#include "diagnose/storage/arrays.h"

#include "diagnose/leaders.h"

#include <stdlib.h>

static bool is_syncing(const Reading *disk)
{
    const char *action = reading_text(disk, &disk_sync_action);
    return action != NULL &&
           span_lists(span_of("check repair resync recover reshape"), ' ', action);
}

// The array's own work shows at its members, and not at the array. A partition without counts
// leaves it to its disk.
static double syncing_bytes(const Reading *array)
{
    DiskList members = disks_right_below(array);
    double most = 0;
    for (size_t index = 0; index < members.count; index++) {
        const Reading *member = members.items[index];
        const bool has_counts =
            row_number(member->now, DISK_READS) + row_number(member->now, DISK_WRITES) > 0;
        const Reading *counter = has_counts ? member : fullest_below(member, &disk_io_bytes_per_s);
        most = fmax(most, bytes_at(counter, &disk_io_bytes_per_s));
    }
    free(members.items);
    return most - bytes_at(array, &disk_io_bytes_per_s);
}

static bool share_a_disk(const Reading *array, const Reading *disk)
{
    DiskList its = disks_below(array);
    DiskList own = disks_below(disk);
    bool is_so = disk_list_has(&its, disk);
    for (size_t index = 0; index < own.count; index++) {
        is_so |= disk_list_has(&its, own.items[index]);
    }
    free(its.items);
    free(own.items);
    return is_so;
}

// An array on another partition of a disk below slows it too. Arrays that share disks take turns,
// and all say that they are at work meanwhile.
const Reading *syncing_array_around(const Reading *disk)
{
    const Readings *disks = sample_table(disk->sample, &disk_table);
    Leaders hardest = {};
    for (size_t index = 0; index < disks->count; index++) {
        const Reading *array = &disks->items[index];
        if (row_knows(array->now, DISK_SYNC_ACTION) && is_syncing(array) &&
            share_a_disk(array, disk)) {
            leaders_offer(&hardest, array, syncing_bytes(array));
        }
    }
    return hardest.items[0].reading;
}

bool is_mostly_syncing(const Reading *disk)
{
    const Reading *array = syncing_array_around(disk);
    if (array == NULL) {
        return false;
    }
    const double carried =
        fmax(bytes_at(disk, &disk_io_bytes_per_s),
             bytes_at(fullest_below(disk, &disk_io_bytes_per_s), &disk_io_bytes_per_s));
    return 2 * syncing_bytes(array) >= carried;
}

void describe_sync(Finding *finding, const Reading *array, bool is_most)
{
    const char *action = reading_text(array, &disk_sync_action);
    buffer_printf(&finding->summary, " %s the %s of array ",
                  is_most ? "Most of the load is" : "It also carries",
                  strcmp(action, "recover") == 0 ? "recovery" : action);
    append_disk_name(&finding->summary, array);
    buffer_append_byte(&finding->summary, '.');
    finding_advise(finding, "See how far the array has come: cat /proc/mdstat. To slow it, lower "
                            "dev.raid.speed_limit_max.");
}
