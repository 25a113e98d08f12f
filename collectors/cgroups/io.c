// A request may be counted again at each device that it passes, as below dm-linear and md, where a
// mirror counts it at every member. Or it may not, as below multipath and zvols. So a device adds
// only what the devices above it do not explain.
//
// That has to be worked out from rises: among totals, old I/O at a disk would hide new I/O above.
#include "collectors/cgroups/io.h"

#include "tables/cgroup.h"

#include <stdlib.h>
#include <sys/param.h>

typedef struct IoCounts {
    uint64_t of[IO_LIMIT_KINDS];
} IoCounts;

typedef struct Listed {
    Key number;
    const CgroupDevice *device;
    IoCounts counts;
    uint64_t rise; // of one kind, less what is explained
} Listed;

typedef struct IoListing {
    ARRAY_OF(Listed) devices; // each before those that it lies on
    KeyMap by_name;
} IoListing;

void cgroup_io_free(void *value)
{
    CgroupIo *io = value;
    if (io != NULL) {
        io_limits_free(&io->limits);
        key_map_free(&io->counts, free);
        free(io);
    }
}

CgroupIo *cgroup_io_obtain(CgroupIo **io)
{
    *io = *io != NULL ? *io : NEW(CgroupIo);
    return *io;
}

static int compare_heights(const void *left, const void *right)
{
    return COMPARE(((const Listed *)right)->device->below.count,
                   ((const Listed *)left)->device->below.count);
}

// A device that is listed again keeps only its last counts.
static void index_devices(IoListing *listing)
{
    ARRAY_SORT(&listing->devices, compare_heights);
    for (size_t index = 0; index < listing->devices.count; index++) {
        Listed *each = &listing->devices.items[index];
        key_map_put(&listing->by_name, each->device->name, each);
    }
}

static IoListing list_devices(CgroupDevices *devices, KernelFiles *files, IoFile file, Row *scratch)
{
    IoListing listing = {};
    Span rest = file.text;
    for (Span number, text; take_device_text(&rest, &number, &text);) {
        Listed listed = {{span_hash(number)}};
        bool is_used = false;
        file.parse(scratch, file.first, text);
        for (int kind = 0; kind < IO_LIMIT_KINDS; kind++) {
            listed.counts.of[kind] = row_number(scratch, (ColumnId)(CGROUP_READ + kind));
            is_used |= listed.counts.of[kind] > 0;
        }
        listed.device = is_used ? cgroup_device(devices, files, number) : NULL;
        if (is_used && listed.device->role != DEVICE_PATH) {
            ARRAY_PUSH(&listing.devices, listed);
        }
    }
    index_devices(&listing);
    return listing;
}

static uint64_t excess(uint64_t amount, uint64_t over)
{
    return amount - MIN(amount, over);
}

// A count falls when a new device takes an old number, or when v1's are reset.
static void take_rises(CgroupIo *io, const IoListing *listing, int kind)
{
    size_t cursor = 0;
    for (Listed *each; (each = key_map_next(&listing->by_name, &cursor)) != NULL;) {
        IoCounts *before = key_map_get_or_add(&io->counts, each->number, sizeof *before);
        const uint64_t count = each->counts.of[kind];
        each->rise = excess(count, before->of[kind]);
        before->of[kind] = count;
    }
}

static void explain_those_below(const IoListing *listing, const Listed *upper)
{
    for (size_t index = 0; upper->rise > 0 && index < upper->device->below.count; index++) {
        Listed *lower = key_map_get(&listing->by_name, upper->device->below.items[index]);
        if (lower != NULL && lower != upper) {
            lower->rise = excess(lower->rise, upper->rise);
        }
    }
}

// What a loop device is given can lie in the cache for a while, but only as dirty pages.
static uint64_t rise_of_all(CgroupIo *io, const IoListing *listing, int kind, uint64_t dirty_bytes)
{
    take_rises(io, listing, kind);
    uint64_t placed = 0;
    uint64_t unplaced = 0;
    for (size_t index = 0; index < listing->devices.count; index++) {
        const Listed *each = &listing->devices.items[index];
        *(each->device->role == DEVICE_UNPLACED ? &unplaced : &placed) += each->rise;
        explain_those_below(listing, each);
    }
    if (CGROUP_READ + kind != CGROUP_WRITTEN) {
        return MAX(placed, unplaced);
    }
    const uint64_t expected = unplaced + io->unpassed_bytes;
    io->unpassed_bytes = MIN(excess(expected, placed), dirty_bytes);
    return unplaced + excess(placed, expected);
}

void cgroup_io_count(CgroupIo **io, CgroupDevices *devices, KernelFiles *files, IoFile file,
                     Row *row)
{
    Row *scratch = row_new(&cgroup_table, (Key){});
    file.parse(scratch, file.first, span_of("")); // This marks the file's columns.
    IoListing listing = list_devices(devices, files, file, scratch);
    CgroupIo *kept = listing.devices.count > 0 ? cgroup_io_obtain(io) : *io;
    for (int kind = 0; kind < IO_LIMIT_KINDS; kind++) {
        const ColumnId column = (ColumnId)(CGROUP_READ + kind);
        if (row_knows(scratch, column) && kept == NULL) {
            row_set(row, column, 0);
        } else if (row_knows(scratch, column)) {
            kept->totals[kind] += rise_of_all(kept, &listing, kind, row_number(row, CGROUP_DIRTY));
            row_set(row, column, kept->totals[kind]);
        }
    }
    free(listing.devices.items);
    key_map_free(&listing.by_name, NULL);
    row_release(scratch);
}
