#include "diagnose/culprits/files.h"
#include "diagnose/parties.h"
#include "diagnose/rules/rules.h"
#include "tables/filesystem.h"
#include "tables/task.h"

// Slower growth, such as a log's, is not what has filled a filesystem.
static const double LEAST_FILL_PER_SECOND = 0.01 / 3600;
// While no inodes are being taken, nobody stands out among more suspects than this.
static const size_t FEW_SUSPECTS = 4;
// A process's writes fit a filesystem's rise within this factor.
static const double LOOSEST_FIT = 1.5;
// Where inodes have run out, one who has been seen to make this part of them is the cause.
static const double LEAST_MADE_PART = 0.01;

// What its growing files on other filesystems account for.
static double written_elsewhere(const Inquiry *inquiry, const Reading *process)
{
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    double bytes_per_s = 0;
    for (size_t index = 0; index < files->moved_count; index++) {
        const Reading *file = moved_reading(files, index);
        if (row_number(file->now, OPEN_FILE_PID) == process->now->key.major) {
            bytes_per_s += known_or_zero(reading_number(file, &open_file_growth_bytes_per_s));
        }
    }
    return bytes_per_s;
}

// Where fanotify is not to be had, or tells only the id of a process that is gone, one who closes
// each file again shows only in its writes. Those may go to any filesystem.
static void guess_passing_writer(const Inquiry *inquiry, Finding *finding, double fill_rate)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally writers = {.is_inferred = true};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double bytes = rate_with_unseen_children(inquiry, process, &task_write_bytes_per_s);
        if (bytes * LOOSEST_FIT >= fill_rate && bytes <= fill_rate * LOOSEST_FIT &&
            !is_kernel_task(process) && 2 * written_elsewhere(inquiry, process) < bytes) {
            tally_add(&writers, process, 1);
        }
    }
    blame_by_name(finding, &writers, "The writer is");
}

// The kernel counts no writes to a filesystem in memory.
static bool may_guess_from_writes(const Inquiry *inquiry, const Reading *filesystem)
{
    const char *type = reading_text(filesystem, &filesystem_type);
    return sample_table(inquiry->latest, &large_file_table)->is_present &&
           (type == NULL || !span_ends_with(span_of(type), "tmpfs"));
}

// A file stops growing when the filesystem is full, and its writer stays the cause.
static void recall_culprit(const Inquiry *inquiry, Finding *finding, const Tally *writers)
{
    const Episode *episode = episode_about(inquiry->episodes, finding->kind, finding->about);
    if (episode == NULL || table_count(finding->culprits) > 0) {
        return;
    }
    Tally earlier = {.is_inferred = row_number(episode->latest, FINDING_IS_INFERRED) != 0};
    for (const Leader *writer = writers->entries.items;
         writer < writers->entries.items + writers->entries.count; writer++) {
        if (parties_include_pid(row_children(episode->latest, FINDING_CULPRITS),
                                row_signed(writer->reading->now, TASK_PID))) {
            tally_add(&earlier, writer->reading, 1);
        }
    }
    blame_by_name(finding, &earlier, "The last to fill it was");
}

// All others who write there are about to fail, or do.
static void name_other_writers(const Inquiry *inquiry, Finding *finding, FileScope scope,
                               bool is_exhausted)
{
    Tally writers = file_writers(inquiry, scope);
    if (is_exhausted) {
        recall_culprit(inquiry, finding, &writers);
    }
    const Blame others = name_victims(finding, &writers);
    finding_cite_text(finding, "written to by", others.who[0] != '\0' ? others.who : NULL);
}

static void blame_for_space(const Inquiry *inquiry, Finding *finding, const Reading *filesystem)
{
    const Thresholds *limit = inquiry->limit;
    const double used_pct = reading_number(filesystem, &filesystem_used_pct);
    const double fill_rate =
        bucket_mean(recent_values(inquiry, filesystem, &filesystem_fill_bytes_per_s));
    const bool is_filling =
        fill_rate >= LEAST_FILL_PER_SECOND * reading_number(filesystem, &filesystem_size_bytes);
    const FileScope scope = {
        .mount = buffer_string(&finding->subject),
        .used_bytes = reading_number(filesystem, &filesystem_used_bytes),
        .fill_bytes_per_s = is_filling ? fill_rate : 0,
        .is_forecast = used_pct < limit->filesystem_used_pct,
    };
    if (!blame_files(inquiry, finding, scope)) {
        finding_advise(finding, "See what takes the space: du -xh -d 2 on that mount, and lsof +L1 "
                                "for deleted files.");
    }
    if (table_count(finding->culprits) == 0 && is_filling &&
        (scope.is_forecast || fill_rate >= MIB) && may_guess_from_writes(inquiry, filesystem)) {
        guess_passing_writer(inquiry, finding, fill_rate);
    }
    name_other_writers(inquiry, finding, scope, used_pct >= limit->exhausted_pct);
}

