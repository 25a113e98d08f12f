#include "diagnose/culprits/files.h"

#include "diagnose/cgroups.h"
#include "diagnose/parties.h"
#include "tables/filesystem.h"
#include "tables/memory.h"
#include "tables/task.h"

// Parts of the space in use. Nobody needs a deleted file, so less of those makes a culprit.
static const double NOTABLE_PART = 0.1;
static const double LEAST_DELETED_PART = 0.25;
static const double MOST = 0.5;
static const double NEARLY_ALL = 0.8;
// Files explain a rise from this part of it.
static const double LEAST_FILL_PART = 0.25;
// A small file that grows more slowly, such as a log, only uses up what others have left.
static const double RUNAWAY_BYTES_PER_S = MIB;

static bool is_directory(const char *path)
{
    return path != NULL && span_ends_with(span_of(path), "/");
}

// The names that /proc gives to memory without a filesystem say little.
static void append_file(Buffer *text, const char *path, const char *state)
{
    Span name = span_of(path != NULL ? path : "?");
    if (span_take_prefix(&name, "/memfd:")) {
        buffer_printf(text, "the memfd %s", name.bytes);
    } else if (span_starts_with(name, "/SYSV")) {
        buffer_append_string(text, "a System V segment");
    } else if (span_equals(name, "/dev/zero") || span_starts_with(name, "[anon_shmem")) {
        buffer_append_string(text, "a shared anonymous mapping");
    } else {
        buffer_printf(text, "%s%s", is_directory(path) ? "the files in " : state, name.bytes);
    }
}

static void tell_of_holdings(Finding *finding, const Holdings *holdings, const char *state)
{
    const bool has_others = holdings->main_bytes < NEARLY_ALL * holdings->bytes;
    buffer_printf(&finding->summary, " %s%s is in ", holdings->is_estimate ? "Up to " : "",
                  QUANTITY(UNIT_BYTES, has_others ? holdings->bytes : holdings->main_bytes));
    append_file(&finding->summary, holdings->main_path, state);
    if (has_others) {
        buffer_printf(&finding->summary, " and %zu more", holdings->file_count - 1);
    }
    buffer_append_byte(&finding->summary, '.');
    finding_cite_text(finding, "file", holdings->main_path);
    finding_cite_number(finding, "its size", UNIT_BYTES,
                        holdings->is_estimate ? NAN : holdings->main_bytes);
}

static void blame_holders(Finding *finding, Holdings *deleted)
{
    tell_of_holdings(finding, deleted, "the deleted file ");
    blame_by_name(finding, &deleted->processes, "The holder is");
    finding_suggest(finding, "See what it holds: lsof -p PID.");
    finding_advise(
        finding, "That is freed once its holder lets go: have it reopen its files, or restart it.");
}

static void blame_growers(Finding *finding, Holdings *growing)
{
    const bool has_others =
        !is_directory(growing->main_path) &&
        (growing->is_main_an_example || growing->main_score < MOST * growing->processes.total);
    buffer_printf(&finding->summary, " %s goes into ",
                  QUANTITY(UNIT_BYTES_PER_SECOND, growing->processes.total));
    buffer_append_string(&finding->summary, has_others ? "files such as " : "");
    append_file(&finding->summary, growing->main_path, "");
    buffer_append_byte(&finding->summary, '.');
    finding_cite_text(finding, "file", growing->main_path);
    finding_cite_number(finding, "its size", UNIT_BYTES,
                        growing->is_main_an_example ? NAN : growing->main_bytes);
    blame_by_name(finding, &growing->processes, "The writer is");
}

// Nothing cheap tells to which cgroup a file's pages count, unless there are hardly any others.
static bool is_surely_within(const Inquiry *inquiry, FileScope scope)
{
    return scope.cgroup == NULL ||
           scope.used_bytes >= NEARLY_ALL * sample_number(inquiry->latest, &memory_shared_bytes);
}

static void tell_whose(Finding *finding, const Reading *large_file)
{
    const char *container = reading_text(large_file, &large_file_container);
    if (container != NULL) {
        buffer_printf(&finding->summary, " of container %s", container);
    }
    buffer_append_byte(&finding->summary, '.');
    finding_cite_text(finding, "on the host", reading_text(large_file, &large_file_host_path));
}

static void tell_of_largest(const Inquiry *inquiry, Finding *finding, FileScope scope,
                            const Reading *file)
{
    const char *path = reading_text(file, &large_file_path);
    const Reading *creator =
        process_with_pid(inquiry->latest, reading_number(file, &large_file_creator_pid));
    buffer_printf(&finding->summary, " %s is%s in ", FIGURE(file, large_file_size_bytes),
                  creator != NULL || is_surely_within(inquiry, scope) ? "" : " probably");
    if (reading_number(file, &large_file_files) > 1) {
        buffer_printf(&finding->summary, "%s %s", FIGURE(file, large_file_files),
                      is_directory(path) ? "files in " : "");
    }
    buffer_append_string(&finding->summary, path != NULL ? path : "?");
    tell_whose(finding, file);
    if (reading_number(file, &large_file_size_bytes) >= MOST * scope.used_bytes) {
        Tally creators = {};
        tally_add(&creators, creator, 1);
        blame_by_name(finding, &creators, "The creator is");
    }
}

static bool is_to_blame_for_growth(FileScope scope, const Holdings *growing)
{
    const double bytes_per_s = growing->processes.total;
    return scope.fill_bytes_per_s > 0 && bytes_per_s >= LEAST_FILL_PART * scope.fill_bytes_per_s &&
           (scope.is_forecast || bytes_per_s >= RUNAWAY_BYTES_PER_S ||
            growing->bytes >= NOTABLE_PART * scope.used_bytes);
}

