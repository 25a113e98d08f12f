#include "collectors/cgroups/devices.h"

#include "collectors/storage/disk_names.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void cgroup_devices_free(CgroupDevices *devices)
{
    key_map_free(&devices->kinds_by_number, free);
    buffer_free(&devices->lines);
}

static DiskKind read_kind(KernelFiles *files, Span number)
{
    char link[64];
    char target[PATH_MAX] = "";
    snprintf(link, sizeof link, "sys/dev/block/%.*s", (int)number.length, number.bytes);
    const bool is_linked = readlinkat(kernel_root(files), link, target, sizeof target - 1) > 0;
    return is_linked ? disk_kind_by_name(span_of(basename(target))) : DISK_KIND_DISK;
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