// What a filesystem can run out of.
typedef struct Capacity {
    Kind kind;
    Gauge gauge;
    const Field *used_pct;
    const Field *left;
    const Field *fill_rate;
} Capacity;

static const Capacity space = {KIND_FS_FULL, GAUGE_SPACE, &filesystem_used_pct,
                               &filesystem_available_bytes, &filesystem_fill_bytes_per_s};
static const Capacity inodes = {KIND_FS_INODES, GAUGE_INODES, &filesystem_inodes_used_pct,
                                &filesystem_inodes_free, &filesystem_inode_fill_per_s};

static bool is_well_filled(const Thresholds *limit, double used_pct)
{
    return used_pct >= fmin(limit->filesystem_filling_pct, limit->filesystem_used_pct);
}

// The time until one that keeps filling runs out, if that is soon; else NAN. A few seconds tell
// only once it is well filled, since a copy to an emptier one usually ends in time.
static double time_left(const Inquiry *inquiry, const Reading *filesystem, const Capacity *capacity,
                        double used_pct)
{
    const Thresholds *limit = inquiry->limit;
    const Growing *growing = growth_find(inquiry->growth, capacity->gauge, filesystem);
    if (growing == NULL && !is_well_filled(limit, used_pct)) {
        return NAN;
    }
    const double room = reading_number(filesystem, capacity->left);
    const double fatal_rate = fmax(1, room / limit->exhaustion_seconds);
    if (growing != NULL && !growing->has_fallen && growth_has_lasted(inquiry, growing) &&
        growing->rise.per_second >= fatal_rate) {
        return room / growing->rise.per_second;
    }
    return is_well_filled(limit, used_pct) &&
                   persists(inquiry, capacity->kind, filesystem, capacity->fill_rate, fatal_rate)
               ? room / bucket_mean(recent_values(inquiry, filesystem, capacity->fill_rate))
               : NAN;
}

typedef struct Shortage {
    double used_pct;
    double seconds_left; // NAN unless it runs out soon
} Shortage;

static bool runs_short(const Inquiry *inquiry, const Reading *filesystem, const Capacity *capacity,
                       Shortage *shortage)
{
    const double used_pct = reading_number(filesystem, capacity->used_pct);
    *shortage = (Shortage){used_pct, time_left(inquiry, filesystem, capacity, used_pct)};
    return used_pct >= inquiry->limit->filesystem_used_pct || !isnan(shortage->seconds_left);
}

static void tell_time_left(Finding *finding, double seconds)
{
    if (seconds > 0) {
        buffer_printf(&finding->summary, " for about %s", QUANTITY(UNIT_SECONDS, seconds));
    }
    buffer_append_byte(&finding->summary, '.');
}

static void report_space(const Inquiry *inquiry, const Reading *filesystem, Shortage shortage)
{
    const Thresholds *limit = inquiry->limit;
    const double used_pct = shortage.used_pct;
    const bool is_ample =
        isnan(shortage.seconds_left) &&
        reading_number(filesystem, &filesystem_available_bytes) >= limit->filesystem_ample_bytes;
    const bool is_full = used_pct >= limit->exhausted_pct;

    Finding finding =
        finding_begin_about(KIND_FS_FULL, is_ample ? SEVERITY_NOTE : severity_if(is_full),
                            filesystem, &filesystem_mount);
    finding.magnitude = used_pct;
    finding.is_tentative = !is_well_filled(limit, used_pct);
    buffer_printf(&finding.summary, "%s is %s full, with %s left", buffer_string(&finding.subject),
                  QUANTITY(UNIT_PERCENT, floor(used_pct)),
                  FIGURE(filesystem, filesystem_available_bytes));
    tell_time_left(&finding, shortage.seconds_left);
    finding_cite(&finding, "used", filesystem, &filesystem_used_bytes);
    finding_cite(&finding, "size", filesystem, &filesystem_size_bytes);
    finding_cite(&finding, "filling at", filesystem, &filesystem_fill_bytes_per_s);
    if (!is_ample) {
        blame_for_space(inquiry, &finding, filesystem);
    }
    finding_report(inquiry, &finding);
}

static bool is_on(const Reading *file, const char *mount)
{
    const char *its_mount = reading_text(file, &open_file_mount);
    return its_mount != NULL && strcmp(mount, its_mount) == 0;
}