// Most shared memory has no name, so there that makes it no worse.
static bool is_to_blame_for_holding(FileScope scope, const Holdings *deleted, double rival_bytes)
{
    const double least_part = scope.mount != NULL ? LEAST_DELETED_PART : MOST;
    return deleted->bytes > 0 && deleted->bytes >= fmax(rival_bytes, least_part * scope.used_bytes);
}

// Then what stands still is beside the point, however large.
static bool is_being_flooded(FileScope scope)
{
    return scope.fill_bytes_per_s >= RUNAWAY_BYTES_PER_S ||
           (scope.is_forecast && scope.fill_bytes_per_s > 0);
}

// Without exit records, the commands that a script runs are gone unseen. Any other writer would
// have shown.
static void guess_script(const Inquiry *inquiry, Finding *finding, FileScope scope,
                         const char *mount)
{
    if (mount == NULL || !(sample_table(inquiry->latest, &file_writer_table)->seconds > 0)) {
        return;
    }
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally scripts = {.is_inferred = true};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (reading_number(process, &task_children_faults_per_s) > 0 &&
            is_told_of(process, mount) &&
            (scope.cgroup == NULL || process_is_in(process, scope.cgroup))) {
            tally_add(&scripts, process, 1);
        }
    }
    blame_by_name(finding, &scripts, "The writer is");
}

// For when no writer has been seen.
static bool tell_of_flood(const Inquiry *inquiry, Finding *finding, FileScope scope)
{
    const Leader fastest = fastest_file(inquiry, scope);
    const bool explains = fastest.score >= LEAST_FILL_PART * scope.fill_bytes_per_s;
    if (explains) {
        buffer_printf(&finding->summary, " %s%s goes into ",
                      QUANTITY(UNIT_BYTES_PER_SECOND, fastest.score),
                      is_surely_within(inquiry, scope) ? "" : " probably");
        append_file(&finding->summary, reading_text(fastest.reading, &large_file_path), "");
        tell_whose(finding, fastest.reading);
    }
    guess_script(inquiry, finding, scope,
                 scope.mount != NULL ? scope.mount
                                     : reading_text(fastest.reading, &large_file_mount));
    return explains;
}

// A file that has long been large, such as a database's, is not what takes the last of the space.
// So this waits until growth would have shown, and yields to whoever has been seen to grow.
static bool is_to_blame_for_size(const Inquiry *inquiry, const Finding *finding, FileScope scope,
                                 Holdings *writable)
{
    if (!(sample_table(inquiry->latest, &open_file_table)->seconds > 0)) {
        return false;
    }
    tally_settle(&writable->processes);
    Leaders largest = {};
    for (size_t index = 0; index < writable->processes.entries.count; index++) {
        const Leader *entry = &writable->processes.entries.items[index];
        leaders_offer(&largest, entry->reading, entry->score);
    }
    const Episode *episode = episode_about(inquiry->episodes, finding->kind, finding->about);
    const Table *earlier = episode != NULL ? row_children(episode->latest, FINDING_CULPRITS) : NULL;
    return largest.count > 0 &&
           fmax(largest.items[0].score, writable->main_bytes) >= NEARLY_ALL * scope.used_bytes &&
           (table_count(earlier) == 0 ||
            parties_include_pid(earlier, row_signed(largest.items[0].reading->now, TASK_PID)));
}

bool blame_files(const Inquiry *inquiry, Finding *finding, FileScope scope)
{
    call_for(inquiry, finding_kinds[finding->kind].step, file_contents_request());
    Holdings deleted = deleted_holdings(inquiry, scope);
    Holdings growing = growing_holdings(inquiry, scope);
    Holdings writable = writable_holdings(inquiry, scope);
    const Reading *largest = largest_file(inquiry, scope);
    const double largest_bytes = known_or_zero(reading_number(largest, &large_file_size_bytes));
    const bool grows = is_to_blame_for_growth(scope, &growing);
    const double rival_bytes = grows && growing.processes.total >= RUNAWAY_BYTES_PER_S
                                   ? MOST * scope.used_bytes
                                   : fmax(largest_bytes, writable.main_bytes);
    bool is_explained = true;
    if (is_to_blame_for_holding(scope, &deleted, rival_bytes)) {
        blame_holders(finding, &deleted);
    } else if (grows) {
        blame_growers(finding, &growing);
    } else if (is_being_flooded(scope)) {
        is_explained = tell_of_flood(inquiry, finding, scope);
    } else if (writable.bytes > 0 &&
               writable.bytes >= fmax(largest_bytes, MOST * scope.used_bytes)) {
        tell_of_holdings(finding, &writable, "");
        if (is_to_blame_for_size(inquiry, finding, scope, &writable)) {
            blame_by_name(finding, &writable.processes, "The writer is");
        }
    } else if (largest != NULL && largest_bytes >= NOTABLE_PART * scope.used_bytes) {
        tell_of_largest(inquiry, finding, scope, largest);
    } else {
        finding_cite_text(finding, "growing", growing.main_path);
        finding_cite_number(finding, "in deleted files", UNIT_BYTES,
                            deleted.bytes > 0 ? deleted.bytes : NAN);
        is_explained = false;
    }
    tally_free(&deleted.processes);
    tally_free(&growing.processes);
    tally_free(&writable.processes);
    return is_explained;
}
