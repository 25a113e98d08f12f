#include "diagnose/rules/rules.h"
#include "tables/filesystem.h"
#include "tables/task.h"

// Slower growth, such as a log's, is not what has filled a filesystem.
static const double LEAST_FILL_PER_SECOND = 0.01 / 3600;
// While no inodes are being taken, nobody stands out among more suspects than this.
static const size_t FEW_SUSPECTS = 4;

typedef struct Writers {
    Tally tally;
    Leaders files;
} Writers;

typedef double (*Weigh)(const Reading *file, const Reading *process);

static double by_growth(const Reading *file, const Reading *)
{
    return reading_number(file, &open_file_growth_bytes_per_s);
}

static double by_size(const Reading *file, const Reading *)
{
    return reading_number(file, &open_file_size_bytes);
}

// Nothing records who made a file, but making many takes time. An open file is a sign by itself;
// a working directory only if the process runs.
static double by_effort(const Reading *file, const Reading *process)
{
    const char *path = reading_text(file, &open_file_path);
    const bool is_directory = path != NULL && span_ends_with(span_of(path), "/");
    return !is_directory + known_or_zero(reading_number(process, &task_cpu_pct));
}

// Those who have files open on it for writing, if together they explain `whole`.
static Writers writers_to(const Inquiry *inquiry, const Reading *filesystem, Weigh weigh,
                          double whole)
{
    const char *mount = reading_text(filesystem, &filesystem_mount);
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    Writers writers = {};
    for (size_t index = 0; mount != NULL && index < files->count; index++) {
        const Reading *file = &files->items[index];
        const char *its_mount = reading_text(file, &open_file_mount);
        if (its_mount != NULL && strcmp(mount, its_mount) == 0) {
            const Reading *process =
                process_with_pid(recent_period(inquiry), reading_number(file, &open_file_pid));
            tally_add(&writers.tally, process, weigh(file, process));
            leaders_offer(&writers.files, file, weigh(file, process));
        }
    }
    tally_drop_unless_explains(&writers.tally, whole);
    return writers;
}

// One who closes each file again shows only in its writes, which may go to any filesystem. Far
// more of them than this one takes point elsewhere.
static void blame_passing_writers(const Inquiry *inquiry, Finding *finding, double fill_rate)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally writers = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double bytes = rate_with_unseen_children(inquiry, process, &task_write_bytes_per_s);
        if (bytes > 0 && !is_kernel_task(process)) {
            tally_add(&writers, process, fmin(bytes, fill_rate * fill_rate / bytes));
        }
    }
    tally_drop_unless_explains(&writers, fill_rate);
    blame_by_name(finding, &writers, "The likeliest writer is");
}

// Whoever writes to a disk meanwhile has nothing to do with a filesystem in memory.
static bool counts_writes(const Reading *filesystem)
{
    const char *type = reading_text(filesystem, &filesystem_type);
    return type == NULL || !span_ends_with(span_of(type), "tmpfs");
}

static void blame_for_space(const Inquiry *inquiry, Finding *finding, const Reading *filesystem)
{
    const double fill_rate =
        bucket_mean(recent_values(inquiry, filesystem, &filesystem_fill_bytes_per_s));
    const bool is_filling =
        fill_rate >= LEAST_FILL_PER_SECOND * reading_number(filesystem, &filesystem_size_bytes);
    Writers writers = {};
    if (is_filling) {
        writers = writers_to(inquiry, filesystem, by_growth, fill_rate);
    }
    const bool is_growing = writers.tally.total > 0;
    if (!is_growing) {
        writers = writers_to(inquiry, filesystem, by_size,
                             reading_number(filesystem, &filesystem_used_bytes));
    }
    if (writers.tally.total == 0 && is_filling && counts_writes(filesystem)) {
        blame_passing_writers(inquiry, finding, fill_rate);
    } else if (writers.tally.total > 0) {
        const Reading *file = writers.files.items[0].reading;
        blame_by_name(finding, &writers.tally,
                      is_growing ? "It is being filled by" : "The largest open file is held by");
        finding_cite_text(finding, "file", reading_text(file, &open_file_path));
        finding_cite(finding, "its size", file, &open_file_size_bytes);
        if (reading_number(file, &open_file_deleted) > 0) {
            finding_advise(finding, "That file is deleted; its space returns when PID closes it.");
        }
    }
}

// The time until a filesystem that keeps filling is full; NAN for any other.
static double time_left(const Inquiry *inquiry, const Reading *filesystem)
{
    const double room = reading_number(filesystem, &filesystem_available_bytes);
    const double fatal_rate = fmax(1, room / inquiry->limit->exhaustion_seconds);
    return persists(inquiry, KIND_FS_FULL, filesystem, &filesystem_fill_bytes_per_s, fatal_rate)
               ? room /
                     bucket_mean(recent_values(inquiry, filesystem, &filesystem_fill_bytes_per_s))
               : NAN;
}

