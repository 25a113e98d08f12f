#include "collectors/storage/disk_names.h"

#include <inttypes.h>

DiskKind disk_kind_by_name(Span name)
{
    static const struct {
        const char *prefix;
        DiskKind kind;
    } kinds[] = {
        {"dm-", DISK_KIND_STACKED},  {"md", DISK_KIND_STACKED}, {"bcache", DISK_KIND_STACKED},
        {"drbd", DISK_KIND_STACKED}, {"zd", DISK_KIND_STACKED}, {"loop", DISK_KIND_LOOP},
        {"zram", DISK_KIND_MEMORY},  {"ram", DISK_KIND_MEMORY},
    };
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        if (span_starts_with(name, kinds[index].prefix)) {
            return kinds[index].kind;
        }
    }
    return DISK_KIND_DISK;
}

bool disk_multipath_head_name(Span name, Buffer *head)
{
    uint64_t subsystem = 0;
    uint64_t controller = 0;
    uint64_t space = 0;
    if (!span_take_prefix(&name, "nvme") || !span_take_unsigned(&name, &subsystem) ||
        !span_take_prefix(&name, "c") || !span_take_unsigned(&name, &controller) ||
        !span_take_prefix(&name, "n") || !span_take_unsigned(&name, &space)) {
        return false;
    }
    buffer_printf(head, "nvme%" PRIu64 "n%" PRIu64, subsystem, space);
    return true;
}
