#include "diagnose/storage/stack.h"

#include <stdlib.h>

const Reading *disk_named(const Sample *sample, Span name)
{
    const uint64_t hash = span_hash(name);
    const Readings *disks = sample_table(sample, &disk_table);
    for (size_t index = 0; index < disks->count; index++) {
        if (disks->items[index].now->key.minor == hash) {
            return &disks->items[index];
        }
    }
    return NULL;
}

void append_disk_name(Buffer *text, const Reading *disk)
{
    const char *name = reading_text(disk, &disk_name);
    const char *mapper_name = reading_text(disk, &disk_mapper_name);
    buffer_append_string(text, name != NULL ? name : "?");
    if (mapper_name != NULL) {
        buffer_printf(text, " (%s)", mapper_name);
    }
}

bool completes_nothing(const Reading *disk)
{
    return row_number(disk->now, DISK_IN_FLIGHT) > 0 &&
           reading_number(disk, &disk_requests_per_s) == 0;
}

bool disk_list_has(const DiskList *list, const Reading *disk)
{
    for (size_t index = 0; index < list->count; index++) {
        if (list->items[index] == disk) {
            return true;
        }
    }
    return false;
}

// A partition that is not listed stands for its disk.
static const Reading *member_named(const Sample *sample, Span name)
{
    const Reading *member = disk_named(sample, name);
    Span parent;
    return member == NULL && disk_parent_name(name, &parent) ? disk_named(sample, parent) : member;
}

static bool has_member(const Reading *upper, const Reading *disk, const char *its_name)
{
    const char *names = row_text(upper->now, DISK_BELOW);
    if (names == NULL || strstr(names, its_name) == NULL) {
        return false;
    }
    Span rest = span_of(names);
    for (Span name; span_take_word(&rest, &name);) {
        if (span_starts_with(name, its_name) && member_named(upper->sample, name) == disk) {
            return true;
        }
    }
    return false;
}

static void add_right_below(DiskList *list, const Reading *disk)
{
    const char *names = reading_text(disk, &disk_below);
    Span rest = span_of(names != NULL ? names : "");
    for (Span name; span_take_word(&rest, &name);) {
        const Reading *below = member_named(disk->sample, name);
        if (below != NULL && !disk_list_has(list, below)) {
            ARRAY_PUSH(list, below);
        }
    }
}

static void add_right_above(DiskList *list, const Reading *disk)
{
    const char *name = reading_text(disk, &disk_name);
    const Readings *disks = sample_table(disk->sample, &disk_table);
    for (size_t index = 0; name != NULL && index < disks->count; index++) {
        const Reading *upper = &disks->items[index];
        if (has_member(upper, disk, name) && !disk_list_has(list, upper)) {
            ARRAY_PUSH(list, upper);
        }
    }
}

static DiskList reachable(const Reading *disk, void (*add_next)(DiskList *, const Reading *))
{
    DiskList list = {};
    add_next(&list, disk);
    for (size_t index = 0; index < list.count; index++) {
        add_next(&list, list.items[index]);
    }
    return list;
}

DiskList disks_right_below(const Reading *disk)
{
    DiskList list = {};
    add_right_below(&list, disk);
    return list;
}

DiskList disks_below(const Reading *disk)
{
    return reachable(disk, add_right_below);
}

DiskList disks_above(const Reading *disk)
{
    return reachable(disk, add_right_above);
}

double bytes_at(const Reading *disk, const Field *rate)
{
    return known_or_zero(reading_number(disk, rate));
}

const Reading *fullest_below(const Reading *disk, const Field *rate)
{
    DiskList below = disks_below(disk);
    const Reading *fullest = NULL;
    for (size_t index = 0; index < below.count; index++) {
        if (fullest == NULL || bytes_at(below.items[index], rate) > bytes_at(fullest, rate)) {
            fullest = below.items[index];
        }
    }
    free(below.items);
    return fullest;
}
