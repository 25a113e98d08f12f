#include "history/own_files.h"

#include "base/clock.h"
#include "history/groups.h"
#include "history/recording.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    // It leaves room for earlier days.
    FIRST_DAY_COUNT = 1 << 20,
    // A recorder makes a file within this time of taking its first snapshot.
    BIRTH_SLACK_SECONDS = 2,
    DISK_BLOCK_BYTES = 512,
};

static struct statx status_of(int directory, const char *name)
{
    struct statx status = {};
    statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
          &status);
    return status;
}

static int64_t nanoseconds_of(struct statx_timestamp time)
{
    return (int64_t)((uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec);
}

// What no copy shares. Inode numbers are the second choice, since they are used again.
static uint64_t identity_of(const struct statx *status)
{
    return (status->stx_mask & STATX_BTIME) != 0 ? (uint64_t)nanoseconds_of(status->stx_btime)
                                                 : status->stx_ino;
}

static int64_t seal_of(int directory, const ArchiveFile *file)
{
    const struct statx of_directory = status_of(directory, "");
    const struct statx of_file = status_of(directory, file->name);
    char *text = format_string("%ju %ju %s", (uintmax_t)identity_of(&of_directory),
                               (uintmax_t)identity_of(&of_file), file->name);
    const uint64_t hash = span_hash(span_of(text));
    free(text);
    return (int64_t)(hash >> 2); // It has to pass for a time.
}

GroupHeader label_group_header(Label label, int directory, const ArchiveFile *file)
{
    const int64_t counts = (int64_t)label.day_count << 32 | label.serial;
    return (GroupHeader){.period = {seal_of(directory, file), counts}};
}

// Release 0.1.0 wrote no labels. A file is its own if it was born while its snapshots were being
// taken, which no copy is, and has been neither moved nor renamed since.
static bool was_recorded_in_place(int descriptor, const struct statx *status)
{
    Store *store = recording_of_descriptor(descriptor, "");
    TimeRange held;
    const int64_t birth = nanoseconds_of(status->stx_btime);
    const bool is_in_place =
        (status->stx_mask & STATX_BTIME) != 0 &&
        nanoseconds_of(status->stx_ctime) == nanoseconds_of(status->stx_mtime) &&
        store_period(store, &held) && birth <= held.last_nanoseconds &&
        birth >= held.first_nanoseconds - BIRTH_SLACK_SECONDS * NANOSECONDS_PER_SECOND;
    store->close(store);
    return is_in_place;
}

// False for a file that was not recorded here. One without a label gets zeros.
static bool read_label(int directory, const ArchiveFile *file, int descriptor, Label *label)
{
    char bytes[GROUP_HEADER_BYTES];
    Frame frame;
    GroupHeader group_header;
    if (pread(descriptor, bytes, sizeof bytes, 0) != sizeof bytes ||
        !frame_parse_header(bytes, &frame) || frame.version > FORMAT_VERSION ||
        !group_header_parse((Span){bytes, sizeof bytes}, &group_header)) {
        return false;
    }
    const int64_t counts = group_header.period.last_nanoseconds;
    *label = (Label){(uint32_t)counts, (uint32_t)(counts >> 32)};
    if (counts != 0) {
        return group_header.period.first_nanoseconds == seal_of(directory, file);
    }
    const struct statx status = status_of(descriptor, "");
    return archive_day(frame.wall_nanoseconds) == file->day &&
           was_recorded_in_place(descriptor, &status);
}

static void add_if_own(OwnFiles *own_files, int directory, const ArchiveFile *file)
{
    const struct statx status = status_of(directory, file->name);
    if (!S_ISREG(status.stx_mode) || status.stx_uid != geteuid()) {
        return;
    }
    const int descriptor = archive_open_file(directory, file);
    Label label;
    if (descriptor >= 0 && read_label(directory, file, descriptor, &label)) {
        ARRAY_PUSH(own_files,
                   (OwnFile){*file, label, status.stx_size, status.stx_blocks * DISK_BLOCK_BYTES,
                             status.stx_nlink > 1});
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}

// They count back from the newest, so that deleting the oldest changes nothing.
static void count_unlabelled_days(OwnFiles *by_name)
{
    const OwnFile *later = NULL;
    for (size_t index = by_name->count; index-- > 0;) {
        OwnFile *own_file = &by_name->items[index];
        if (own_file->label.serial == 0) {
            own_file->label.day_count =
                later != NULL ? later->label.day_count - (later->file.day != own_file->file.day)
                              : FIRST_DAY_COUNT;
            later = own_file;
        }
    }
}

static int compare_ages(const void *left, const void *right)
{
    const OwnFile *first = left;
    const OwnFile *second = right;
    if (first->label.day_count != second->label.day_count) {
        return COMPARE(first->label.day_count, second->label.day_count);
    }
    return first->label.serial != second->label.serial
               ? COMPARE(first->label.serial, second->label.serial)
               : archive_file_compare(&first->file, &second->file);
}

OwnFiles own_files_of(int directory)
{
    ArchiveFiles files = {};
    archive_list(directory, &files);
    OwnFiles own_files = {};
    for (size_t index = 0; index < files.count; index++) {
        add_if_own(&own_files, directory, &files.items[index]);
    }
    free(files.items);
    count_unlabelled_days(&own_files);
    ARRAY_SORT(&own_files, compare_ages);
    return own_files;
}

uint64_t own_files_bytes(const OwnFiles *own_files)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < own_files->count; index++) {
        bytes += own_files->items[index].bytes;
    }
    return bytes;
}

const OwnFile *own_files_find(const OwnFiles *own_files, const ArchiveFile *file)
{
    for (size_t index = 0; index < own_files->count; index++) {
        if (archive_file_compare(&own_files->items[index].file, file) == 0) {
            return &own_files->items[index];
        }
    }
    return NULL;
}

const OwnFile *own_files_latest(const OwnFiles *own_files)
{
    const OwnFile *latest = NULL;
    for (size_t index = 0; index < own_files->count; index++) {
        const OwnFile *own_file = &own_files->items[index];
        latest =
            latest == NULL || own_file->label.serial >= latest->label.serial ? own_file : latest;
    }
    return latest;
}

static bool has_counted(const OwnFiles *own_files, int64_t day, uint32_t day_count)
{
    for (size_t index = 0; index < own_files->count; index++) {
        const OwnFile *own_file = &own_files->items[index];
        if (own_file->file.day == day && own_file->label.day_count == day_count) {
            return true;
        }
    }
    return false;
}

Label own_files_next_label(const OwnFiles *own_files, int64_t day, bool clock_was_set)
{
    const OwnFile *latest = own_files_latest(own_files);
    if (latest == NULL) {
        return (Label){1, FIRST_DAY_COUNT};
    }
    const uint32_t serial = latest->label.serial + 1;
    const int64_t step = day - latest->file.day;
    if (llabs(step) <= 1) {
        return (Label){serial, (uint32_t)(latest->label.day_count + (clock_was_set ? 0 : step))};
    }
    // A machine that boots with a wrong date each morning comes back to the day after the last.
    const uint32_t highest = own_files->items[own_files->count - 1].label.day_count;
    const bool is_next_day =
        has_counted(own_files, day - 1, highest) && !has_counted(own_files, day, highest);
    return (Label){serial, highest + is_next_day};
}