static void judge_space(const Inquiry *inquiry, const Reading *filesystem)
{
    const Thresholds *limit = inquiry->limit;
    const double used_pct = reading_number(filesystem, &filesystem_used_pct);
    if (!(used_pct >= fmin(limit->filesystem_filling_pct, limit->filesystem_used_pct))) {
        return;
    }
    const double seconds_left = time_left(inquiry, filesystem);
    if (used_pct < limit->filesystem_used_pct && isnan(seconds_left)) {
        return;
    }
    const bool is_ample =
        isnan(seconds_left) &&
        reading_number(filesystem, &filesystem_available_bytes) >= limit->filesystem_ample_bytes;
    const bool is_full = used_pct >= limit->exhausted_pct;
    if (!is_ample) {
        call_for(inquiry, STEP_DISKS, file_owners_request());
    }

    Finding finding =
        finding_begin_about(KIND_FS_FULL, is_ample ? SEVERITY_NOTE : severity_if(is_full),
                            filesystem, &filesystem_mount);
    finding.magnitude = used_pct;
    buffer_printf(&finding.summary, "%s is %s full, with %s left", buffer_string(&finding.subject),
                  QUANTITY(UNIT_PERCENT, floor(used_pct)),
                  FIGURE(filesystem, filesystem_available_bytes));
    if (seconds_left > 0) {
        buffer_printf(&finding.summary, " for about %s", QUANTITY(UNIT_SECONDS, seconds_left));
    }
    buffer_append_byte(&finding.summary, '.');
    finding_cite(&finding, "used", filesystem, &filesystem_used_bytes);
    finding_cite(&finding, "size", filesystem, &filesystem_size_bytes);
    finding_cite(&finding, "filling at", filesystem, &filesystem_fill_bytes_per_s);
    blame_for_space(inquiry, &finding, filesystem);
    finding_advise(&finding, "See what takes the space: du -xh -d 2 on that mount, and lsof +L1 "
                             "for deleted files.");
    finding_report(inquiry, &finding);
}

// As in "tar -C /data/spool". Every absolute path would do for the root.
static bool is_told_of(const Reading *process, const char *mount)
{
    const char *command = reading_text(process, &task_command);
    const size_t length = strlen(mount);
    for (const char *found = length > 1 && command != NULL ? strstr(command, mount) : NULL;
         found != NULL; found = strstr(found + 1, mount)) {
        if (found > command && strchr(" =\"'", found[-1]) != NULL &&
            strchr(" /\"'", found[length]) != NULL) {
            return true;
        }
    }
    return false;
}

static void blame_for_inodes(const Inquiry *inquiry, Finding *finding, const Reading *filesystem)
{
    Writers writers = writers_to(inquiry, filesystem, by_effort, 0);
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    double heaviest = writers.files.items[0].score;
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double effort = reading_number(process, &task_cpu_pct);
        if (effort > 0 && is_told_of(process, buffer_string(&finding->subject))) {
            tally_add(&writers.tally, process, effort);
            heaviest = fmax(heaviest, effort);
        }
    }
    const bool is_filling =
        bucket_mean(recent_values(inquiry, filesystem, &filesystem_inode_fill_per_s)) >= 1;
    // Among many, only one that stands out while files are made is a suspect.
    if (writers.tally.entries.count > FEW_SUSPECTS &&
        (!is_filling || 3 * heaviest < writers.tally.total)) {
        tally_free(&writers.tally);
    }
    blame_by_name(finding, &writers.tally, "At work there:");
}

static void judge_inodes(const Inquiry *inquiry, const Reading *filesystem)
{
    const double used_pct = reading_number(filesystem, &filesystem_inodes_used_pct);
    if (!(used_pct >= inquiry->limit->filesystem_used_pct)) {
        return;
    }
    call_for(inquiry, STEP_DISKS, file_owners_request());
    Finding finding =
        finding_begin_about(KIND_FS_INODES, severity_if(used_pct >= inquiry->limit->exhausted_pct),
                            filesystem, &filesystem_mount);
    if (reading_number(filesystem, &filesystem_inodes_free) == 0) {
        buffer_printf(&finding.summary, "%s has no inodes left, so no file can be made.",
                      buffer_string(&finding.subject));
    } else {
        buffer_printf(&finding.summary, "%s is running out of inodes, with %s left.",
                      buffer_string(&finding.subject), FIGURE(filesystem, filesystem_inodes_free));
    }
    blame_for_inodes(inquiry, &finding, filesystem);
    finding_cite(&finding, "inodes in use", filesystem, &filesystem_inodes_used);
    finding_cite(&finding, "new ones", filesystem, &filesystem_inode_fill_per_s);
    finding_cite(&finding, "space left", filesystem, &filesystem_available_bytes);
    finding_advise(&finding, "Find the many small files: du --inodes -x -d 3 on that mount.");
    finding_report(inquiry, &finding);
}

static void judge_errors(const Inquiry *inquiry, const Reading *filesystem)
{
    if (!(reading_number(filesystem, &filesystem_errors) > 0)) {
        return;
    }
    Finding finding =
        finding_begin_about(KIND_DISK_ERRORS, SEVERITY_CRITICAL, filesystem, &filesystem_mount);
    buffer_printf(&finding.summary, "The filesystem on %s meets errors.",
                  buffer_string(&finding.subject));
    finding_cite(&finding, "new errors", filesystem, &filesystem_errors);
    finding_cite(&finding, "on its record", filesystem, &filesystem_errors_ever);
    finding_cite_text(&finding, "device", reading_text(filesystem, &filesystem_device));
    finding_advise(&finding, "Read dmesg, check the backups, and plan a filesystem check.");
    finding_report(inquiry, &finding);
}

void judge_filesystems(const Inquiry *inquiry)
{
    const Readings *filesystems = sample_table(inquiry->latest, &filesystem_table);
    for (size_t index = 0; index < filesystems->count; index++) {
        const Reading *filesystem = &filesystems->items[index];
        judge_errors(inquiry, filesystem);
        if (row_number(filesystem->now, FILESYSTEM_READ_ONLY) == 0) {
            judge_space(inquiry, filesystem);
            judge_inodes(inquiry, filesystem);
        }
    }
}
