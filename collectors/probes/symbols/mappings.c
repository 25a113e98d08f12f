#include "collectors/probes/symbols/mappings.h"

#include "base/search.h"
#include "collectors/reading/maps_line.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void mappings_free(Mappings *mappings)
{
    for (size_t index = 0; index < mappings->count; index++) {
        free(mappings->items[index].path);
    }
    free(mappings->items);
    *mappings = (Mappings){};
}

static bool ends_by(const void *mapping, const void *address)
{
    return ((const Mapping *)mapping)->end <= *(const uint64_t *)address;
}

static size_t first_ending_after(const Mappings *mappings, uint64_t address)
{
    return count_before(mappings->items, mappings->count, sizeof(Mapping), &address, ends_by);
}

Mapping *mappings_find(const Mappings *mappings, uint64_t address)
{
    const size_t index = first_ending_after(mappings, address);
    const bool is_inside = index < mappings->count && mappings->items[index].start <= address;
    return is_inside ? &mappings->items[index] : NULL;
}

static Mapping piece_of(const Mapping *mapping, uint64_t start, uint64_t end)
{
    Mapping piece = *mapping;
    piece.start = start;
    piece.end = end;
    piece.offset += start - mapping->start;
    piece.path = copy_string(mapping->path);
    return piece;
}

void mappings_add(Mappings *mappings, const Mapping *mapping)
{
    if (mapping->start >= mapping->end) {
        return;
    }
    ARRAY_RESERVE(mappings, mappings->count + 2);
    Mapping *items = mappings->items;
    const size_t first = first_ending_after(mappings, mapping->start);
    size_t past = first;
    while (past < mappings->count && items[past].start < mapping->end) {
        past++;
    }

    Mapping pieces[3];
    size_t count = 0;
    if (first < past && items[first].start < mapping->start) {
        pieces[count++] = piece_of(&items[first], items[first].start, mapping->start);
    }
    pieces[count++] = piece_of(mapping, mapping->start, mapping->end);
    if (first < past && items[past - 1].end > mapping->end) {
        pieces[count++] = piece_of(&items[past - 1], mapping->end, items[past - 1].end);
    }

    for (size_t index = first; index < past; index++) {
        free(items[index].path);
    }
    memmove(&items[first + count], &items[past], (mappings->count - past) * sizeof(Mapping));
    memcpy(&items[first], pieces, count * sizeof(Mapping));
    mappings->count += count - (past - first);
}

void mappings_parse(Mappings *mappings, Span text)
{
    for (Span each; span_take_line(&text, &each);) {
        MapsLine line;
        if (maps_line_parse(each, &line) && span_holds(line.permissions, "x")) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%.*s", (int)line.path.length, line.path.bytes);
            mappings_add(mappings, &(Mapping){line.start, line.end, line.offset, line.device,
                                              line.inode, path});
        }
    }
}

// The kernel takes the process's lock for this, which a page fault on a hung mount can hold.
bool mappings_read(Mappings *mappings, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", process_living_id(pid));
    Buffer text = {};
    const bool is_read = outside_path_read((OutsidePath){path}, 0, SIZE_MAX, &text);
    mappings_parse(mappings, buffer_span(&text));
    buffer_free(&text);
    return is_read;
}

bool mapping_find_file(const Mapping *mapping, pid_t id, OutsideFile *file)
{
    const OutsidePath paths[] = {
        // Reaches deleted files too, but only for root.
        {format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, id, mapping->start, mapping->end),
         mapping->path, mapping->device},
        {format_string("/proc/%d/root%s", id, mapping->path), mapping->path},
        {format_string("/proc/%d/exe", id)},
        // All that is left once the process has exited.
        {copy_string(mapping->path)},
    };
    bool is_found = false;
    bool is_silent = false;
    for (size_t index = 0; index < LENGTH_OF(paths); index++) {
        if (!is_found && !is_silent) {
            const bool exists = outside_file_find(paths[index], file);
            is_silent = !exists && errno == ETIMEDOUT;
            // Devices are not compared: btrfs and overlayfs give stat() others than mappings show.
            is_found = exists && file->status.st_ino == mapping->inode;
            if (exists && !is_found) {
                close(file->handle);
            }
        }
        free((void *)paths[index].path);
    }
    return is_found;
}
