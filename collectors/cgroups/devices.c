#include "collectors/cgroups/devices.h"

#include "base/clock.h"
#include "collectors/cgroups/texts.h"
#include "collectors/storage/disk_names.h"
#include "collectors/storage/disk_sysfs.h"

#include <stdlib.h>

static const int64_t lifetime_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

static void free_device(void *device)
{
    free(((CgroupDevice *)device)->below.items);
    free(device);
}

void cgroup_devices_free(CgroupDevices *devices)
{
    key_map_free(&devices->by_number, free_device);
    buffer_free(&devices->text);
}

void cgroup_devices_expire(CgroupDevices *devices, const Collection *collection)
{
    const int64_t now = collection->moment->uptime_nanoseconds;
    if (!collection->is_live || now >= devices->expiry_nanoseconds) {
        key_map_free(&devices->by_number, free_device);
        devices->expiry_nanoseconds = now + lifetime_nanoseconds;
    }
}

Span cgroup_devices_keep(CgroupDevices *devices, Span text)
{
    devices->text.length = 0;
    buffer_append(&devices->text, text.bytes, text.length);
    return buffer_span(&devices->text);
}

// Its disk's name for a partition, and otherwise its own. The caller frees it.
static char *whole_name(KernelFiles *files, Span name)
{
    Span parent;
    const bool is_partition =
        disk_parent_name(name, &parent) &&
        kernel_path_exists(files, "sys/block/%.*s", (int)parent.length, parent.bytes);
    const Span whole = is_partition ? parent : name;
    return format_string("%.*s", (int)whole.length, whole.bytes);
}

// False if it is there already.
static bool add_below(CgroupDevice *device, const char *name)
{
    const Key key = {span_hash(span_of(name))};
    for (size_t index = 0; index < device->below.count; index++) {
        if (key_equals(device->below.items[index], key)) {
            return false;
        }
    }
    ARRAY_PUSH(&device->below, key);
    return true;
}

static void add_members(CgroupDevice *device, KernelFiles *files, const char *upper)
{
    Buffer members = {};
    disk_list_members(files, upper, &members);
    Span rest = buffer_span(&members);
    for (Span member; span_take_word(&rest, &member);) {
        char *name = whole_name(files, member);
        if (add_below(device, name)) {
            add_members(device, files, name);
        }
        free(name);
    }
    buffer_free(&members);
}

static DeviceRole role_by_name(Span name)
{
    Buffer head = {};
    const bool is_path = disk_multipath_head_name(name, &head);
    buffer_free(&head);
    if (is_path) {
        return DEVICE_PATH;
    }
    const DiskKind kind = disk_kind_by_name(name);
    return kind == DISK_KIND_STACKED || kind == DISK_KIND_LOOP ? DEVICE_UNPLACED : DEVICE_END;
}

static void look_up(CgroupDevice *device, KernelFiles *files, Span number)
{
    Span target;
    if (!kernel_read_link(files, &target, "sys/dev/block/%.*s", (int)number.length, number.bytes)) {
        device->role = span_equals(number, "(unknown)") ? DEVICE_PATH : DEVICE_END;
        device->name = (Key){span_hash(number)};
        return;
    }
    char *name = copy_string(basename(target.bytes));
    char *whole = whole_name(files, span_of(name));
    if (strcmp(whole, name) != 0) {
        add_below(device, whole);
    }
    add_members(device, files, whole);
    device->name = (Key){span_hash(span_of(name))};
    device->role = device->below.count > 0 ? DEVICE_STACKED : role_by_name(span_of(name));
    free(whole);
    free(name);
}

const CgroupDevice *cgroup_device(CgroupDevices *devices, KernelFiles *files, Span number)
{
    const Key key = {span_hash(number)};
    CgroupDevice *device = key_map_get(&devices->by_number, key);
    if (device == NULL) {
        device = NEW(CgroupDevice);
        look_up(device, files, number);
        key_map_put(&devices->by_number, key, device);
    }
    return device;
}

bool lists_a_disk(CgroupDevices *devices, KernelFiles *files, Span text)
{
    for (Span number, counts; take_device_text(&text, &number, &counts);) {
        if (cgroup_device(devices, files, number)->role == DEVICE_END) {
            return true;
        }
    }
    return false;
}
