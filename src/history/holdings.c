#include "history/holdings.h"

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

Signpost label_signpost(Label label, int directory, const ArchiveFile *file)
{
    const int64_t counts = (int64_t)label.day_count << 32 | label.serial;
    return (Signpost){.period = {seal_of(directory, file), counts}};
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
    char bytes[SIGNPOST_BYTES];
    Frame frame;
    Signpost signpost;
    if (pread(descriptor, bytes, sizeof bytes, 0) != sizeof bytes ||
        !frame_parse_header(bytes, &frame) || frame.version > FORMAT_VERSION ||
        !signpost_parse((Span){bytes, sizeof bytes}, &signpost)) {
        return false;
    }
    const int64_t counts = signpost.period.last_nanoseconds;
    *label = (Label){(uint32_t)counts, (uint32_t)(counts >> 32)};
    if (counts != 0) {
        return signpost.period.first_nanoseconds == seal_of(directory, file);
    }
    const struct statx status = status_of(descriptor, "");
    return archive_day(frame.wall_nanoseconds) == file->day &&
           was_recorded_in_place(descriptor, &status);
}

static void add_if_own(Holdings *holdings, int directory, const ArchiveFile *file)
{
    const struct statx status = status_of(directory, file->name);
    if (!S_ISREG(status.stx_mode) || status.stx_uid != geteuid()) {
        return;
    }
    const int descriptor = archive_open_file(directory, file);
    Label label;
    if (descriptor >= 0 && read_label(directory, file, descriptor, &label)) {
        ARRAY_PUSH(holdings, (Holding){*file, label, status.stx_size,
                                       status.stx_blocks * DISK_BLOCK_BYTES, status.stx_nlink > 1});
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}

// They count back from the newest, so that deleting the oldest changes nothing.
static void count_unlabelled_days(Holdings *by_name)
{
    const Holding *later = NULL;
    for (size_t index = by_name->count; index-- > 0;) {
        Holding *holding = &by_name->items[index];
        if (holding->label.serial == 0) {
            holding->label.day_count =
                later != NULL ? later->label.day_count - (later->file.day != holding->file.day)
                              : FIRST_DAY_COUNT;
            later = holding;
        }
    }
}

static int compare_ages(const void *left, const void *right)
{
    const Holding *first = left;
    const Holding *second = right;
    if (first->label.day_count != second->label.day_count) {
        return COMPARE(first->label.day_count, second->label.day_count);
    }
    return first->label.serial != second->label.serial
               ? COMPARE(first->label.serial, second->label.serial)
               : archive_file_compare(&first->file, &second->file);
}

Holdings holdings_of(int directory)
{
    ArchiveFiles files = {};
    archive_list(directory, &files);
    Holdings holdings = {};
    for (size_t index = 0; index < files.count; index++) {
        add_if_own(&holdings, directory, &files.items[index]);
    }
    free(files.items);
    count_unlabelled_days(&holdings);
    ARRAY_SORT(&holdings, compare_ages);
    return holdings;
}

uint64_t holdings_bytes(const Holdings *holdings)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < holdings->count; index++) {
        bytes += holdings->items[index].bytes;
    }
    return bytes;
}

const Holding *holdings_find(const Holdings *holdings, const ArchiveFile *file)
{
    for (size_t index = 0; index < holdings->count; index++) {
        if (archive_file_compare(&holdings->items[index].file, file) == 0) {
            return &holdings->items[index];
        }
    }
    return NULL;
}

const Holding *holdings_latest(const Holdings *holdings)
{
    const Holding *latest = NULL;
    for (size_t index = 0; index < holdings->count; index++) {
        const Holding *holding = &holdings->items[index];
        latest = latest == NULL || holding->label.serial >= latest->label.serial ? holding : latest;
    }
    return latest;
}

static bool has_counted(const Holdings *holdings, int64_t day, uint32_t day_count)
{
    for (size_t index = 0; index < holdings->count; index++) {
        const Holding *holding = &holdings->items[index];
        if (holding->file.day == day && holding->label.day_count == day_count) {
            return true;
        }
    }
    return false;
}

Label holdings_next_label(const Holdings *holdings, int64_t day, bool clock_was_set)
{
    const Holding *latest = holdings_latest(holdings);
    if (latest == NULL) {
        return (Label){1, FIRST_DAY_COUNT};
    }
    const uint32_t serial = latest->label.serial + 1;
    const int64_t step = day - latest->file.day;
    if (llabs(step) <= 1) {
        return (Label){serial, (uint32_t)(latest->label.day_count + (clock_was_set ? 0 : step))};
    }
    // A machine that boots with a wrong date each morning comes back to the day after the last.
    const uint32_t highest = holdings->items[holdings->count - 1].label.day_count;
    const bool is_next_day =
        has_counted(holdings, day - 1, highest) && !has_counted(holdings, day, highest);
    return (Label){serial, highest + is_next_day};
}
