#include "tables/disk.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *kind_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [DISK_KIND_DISK] = "disk",       [DISK_KIND_PARTITION] = "partition",
        [DISK_KIND_STACKED] = "stacked", [DISK_KIND_LOOP] = "loop",
        [DISK_KIND_MEMORY] = "memory",
    };
    return reading_choice(reading, DISK_KIND, names, LENGTH_OF(names));
}

static Span without_final_digits(Span name)
{
    while (name.length > 0 && name.bytes[name.length - 1] >= '0' &&
           name.bytes[name.length - 1] <= '9') {
        name.length--;
    }
    return name;
}

// A 'p' is put between two numbers, so sdp1 belongs to sdp.
bool disk_parent_name(Span name, Span *parent)
{
    *parent = without_final_digits(name);
    if (parent->length == name.length) {
        return false;
    }
    if (span_ends_with(*parent, "p")) {
        const Span shorter = {parent->bytes, parent->length - 1};
        *parent = without_final_digits(shorter).length < shorter.length ? shorter : *parent;
    }
    return true;
}

static bool is_real_disk(const Row *row)
{
    return row_signed(row, DISK_KIND) == DISK_KIND_DISK;
}

DEFINE_TABLE(disk, DISK_COLUMNS, DISK_FIELDS, .help = "Each block device and partition.",
             .source = "/proc/diskstats", .totalled = true, .falls_when_remade = true,
             .counts_in_total = is_real_disk);