// As a logger or a database does, which explains why it is there.
static bool keeps_data_on(const Inquiry *inquiry, const Reading *process, const char *mount)
{
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    for (const Reading *file = files->items; file < files->items + files->count; file++) {
        if (row_number(file->now, OPEN_FILE_PID) == process->now->key.major && is_on(file, mount) &&
            reading_number(file, &open_file_writable) > 0 &&
            reading_number(file, &open_file_size_bytes) > 0) {
            return true;
        }
    }
    return false;
}

static void add_suspect(const Inquiry *inquiry, Tally *suspects, const Reading *process,
                        const char *mount, double least_weight)
{
    const double weight = least_weight + known_or_zero(reading_number(process, &task_cpu_pct));
    if (process != NULL && weight > 0 && !keeps_data_on(inquiry, process, mount)) {
        tally_add(suspects, process, weight);
    }
}

// Making many files takes time. An open file is a sign by itself; a working directory or an
// argument only if the process runs.
static Tally suspects_at_work(const Inquiry *inquiry, const char *mount)
{
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    Tally suspects = {.is_inferred = true};
    for (const Reading *file = files->items; file < files->items + files->count; file++) {
        if (is_on(file, mount)) {
            add_suspect(
                inquiry, &suspects,
                process_with_pid(recent_period(inquiry), reading_number(file, &open_file_pid)),
                mount, reading_number(file, &open_file_writable) != 0);
        }
    }
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    for (size_t index = 0; index < processes->moved_count; index++) {
        if (is_told_of(moved_reading(processes, index), mount)) {
            add_suspect(inquiry, &suspects, moved_reading(processes, index), mount, 0);
        }
    }
    return suspects;
}

static void blame_for_inodes(const Inquiry *inquiry, Finding *finding, const Reading *filesystem)
{
    const FileScope scope = {buffer_string(&finding->subject)};
    const double fill_rate =
        bucket_mean(recent_values(inquiry, filesystem, &filesystem_inode_fill_per_s));
    const bool is_filling = fill_rate >= 1;
    Tally makers = file_makers(inquiry, scope);
    const double least_made = LEAST_MADE_PART * reading_number(filesystem, &filesystem_inodes_used);
    if (makers.total > 0 &&
        makers.total >= (is_filling ? fmin(fill_rate, least_made) : least_made)) {
        blame_by_name(finding, &makers, "The maker of the new files is");
    } else {
        tally_free(&makers);
        Tally suspects = suspects_at_work(inquiry, scope.mount);
        if (suspects.entries.count > FEW_SUSPECTS && !is_filling) {
            tally_free(&suspects);
        }
        blame_by_name(finding, &suspects, "The cause is");
    }
    name_other_writers(inquiry, finding, scope, false);
}

static void report_inodes(const Inquiry *inquiry, const Reading *filesystem, Shortage shortage)
{
    const Thresholds *limit = inquiry->limit;
    const double used_pct = shortage.used_pct;
    call_for(inquiry, STEP_DISKS, file_contents_request());
    Finding finding =
        finding_begin_about(KIND_FS_INODES, severity_if(used_pct >= limit->exhausted_pct),
                            filesystem, &filesystem_mount);
    finding.is_tentative = used_pct < limit->filesystem_used_pct;
    if (reading_number(filesystem, &filesystem_inodes_free) == 0) {
        buffer_printf(&finding.summary, "%s has no inodes left, so no file can be made.",
                      buffer_string(&finding.subject));
    } else {
        buffer_printf(&finding.summary, "%s is running out of inodes, with %s left",
                      buffer_string(&finding.subject), FIGURE(filesystem, filesystem_inodes_free));
        tell_time_left(&finding, shortage.seconds_left);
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

static void judge_room(const Inquiry *inquiry, const Reading *filesystem)
{
    Shortage shortage;
    if (runs_short(inquiry, filesystem, &space, &shortage)) {
        report_space(inquiry, filesystem, shortage);
    }
    if (runs_short(inquiry, filesystem, &inodes, &shortage)) {
        report_inodes(inquiry, filesystem, shortage);
    }
}

void judge_filesystems(const Inquiry *inquiry)
{
    const Readings *filesystems = sample_table(inquiry->latest, &filesystem_table);
    for (size_t index = 0; index < filesystems->moved_count; index++) {
        judge_errors(inquiry, moved_reading(filesystems, index));
    }
    for (size_t index = 0; index < filesystems->count; index++) {
        const Reading *filesystem = whole_reading_in_walk(filesystems, index);
        if (row_number(filesystem->now, FILESYSTEM_READ_ONLY) == 0) {
            judge_room(inquiry, filesystem);
        }
    }
}
