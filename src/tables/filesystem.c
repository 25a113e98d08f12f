#include "tables/filesystem.h"

#include "model/sample.h"
#include "tables/define.h"

static double growth(const Reading *reading, const Field *field)
{
    return divide(at_least_zero(reading_change(reading, field->of.columns[0])), reading->seconds);
}

// Stale figures at either end would show as a standstill, and then as a leap.
static double fill_rate(const Reading *reading, const Field *field)
{
    if (row_knows(reading->now, FILESYSTEM_ASKED_AT)) {
        return divide(at_least_zero(reading_change(reading, field->of.columns[0])),
                      reading_change(reading, FILESYSTEM_ASKED_AT));
    }
    const bool is_stale = row_knows(reading->now, FILESYSTEM_SILENT_SINCE) ||
                          row_knows(reading->before, FILESYSTEM_SILENT_SINCE);
    return is_stale ? NAN : growth(reading, field);
}

static double time_until_full(const Reading *reading, const Field *)
{
    return divide(reading_current(reading, FILESYSTEM_AVAILABLE),
                  fill_rate(reading, &filesystem_fill_bytes_per_s));
}

static const char *failure_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [FILESYSTEM_SOUND] = "none",
        [FILESYSTEM_FORCED_READ_ONLY] = "read-only",
        [FILESYSTEM_SHUT_DOWN] = "shutdown",
    };
    return reading_choice(reading, FILESYSTEM_FAILURE, names, LENGTH_OF(names));
}

// NAN unless it can be written to.
static double writable_used_pct(const Reading *filesystem)
{
    return row_number(filesystem->now, FILESYSTEM_READ_ONLY) == 0
               ? reading_number(filesystem, &filesystem_used_pct)
               : NAN;
}

bool has_writable_filesystem(const Sample *sample)
{
    const Readings *filesystems = sample_table(sample, &filesystem_table);
    for (size_t index = 0; index < filesystems->count; index++) {
        if (!isnan(writable_used_pct(&filesystems->items[index]))) {
            return true;
        }
    }
    return false;
}

const Reading *fullest_filesystem(const Sample *sample)
{
    const Readings *filesystems = sample_table(sample, &filesystem_table);
    const Reading *fullest = NULL;
    double highest_pct = -1;
    for (size_t index = 0; index < filesystems->count; index++) {
        const Reading *filesystem = reading_in_walk(filesystems, index);
        const double used_pct = writable_used_pct(filesystem);
        if (used_pct > highest_pct) {
            fullest = filesystem;
            highest_pct = used_pct;
        }
    }
    return fullest;
}

DEFINE_TABLE(filesystem, FILESYSTEM_COLUMNS, FILESYSTEM_FIELDS,
             .help = "Space and inodes of each mounted filesystem that can fill up.",
             .source = "statvfs");

DEFINE_TABLE(open_file, OPEN_FILE_COLUMNS, OPEN_FILE_FIELDS,
             .help = "Files that are open for writing, or deleted and still open.",
             .source = "/proc/PID/fd", .expensive = true);

DEFINE_TABLE(large_file, LARGE_FILE_COLUMNS, LARGE_FILE_FIELDS,
             .help =
                 "The largest files in tmpfs and on small filesystems that fill up, and System V "
                 "segments.",
             .source = "the directories", .expensive = true);

DEFINE_TABLE(file_writer, FILE_WRITER_COLUMNS, FILE_WRITER_FIELDS,
             .help = "Processes that write files and close them, in tmpfs and on filesystems that "
                     "fill up.",
             .source = "fanotify", .expensive = true);
