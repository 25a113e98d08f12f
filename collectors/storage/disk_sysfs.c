#include "collectors/storage/disk_sysfs.h"

#include "tables/disk.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Folder {
    char path[96];
} Folder;

// A slash in a name, as in cciss/c0d0, is a '!' there.
static Folder folder_of(const Row *row)
{
    static const char parent[] = "sys/block/";
    Folder folder;
    snprintf(folder.path, sizeof folder.path, "%s%s", parent, row_text(row, DISK_NAME));
    for (char *slash = folder.path + strlen(parent); (slash = strchr(slash, '/')) != NULL;) {
        *slash = '!';
    }
    return folder;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void read_members(KernelFiles *files, Row *row, const char *folder)
{
    DIR *directory = kernel_open_directory(files, "%s/slaves", folder);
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
    Buffer below = {};
    for (size_t index = 0; index < names.count; index++) {
        buffer_printf(&below, "%s%s", index > 0 ? " " : "", names.items[index]);
        free(names.items[index]);
    }
    if (names.count > 0) {
        row_set_text(row, DISK_BELOW, buffer_span(&below));
        row_set(row, DISK_KIND, DISK_KIND_STACKED);
    }
    buffer_free(&below);
    free(names.items);
}

void disk_read_facts(KernelFiles *files, Row *row)
{
    const Folder folder = folder_of(row);
    kernel_read_cell(files, row, DISK_ROTATIONAL, "%s/queue/rotational", folder.path);
    if (row_number(row, DISK_KIND) == DISK_KIND_LOOP) {
        kernel_read_cell(files, row, DISK_BACKING_FILE, "%s/loop/backing_file", folder.path);
        return;
    }
    read_members(files, row, folder.path);
    if (row_number(row, DISK_KIND) == DISK_KIND_STACKED) {
        kernel_read_cell(files, row, DISK_MAPPER_NAME, "%s/dm/name", folder.path);
    }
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
static void read_array_errors(KernelFiles *files, Row *row)
{
    const Folder folder = folder_of(row);
    kernel_read_cell(files, row, DISK_MISSING_MEMBERS, "%s/md/degraded", folder.path);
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
        read_array_errors(files, row);
    }
}
