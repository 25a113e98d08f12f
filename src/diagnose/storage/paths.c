// "device-mapper: multipath: 253:0: Failing path 8:16.", on old kernels without the first number.
// NVMe says "block nvme0n1: no usable path - requeuing I/O".
#include "diagnose/storage/paths.h"

#include "tables/kernel_message.h"

#include <stdlib.h>

// The path that it names after `words`; 0 for none.
static uint64_t path_number_in(const Reading *message, const char *words)
{
    const char *text = row_text(message->now, KERNEL_MESSAGE_TEXT);
    if (text == NULL || !span_starts_with(span_of(text), MULTIPATH_PREFIX)) {
        return 0;
    }
    const char *found = strstr(text, words);
    Span rest = span_of(found != NULL ? found + strlen(words) : "");
    uint64_t major = 0;
    uint64_t minor = 0;
    const bool has_number = span_take_unsigned(&rest, &major) && span_take_prefix(&rest, ":") &&
                            span_take_unsigned(&rest, &minor);
    return has_number ? disk_number((uint32_t)major, (uint32_t)minor) : 0;
}

static uint64_t failing_path_in(const Reading *message)
{
    return path_number_in(message, "Failing path ");
}

bool tells_of_failing_path(const Reading *message)
{
    return failing_path_in(message) != 0;
}

const Reading *path_given_up_by(const Reading *message)
{
    const uint64_t number = failing_path_in(message);
    return number != 0 ? sample_find_major(message->sample, &disk_table, number) : NULL;
}

// The name of the NVMe disk that it says has no path; else empty.
static Span pathless_disk_in(const Reading *message)
{
    const char *text = row_text(message->now, KERNEL_MESSAGE_TEXT);
    text = text != NULL ? text : "";
    Span rest = span_of(text);
    Span name = {"", 0};
    if (span_take_prefix(&rest, "block ") && strstr(rest.bytes, " path - ") != NULL) {
        span_take_until(&rest, ':', &name);
    }
    return name;
}

static bool is_within(const Reading *message, double seconds)
{
    return reading_number(message, &kernel_message_age_seconds) <= seconds;
}

static bool any_disk_knows(const Sample *sample, ColumnId flag)
{
    const Readings *disks = sample_table(sample, &disk_table);
    for (size_t index = 0; index < disks->count; index++) {
        if (row_knows(disks->items[index].now, flag)) {
            return true;
        }
    }
    return false;
}

bool has_multipath(const Sample *sample)
{
    return any_disk_knows(sample, DISK_IS_MULTIPATH);
}

// The latest message that gives the path up, unless a later one takes it back. NULL for none.
static const Reading *last_failure_of(const Reading *path)
{
    const Readings *messages = sample_table(path->sample, &kernel_message_table);
    const uint64_t number = path->now->key.major;
    for (size_t index = messages->count; number != 0 && index-- > 0;) {
        if (failing_path_in(&messages->items[index]) == number) {
            return &messages->items[index];
        }
        if (path_number_in(&messages->items[index], "Reinstating path ") == number) {
            break;
        }
    }
    return NULL;
}

bool is_path(const Reading *disk)
{
    if (disk == NULL) {
        return false;
    }
    const Readings *messages = sample_table(disk->sample, &kernel_message_table);
    bool is_so = false;
    for (size_t index = 0; index < messages->count; index++) {
        is_so |= tells_of_failing_path(&messages->items[index]) &&
                 failing_path_in(&messages->items[index]) == disk->now->key.major;
    }
    DiskList above = disks_above(disk);
    for (size_t index = 0; index < above.count; index++) {
        is_so |= row_knows(above.items[index]->now, DISK_IS_MULTIPATH);
    }
    free(above.items);
    return is_so;
}

bool is_any_path_in_doubt(const Sample *sample, double seconds)
{
    const Readings *messages = sample_table(sample, &kernel_message_table);
    for (size_t index = messages->count; index-- > 0;) {
        const Reading *message = &messages->items[index];
        if (!is_within(message, seconds)) {
            break;
        }
        if (tells_of_failing_path(message) || pathless_disk_in(message).length > 0) {
            return true;
        }
    }
    return any_disk_knows(sample, DISK_IS_OFFLINE);
}

static bool is_said_to_be_pathless(const Reading *disk, double seconds)
{
    const Readings *messages = sample_table(disk->sample, &kernel_message_table);
    for (size_t index = 0; index < messages->count; index++) {
        const Reading *message = &messages->items[index];
        if (is_within(message, seconds) &&
            span_hash(pathless_disk_in(message)) == disk->now->key.minor) {
            return true;
        }
    }
    return false;
}

// A path can come back without a word, so an old failure counts only while no request completes.
static bool are_all_down(const Reading *disk, const DiskList *paths, double seconds)
{
    size_t sure_count = 0;
    for (size_t index = 0; index < paths->count; index++) {
        const Reading *path = paths->items[index];
        const Reading *failure = last_failure_of(path);
        const bool is_offline = row_knows(path->now, DISK_IS_OFFLINE);
        if (failure == NULL && !is_offline) {
            return false;
        }
        sure_count += is_offline || is_within(failure, seconds);
    }
    const bool is_still = reading_number(disk, &disk_requests_per_s) == 0;
    return sure_count == paths->count || (is_still && sure_count > 0) || completes_nothing(disk);
}

bool has_lost_all_paths(const Reading *disk, double seconds)
{
    DiskList paths = row_number(disk->now, DISK_KIND) == DISK_KIND_STACKED ? disks_right_below(disk)
                                                                           : (DiskList){};
    const bool is_so = paths.count > 0 && are_all_down(disk, &paths, seconds);
    free(paths.items);
    return is_so || is_said_to_be_pathless(disk, seconds);
}
