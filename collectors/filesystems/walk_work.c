#include "collectors/filesystems/walk_work.h"

#include "base/clock.h"
#include "collectors/filesystems/file_keys.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { MAX_DEPTH = 24, LEAST_SECTORS = 64 * 1024 / SECTOR_BYTES };

typedef struct TreeWalk {
    WalkResult *result;
    dev_t device;
    size_t visited_count;
} TreeWalk;

static void offer(WalkResult *result, const LargeFile *file)
{
    LargeFile *smallest = result->largest;
    for (LargeFile *known = result->largest; known < result->largest + result->count; known++) {
        if (known->inode == file->inode) { // Another link to it.
            return;
        }
        smallest = known->sectors < smallest->sectors ? known : smallest;
    }
    if (result->count < MAX_LARGE_FILES) {
        result->largest[result->count++] = *file;
    } else if (file->sectors > smallest->sectors) {
        *smallest = *file;
    }
}

// What cleans up by age goes by a directory's access time too. Only its owner and root can spare
// it.
static DIR *open_listing(int parent, const char *name)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int directory = openat(parent, name, flags | O_NOATIME);
    directory = directory >= 0 ? directory : openat(parent, name, flags);
    DIR *listing = directory >= 0 ? fdopendir(directory) : NULL;
    if (listing == NULL && directory >= 0) {
        close(directory);
    }
    return listing;
}

// False for what belongs to another mount.
static bool look_at(const TreeWalk *walk, DIR *listing, const char *name, struct statx *status)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           statx(dirfd(listing), name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
                 STATX_TYPE | STATX_INO | STATX_BLOCKS, status) == 0 &&
           device_of(status) == walk->device;
}

// A path that is too long is cut short.
static LargeFile entry_of(const LargeFile *directory, const char *name, const struct statx *status)
{
    LargeFile entry = {directory->device, status->stx_ino};
    const bool is_directory = S_ISDIR(status->stx_mode);
    entry.sectors = is_directory ? 0 : status->stx_blocks;
    entry.files = !is_directory;
    if (snprintf(entry.path, sizeof entry.path, "%s%s%s", directory->path, name,
                 is_directory ? "/" : "") >= (int)sizeof entry.path) {
        memcpy(entry.path + sizeof entry.path - sizeof "...", "...", sizeof "...");
    }
    return entry;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it.
static void walk_directory(TreeWalk *walk, DIR *listing, LargeFile directory, int depth)
{
    uint64_t largest_sectors = 0;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct statx status;
        if (walk->visited_count >= MAX_WALKED_FILES) {
            walk->result->is_cut_short = true;
            break;
        }
        if (!look_at(walk, listing, entry->d_name, &status)) {
            continue;
        }
        walk->visited_count++;
        if (S_ISDIR(status.stx_mode) && depth < MAX_DEPTH) {
            DIR *below = open_listing(dirfd(listing), entry->d_name);
            if (below != NULL) {
                walk_directory(walk, below, entry_of(&directory, entry->d_name, &status),
                               depth + 1);
            }
        } else if (S_ISREG(status.stx_mode)) {
            directory.sectors += status.stx_blocks;
            directory.files++;
            largest_sectors = MAX(largest_sectors, status.stx_blocks);
            if (status.stx_blocks >= LEAST_SECTORS) {
                const LargeFile file = entry_of(&directory, entry->d_name, &status);
                offer(walk->result, &file);
            }
        }
    }
    closedir(listing);
    if (directory.sectors >= LEAST_SECTORS && 2 * largest_sectors <= directory.sectors) {
        offer(walk->result, &directory);
    }
}

// A part of a large tree on a disk would cost reads, and mislead.
static bool is_worth_walking(const WalkWork *request, const struct statfs *size)
{
    return request->is_in_memory ||
           (size->f_files > 0 && size->f_files - size->f_ffree <= MAX_WALKED_FILES);
}

static void walk_from(WalkWork *request, int top)
{
    struct statfs size;
    struct stat status;
    if (fstatfs(top, &size) != 0 || fstat(top, &status) != 0 ||
        (request->may_keep && size.f_blocks - size.f_bfree == request->result.used_blocks)) {
        return;
    }
    const int64_t start = clock_thread_cpu_nanoseconds();
    request->result = (WalkResult){size.f_blocks - size.f_bfree};
    DIR *listing = is_worth_walking(request, &size) ? open_listing(top, ".") : NULL;
    if (listing != NULL) {
        TreeWalk walk = {&request->result, status.st_dev};
        walk_directory(&walk, listing, (LargeFile){status.st_dev, status.st_ino, .path = "/"}, 0);
    }
    request->result.cost_nanoseconds = clock_thread_cpu_nanoseconds() - start;
}

static void run(WorkItem *work)
{
    WalkWork *request = (WalkWork *)work;
    const int top = suspect_open(request->path, request->device);
    if (top >= 0) {
        walk_from(request, top);
        close(top);
    }
}

WalkWork *walk_work_new(const SuspectMount *suspect, const WalkResult *last)
{
    const size_t path_bytes = strlen(suspect->path) + 1;
    WalkWork *request = allocate_zeroed(1, sizeof *request + path_bytes);
    request->work.run = run;
    request->device = suspect->device;
    request->is_in_memory = suspect->is_in_memory;
    request->may_keep = last != NULL;
    if (last != NULL) {
        request->result = *last;
    }
    memcpy(request->path, suspect->path, path_bytes);
    return request;
}
