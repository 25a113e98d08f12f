#include "collectors/filesystems/mapping_work.h"

#include "base/allocate.h"
#include "collectors/filesystems/file_keys.h"
#include "collectors/reading/maps_line.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// After an upgrade, every process maps some small deleted libraries.
static constexpr uint64_t LEAST_FILE_BYTES = 1 << 20;

static bool parse_line(Span text, MappedFile *file)
{
    MapsLine line;
    if (!maps_line_parse(text, &line)) {
        return false;
    }
    file->is_deleted = take_deleted_mark(&line.path);
    file->is_writable =
        span_starts_with(line.permissions, "rw") && span_ends_with(line.permissions, "s");
    if (!file->is_deleted && !file->is_writable) {
        return false;
    }
    file->first_range[0] = line.start;
    file->first_range[1] = line.end;
    file->inode = line.inode;
    file->device = file->mount_device = line.device;
    file->mapped_bytes = line.end - line.start;
    snprintf(file->path, sizeof file->path, "%.*s", (int)line.path.length, line.path.bytes);
    return true;
}

// Once there is no more room, it takes the place of the smallest.
static void add_mapping(MappingWork *answer, const MappedFile *file)
{
    MappedFile *smallest = answer->files;
    for (MappedFile *known = answer->files; known < answer->files + answer->count; known++) {
        if (known->inode == file->inode && known->device == file->device) {
            known->mapped_bytes += file->mapped_bytes;
            known->is_writable |= file->is_writable;
            return;
        }
        smallest = known->mapped_bytes < smallest->mapped_bytes ? known : smallest;
    }
    if (answer->count < MAX_MAPPED_FILES) {
        answer->files[answer->count++] = *file;
    } else if (file->mapped_bytes > smallest->mapped_bytes) {
        *smallest = *file;
    }
}

// Only what the kernel has cached, so that no server is asked. False for what is no regular file.
static bool measure(int pid, MappedFile *file)
{
    char link[96];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
             file->first_range[0], file->first_range[1]);
    struct statx status;
    file->knows_size =
        statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_BLOCKS, &status) == 0;
    if (file->knows_size) {
        file->sectors = status.stx_blocks;
        file->device = device_of(&status);
    }
    return !file->knows_size || S_ISREG(status.stx_mode);
}

static void read_mappings(WorkItem *work)
{
    MappingWork *answer = (MappingWork *)work;
    const int pid = answer->living_id;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (maps == NULL) {
        return;
    }
    char *line = NULL;
    size_t capacity = 0;
    for (MappedFile file = {}; getline(&line, &capacity, maps) > 0;) {
        if (parse_line(span_of(line), &file)) {
            add_mapping(answer, &file);
        }
    }
    free(line);
    fclose(maps);
    size_t kept = 0;
    for (MappedFile *file = answer->files; file < answer->files + answer->count; file++) {
        if (measure(pid, file) && (file->knows_size ? file->sectors * SECTOR_BYTES
                                                    : file->mapped_bytes) >= LEAST_FILE_BYTES) {
            answer->files[kept++] = *file;
        }
    }
    answer->count = kept;
}

MappingWork *mapping_work_new(Key process, int living_id)
{
    MappingWork *request = allocate(sizeof *request); // Most of it is never touched.
    request->work = (WorkItem){read_mappings};
    request->process = process;
    request->living_id = living_id;
    request->count = 0;
    return request;
}
