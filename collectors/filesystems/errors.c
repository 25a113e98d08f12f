// ext4 has one count under its device's kernel name. btrfs has several for each of its devices,
// under the filesystem's UUID.
#include "collectors/filesystems/errors.h"

#include "base/clock.h"
#include "base/stat_line.h"
#include "collectors/reading/kernel_files.h"

#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// The last part of a link's target, or else of the path itself. Frees `path`.
static char *linked_name(KernelFiles *files, char *path)
{
    Span target;
    const bool is_link = kernel_read_link(files, &target, "%s", path);
    char *name = copy_string(basename(is_link ? target.bytes : path));
    free(path);
    return name;
}

static char *find_btrfs(KernelFiles *files, const char *device)
{
    DIR *listing = kernel_open_directory(files, "sys/fs/btrfs");
    if (listing == NULL) {
        return NULL;
    }
    char *path = NULL;
    for (const struct dirent *entry; path == NULL && (entry = readdir(listing)) != NULL;) {
        if (kernel_path_exists(files, "sys/fs/btrfs/%s/devices/%s", entry->d_name, device)) {
            path = format_string("sys/fs/btrfs/%s/devinfo", entry->d_name);
        }
    }
    closedir(listing);
    return path;
}

// btrfs makes its device numbers up.
char *find_device_name(KernelFiles *files, const Mount *mount)
{
    if (strcmp(mount->type, "btrfs") == 0) {
        return linked_name(files, format_string("./%s", mount->source));
    }
    if (major(mount->device) == 0) {
        return NULL;
    }
    return linked_name(
        files, format_string("sys/dev/block/%u:%u", major(mount->device), minor(mount->device)));
}

char *find_error_counts(KernelFiles *files, const Mount *mount, const char *device)
{
    if (device != NULL && span_starts_with(span_of(mount->type), "ext")) {
        return format_string("sys/fs/ext4/%s/errors_count", device);
    }
    return strcmp(mount->type, "btrfs") == 0 ? find_btrfs(files, device) : NULL;
}

// Lines such as "write_errs 0".
static bool read_btrfs(KernelFiles *files, const char *path, uint64_t *errors)
{
    DIR *listing = kernel_open_directory(files, "%s", path);
    if (listing == NULL) {
        return false;
    }
    bool is_known = false;
    *errors = 0;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        Span text;
        if (entry->d_name[0] == '.' ||
            !kernel_read(files, &text, "%s/%s/error_stats", path, entry->d_name)) {
            continue;
        }
        uint64_t count = 0;
        for (Span name; span_take_word(&text, &name) && span_take_unsigned(&text, &count);) {
            *errors += count;
            is_known = true;
        }
    }
    closedir(listing);
    return is_known;
}

bool read_error_counts(KernelFiles *files, const char *path, uint64_t *errors)
{
    return span_ends_with(span_of(path), "/devinfo")
               ? read_btrfs(files, path, errors)
               : kernel_read_number(files, errors, "%s", path);
}

// The journal's thread starts with the mount.
static bool find_mount_time(const Collection *collection, const char *device, int64_t *wall_seconds)
{
    uint64_t pid = 0;
    Span text;
    if (!kernel_read_number(collection->files, &pid, "sys/fs/ext4/%s/journal_task", device) ||
        !kernel_read(collection->files, &text, "proc/%d/stat", (int)pid) ||
        strstr(text.bytes, " (jbd2/") == NULL) {
        return false;
    }
    uint64_t ticks = 0;
    const bool is_known = stat_line_number(text, STAT_LINE_START_TICKS, &ticks);
    const Moment *now = collection->moment;
    *wall_seconds =
        (int64_t)(seconds_from_nanoseconds(now->wall_nanoseconds - now->uptime_nanoseconds) +
                  (double)ticks / (double)sysconf(_SC_CLK_TCK));
    return is_known;
}

static bool ends_writing(KernelFiles *files, const char *device)
{
    Span text;
    if (kernel_read(files, &text, "proc/fs/ext4/%s/options", device) &&
        span_lists(text, '\n', "errors=remount-ro")) {
        return true;
    }
    // That is where a writer finds the journal aborted.
    return kernel_read(files, &text, "sys/fs/ext4/%s/last_error_func", device) &&
           span_starts_with(text, "ext4_journal_check_start");
}

bool ext4_has_stopped(const Collection *collection, const char *device)
{
    uint64_t error_seconds = 0;
    int64_t mount_seconds = 0;
    return kernel_read_number(collection->files, &error_seconds, "sys/fs/ext4/%s/last_error_time",
                              device) &&
           find_mount_time(collection, device, &mount_seconds) &&
           (int64_t)error_seconds > mount_seconds && ends_writing(collection->files, device);
}
