#include "collectors/storage/disk_sysfs.h"

#include "tables/disk.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Folder {
    char path[96];
} Folder;

// A slash in a name, as in cciss/c0d0, is a '!' there.
static Folder folder_named(const char *name)
{
    static const char parent[] = "sys/block/";
    Folder folder;
    snprintf(folder.path, sizeof folder.path, "%s%s", parent, name);
    for (char *slash = folder.path + strlen(parent); (slash = strchr(slash, '/')) != NULL;) {
        *slash = '!';
    }
    return folder;
}

static Folder folder_of(const Row *row)
{
    return folder_named(row_text(row, DISK_NAME));
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

void disk_list_members(KernelFiles *files, const char *name, Buffer *members)
{
    DIR *directory = kernel_open_directory(files, "%s/slaves", folder_named(name).path);
    if (directory == NULL) {
        return;
    }
    ARRAY_OF(char *) names = {};
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        if (entry->d_name[0] != '.') {
            ARRAY_PUSH(&names, copy_string(entry->d_name));
        }
    }
    closedir(directory);
    ARRAY_SORT(&names, compare_names);
    for (size_t index = 0; index < names.count; index++) {
        buffer_printf(members, "%s%s", index > 0 ? " " : "", names.items[index]);
        free(names.items[index]);
    }
    free(names.items);
}

static void read_members(KernelFiles *files, Row *row)
{
    Buffer below = {};
    disk_list_members(files, row_text(row, DISK_NAME), &below);
    if (below.length > 0) {
        row_set_text(row, DISK_BELOW, buffer_span(&below));
        row_set(row, DISK_KIND, DISK_KIND_STACKED);
    }
    buffer_free(&below);
}

static void set_flag(Row *row, ColumnId column, bool is_so)
{
    if (is_so) {
        row_set(row, column, true);
    } else {
        row_forget(row, column);
    }
}

// Without a medium, floppy and optical drives keep the made-up sizes that they start with.
static bool is_empty(KernelFiles *files, const Row *row)
{
    enum { NO_FLOPPY_SECTORS = 8, NO_DISC_SECTORS = 0x1fffff };
    const Span name = span_of(row_text(row, DISK_NAME));
    const Folder folder = folder_of(row);
    uint64_t sectors = 0;
    uint64_t is_removable = 0;
    if (!kernel_read_number(files, &sectors, "%s/size", folder.path)) {
        return false;
    }
    if (sectors > 0) {
        return (span_starts_with(name, "fd") && sectors == NO_FLOPPY_SECTORS) ||
               (span_starts_with(name, "sr") && sectors == NO_DISC_SECTORS);
    }
    // A fixed disk that has died has no size either.
    return span_starts_with(name, "nbd") || span_starts_with(name, "loop") ||
           (kernel_read_number(files, &is_removable, "%s/removable", folder.path) && is_removable);
}

// multipathd gives its devices such a UUID, and often such a name.
static void read_mapper_facts(KernelFiles *files, Row *row)
{
    const Folder folder = folder_of(row);
    kernel_read_cell(files, row, DISK_MAPPER_NAME, "%s/dm/name", folder.path);
    const char *name = row_text(row, DISK_MAPPER_NAME);
    Span uuid;
    if (kernel_read(files, &uuid, "%s/dm/uuid", folder.path)) {
        set_flag(row, DISK_IS_MULTIPATH, span_starts_with(uuid, "mpath-"));
    } else if (name != NULL) {
        set_flag(row, DISK_IS_MULTIPATH, span_starts_with(span_of(name), "mpath"));
    }
}

void disk_read_facts(KernelFiles *files, Row *row)
{
    const Folder folder = folder_of(row);
    kernel_read_cell(files, row, DISK_ROTATIONAL, "%s/queue/rotational", folder.path);
    if (row_number(row, DISK_KIND) == DISK_KIND_LOOP) {
        kernel_read_cell(files, row, DISK_BACKING_FILE, "%s/loop/backing_file", folder.path);
        set_flag(row, DISK_IS_EMPTY, !row_knows(row, DISK_BACKING_FILE) && is_empty(files, row));
        return;
    }
    read_members(files, row);
    if (row_number(row, DISK_KIND) == DISK_KIND_STACKED) {
        read_mapper_facts(files, row);
    } else {
        set_flag(row, DISK_IS_EMPTY, is_empty(files, row));
    }
}

// SCSI's states, and those of an NVMe controller.
void disk_read_path_state(KernelFiles *files, Row *row)
{
    static const char *const states[] = {"offline", "transport-offline", "cancel",  "deleted",
                                         "dead",    "connecting",        "deleting"};
    Span text;
    bool is_offline = false;
    if (kernel_read(files, &text, "%s/device/state", folder_of(row).path)) {
        for (size_t index = 0; index < LENGTH_OF(states); index++) {
            is_offline |= span_starts_with(text, states[index]);
        }
    }
    set_flag(row, DISK_IS_OFFLINE, is_offline);
}

DiskErrorSource disk_error_source(KernelFiles *files, const Row *row)
{
    const Folder folder = folder_of(row);
    switch (row_number(row, DISK_KIND)) {
    case DISK_KIND_DISK:
        return kernel_path_exists(files, "%s/device/ioerr_cnt", folder.path)
                   ? DISK_COUNTS_SCSI_ERRORS
                   : DISK_COUNTS_NO_ERRORS;
    case DISK_KIND_STACKED:
        return kernel_path_exists(files, "%s/md", folder.path) ? DISK_COUNTS_ARRAY_ERRORS
                                                               : DISK_COUNTS_NO_ERRORS;
    default:
        return DISK_COUNTS_NO_ERRORS;
    }
}

static void read_scsi_counter(KernelFiles *files, Row *row, ColumnId column, const char *name)
{
    Span text;
    uint64_t count = 0;
    row_forget(row, column);
    if (kernel_read(files, &text, "%s/device/%s", folder_of(row).path, name) &&
        span_take_hex(&text, &count)) {
        row_set(row, column, count);
    }
}

// Each member counts the read errors that the array has corrected on it.
static void read_array_state(KernelFiles *files, Row *row)
{
    const Folder folder = folder_of(row);
    kernel_read_cell(files, row, DISK_MISSING_MEMBERS, "%s/md/degraded", folder.path);
    kernel_read_cell(files, row, DISK_SYNC_ACTION, "%s/md/sync_action", folder.path);
    row_forget(row, DISK_ERRORS);
    DIR *directory = kernel_open_directory(files, "%s/md", folder.path);
    if (directory == NULL) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        uint64_t count = 0;
        if (span_starts_with(span_of(entry->d_name), "dev-") &&
            kernel_read_number(files, &count, "%s/md/%s/errors", folder.path, entry->d_name)) {
            row_add(row, DISK_ERRORS, count);
        }
    }
    closedir(directory);
}

void disk_read_errors(KernelFiles *files, Row *row, DiskErrorSource source)
{
    if (source == DISK_COUNTS_SCSI_ERRORS) {
        read_scsi_counter(files, row, DISK_ERRORS, "ioerr_cnt");
        read_scsi_counter(files, row, DISK_TIMEOUTS, "iotmo_cnt");
    } else if (source == DISK_COUNTS_ARRAY_ERRORS) {
        read_array_state(files, row);
    }
}
