#include "collectors/cgroups/devices.h"

#include "collectors/storage/disk_names.h"

#include <stdlib.h>

void cgroup_devices_free(CgroupDevices *devices)
{
    key_map_free(&devices->kinds_by_number, free);
    buffer_free(&devices->all_lines);
    buffer_free(&devices->lines);
}

static DiskKind read_kind(KernelFiles *files, Span number)
{
    Span target;
    if (!kernel_read_link(files, &target, "sys/dev/block/%.*s", (int)number.length, number.bytes)) {
        return DISK_KIND_DISK;
    }
    return disk_kind_by_name(span_of(basename(target.bytes)));
}

static DiskKind kind_of(CgroupDevices *devices, KernelFiles *files, Span number)
{
    const Key key = {span_hash(number)};
    DiskKind *kind = key_map_get(&devices->kinds_by_number, key);
    if (kind == NULL) {
        kind = NEW(DiskKind);
        *kind = read_kind(files, number);
        key_map_put(&devices->kinds_by_number, key, kind);
    }
    return *kind;
}

static bool passes_requests_on(DiskKind kind)
{
    return kind == DISK_KIND_STACKED || kind == DISK_KIND_LOOP;
}

Span without_upper_devices(CgroupDevices *devices, KernelFiles *files, Span text)
{
    devices->all_lines.length = 0;
    buffer_append(&devices->all_lines, text.bytes, text.length);
    text = buffer_span(&devices->all_lines);
    devices->lines.length = 0;
    for (Span line, number; span_take_line(&text, &line);) {
        Span words = line;
        if (span_take_word(&words, &number) &&
            !passes_requests_on(kind_of(devices, files, number))) {
            buffer_append(&devices->lines, line.bytes, line.length);
            buffer_append_byte(&devices->lines, '\n');
        }
    }
    return buffer_span(&devices->lines);
}
