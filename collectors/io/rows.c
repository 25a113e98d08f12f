#include "collectors/io/rows.h"

#include "tables/io.h"

#include <ctype.h>
#include <stdio.h>

// In one interval. More would swell every recording, and the rules' memory of the last minute.
enum { MOST_FILE_ROWS = 512 };

// A sync counts as a request, and a request as 64 KiB.
static uint64_t weight_of(const IoEntry *entry)
{
    const IoAmounts *amounts = &entry->amounts;
    return amounts->read_bytes + amounts->written_bytes +
           ((amounts->requests + amounts->syncs) << 16);
}

static int compare_weights(const void *left, const void *right)
{
    return COMPARE(weight_of(right), weight_of(left));
}

typedef struct DevicePath {
    char text[64];
} DevicePath;

static const char device_folder[] = "/dev/";

// As the kernel names it: sda1, but nvme0n1p1.
static DevicePath path_of_device(const IoDevice *device)
{
    const int length = (int)strnlen(device->disk, sizeof device->disk);
    const bool is_parted =
        device->partition != 0 && length > 0 && isdigit((unsigned char)device->disk[length - 1]);
    DevicePath path;
    snprintf(path.text, sizeof path.text, "%s%.*s%s%.0u", device_folder, length, device->disk,
             is_parted ? "p" : "", device->partition);
    return path;
}

static void add_row(Tracing *tracing, const IoEntry *entry, const char *file)
{
    const DevicePath device = path_of_device(&entry->device);
    const char *device_name = device.text + strlen(device_folder);
    const uint64_t identity[] = {entry->owner.id, entry->is_passed_on,
                                 span_hash(span_of(device_name)),
                                 file != NULL ? span_hash(span_of(file)) : 0};
    const Key key = {owner_pid(&entry->owner),
                     span_hash((Span){(const char *)identity, sizeof identity})};
    Row *row = tracing_row(tracing, key);
    row_set_owner(row, IO_PID, &entry->owner);
    if (!row_knows(row, IO_DISK)) {
        row_set_text(row, IO_DISK, (Span){entry->device.disk, sizeof entry->device.disk});
        row_set_string(row, IO_PARTITION, entry->device.partition != 0 ? device_name : NULL);
        row_set_string(row, IO_FILE, file);
        row_set(row, IO_IS_PASSED_ON, entry->is_passed_on);
    }
    row_add(row, IO_READ_BYTES, entry->amounts.read_bytes);
    row_add(row, IO_WRITE_BYTES, entry->amounts.written_bytes);
    row_add(row, IO_REQUESTS, entry->amounts.requests);
    row_add(row, IO_WAIT, entry->amounts.wait_nanoseconds);
    row_add(row, IO_SYNCS, entry->amounts.syncs);
    row_add(row, IO_SYNC_WAIT, entry->amounts.sync_nanoseconds);
}

void io_rows_add(Tracing *tracing, IoEntries *entries, FileNames *names,
                 const Collection *collection)
{
    ARRAY_SORT(entries, compare_weights);
    size_t file_rows = 0;
    for (size_t index = 0; index < entries->count; index++) {
        const IoEntry *entry = &entries->items[index];
        if (entry->file == IO_NO_FILE) {
            add_row(tracing, entry, NULL);
        } else if (is_raw_device(entry->file)) {
            const DevicePath opened = path_of_device(&entry->opened_device);
            add_row(tracing, entry, opened.text);
        } else if (file_names_know(names, entry->file) && file_rows++ < MOST_FILE_ROWS) {
            const FileUser user = {(int32_t)owner_pid(&entry->owner), (int32_t)entry->owner.parent};
            add_row(tracing, entry, file_names_path(names, collection, entry->file, user));
        } else {
            add_row(tracing, entry, IO_MANY_FILES);
        }
    }
}
