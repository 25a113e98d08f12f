// ext4 has one count under its device's kernel name. btrfs has several for each of its devices,
// under the filesystem's UUID.
#include "collectors/filesystems/errors.h"

#include "collectors/reading/kernel_files.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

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

char *find_error_counts(KernelFiles *files, const Mount *mount)
{
    char *device = NULL;
    char *path = NULL;
    if (span_starts_with(span_of(mount->type), "ext")) {
        device = linked_name(files, format_string("sys/dev/block/%u:%u", major(mount->device),
                                                  minor(mount->device)));
        path = format_string("sys/fs/ext4/%s/errors_count", device);
    } else if (strcmp(mount->type, "btrfs") == 0) {
        device = linked_name(files, format_string("./%s", mount->source));
        path = find_btrfs(files, device);
    }
    free(device);
    return path;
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
