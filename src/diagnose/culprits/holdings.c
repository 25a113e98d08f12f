#include "diagnose/culprits/holdings.h"

#include "diagnose/cgroups.h"
#include "diagnose/processes.h"
#include "tables/filesystem.h"
#include "tables/task.h"

#include <stdlib.h>

// Pages count for whoever touched them first, so a file far larger than all of a cgroup's is
// another's.
static const double LARGEST_FIT = 1.25;
// A writer's files are like those of a directory from this part of their average size.
static const double LEAST_LIKENESS = 0.25;

// A row of open_file or file_writer, and its process.
typedef struct Hold {
    const Reading *file;
    const Reading *process;
} Hold;

typedef ARRAY_OF(Hold) Holds;

// The fields that say where a row of those tables, or of large_file, belongs.
typedef struct Whereabouts {
    const Field *mount;
    const Field *in_memory;
    const Field *pid;
} Whereabouts;

static const Whereabouts of_open_files = {&open_file_mount, &open_file_in_memory, &open_file_pid};
static const Whereabouts of_writers = {&file_writer_mount, &file_writer_in_memory,
                                       &file_writer_pid};
static const Whereabouts of_large_files = {&large_file_mount, &large_file_in_memory};

static bool lies_in(FileScope scope, const Reading *row, const Whereabouts *where)
{
    const char *mount = reading_text(row, where->mount);
    return scope.mount != NULL ? mount != NULL && strcmp(mount, scope.mount) == 0
                               : reading_number(row, where->in_memory) > 0;
}

static bool fits(FileScope scope, double bytes)
{
    return scope.cgroup == NULL || bytes <= LARGEST_FIT * scope.used_bytes;
}

static Holds holds_in(const Inquiry *inquiry, FileScope scope, const Whereabouts *where)
{
    const Readings *rows = sample_table(inquiry->latest, where->pid->table);
    Holds holds = {};
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        const Reading *process =
            lies_in(scope, row, where)
                ? process_with_pid(recent_period(inquiry), reading_number(row, where->pid))
                : NULL;
        if (process != NULL && (scope.cgroup == NULL || process_is_in(process, scope.cgroup))) {
            ARRAY_PUSH(&holds, (Hold){row, process});
        }
    }
    return holds;
}

// Its key without the pid.
static Key file_of(const Hold *hold)
{
    return (Key){hold->file->now->key.major >> 32, hold->file->now->key.minor};
}

static int compare_files(const void *left, const void *right)
{
    return key_compare(file_of(left), file_of(right));
}

static double size_of(const Reading *file)
{
    const double bytes = reading_number(file, &open_file_size_bytes);
    return isnan(bytes) ? reading_number(file, &open_file_mapped_bytes) : bytes;
}

static bool is_deleted(const Reading *file)
{
    return reading_number(file, &open_file_deleted) > 0;
}

// Older recordings do not say, and list a file that has a name only if it is.
static bool is_writable(const Reading *file)
{
    return reading_knows(file, &open_file_writable) ? reading_number(file, &open_file_writable) > 0
                                                    : !is_deleted(file);
}

static void count_file(Holdings *holdings, const char *path, double bytes, double score)
{
    holdings->bytes += bytes;
    holdings->file_count++;
    if (score > holdings->main_score) {
        holdings->main_path = path;
        holdings->main_score = score;
        holdings->main_bytes = bytes;
    }
}

// Each holder's part in a file; 0 leaves it out.
typedef double (*HolderWeight)(const Hold *hold);

// Divides `amount` among the holders of one file. Returns how many got a part.
static size_t share_out(Holdings *holdings, const Hold holders[], size_t count, HolderWeight weigh,
                        double amount)
{
    double total = 0;
    size_t sharing = 0;
    for (size_t index = 0; index < count; index++) {
        total += weigh(&holders[index]);
        sharing += weigh(&holders[index]) > 0;
    }
    if (sharing == 0 || !(amount > 0)) {
        return 0;
    }
    for (size_t index = 0; index < count; index++) {
        tally_add(&holdings->processes, holders[index].process,
                  amount * weigh(&holders[index]) / total);
    }
    const Reading *file = holders[0].file;
    count_file(holdings, reading_text(file, &open_file_path), size_of(file), amount);
    holdings->is_estimate |= !reading_knows(file, &open_file_size_bytes);
    return sharing;
}

typedef void (*HoldersVisitor)(Holdings *holdings, const Hold holders[], size_t count);

static Holdings visit_open_files(const Inquiry *inquiry, FileScope scope, HoldersVisitor visit)
{
    Holds holds = holds_in(inquiry, scope, &of_open_files);
    ARRAY_SORT(&holds, compare_files);
    Holdings holdings = {};
    for (size_t first = 0, next = 0; first < holds.count; first = next) {
        while (next < holds.count && compare_files(&holds.items[first], &holds.items[next]) == 0) {
            next++;
        }
        if (fits(scope, size_of(holds.items[first].file))) {
            visit(&holdings, &holds.items[first], next - first);
        }
    }
    free(holds.items);
    holdings.processes.is_inferred |= holdings.is_estimate;
    return holdings;
}

static double evenly(const Hold *)
{
    return 1;
}

static double if_writing(const Hold *hold)
{
    return is_writable(hold->file);
}

// One that has not run has written nothing. The kernel counts no writes to tmpfs, but they take
// time.
static double by_effort(const Hold *hold)
{
    const Field *effort = reading_number(hold->file, &open_file_in_memory) > 0 ||
                                  !reading_knows(hold->process, &task_write_bytes_per_s)
                              ? &task_cpu_pct
                              : &task_write_bytes_per_s;
    return is_writable(hold->file) * known_or_zero(reading_number(hold->process, effort));
}

// Memory without a filesystem never has a name, and those who only read it are its owner's clients.
static void visit_deleted(Holdings *holdings, const Hold holders[], size_t count)
{
    const Reading *file = holders[0].file;
    const bool is_segment = !reading_knows(file, &open_file_mount);
    if (is_deleted(file) &&
        (!is_segment || share_out(holdings, holders, count, if_writing, size_of(file)) == 0)) {
        share_out(holdings, holders, count, evenly, size_of(file));
    }
}

static void visit_writable(Holdings *holdings, const Hold holders[], size_t count)
{
    if (!is_deleted(holders[0].file)) {
        holdings->processes.is_inferred |=
            share_out(holdings, holders, count, if_writing, size_of(holders[0].file)) > 1;
    }
}

static void visit_growing(Holdings *holdings, const Hold holders[], size_t count)
{
    const double bytes_per_s = reading_number(holders[0].file, &open_file_growth_bytes_per_s);
    holdings->processes.is_inferred |=
        share_out(holdings, holders, count, by_effort, bytes_per_s) > 1;
}

Holdings deleted_holdings(const Inquiry *inquiry, FileScope scope)
{
    return visit_open_files(inquiry, scope, visit_deleted);
}

Holdings writable_holdings(const Inquiry *inquiry, FileScope scope)
{
    return visit_open_files(inquiry, scope, visit_writable);
}

static double added_bytes_per_s(const Inquiry *inquiry, const Reading *writer)
{
    const double watched_seconds = reading_number(writer, &file_writer_watched_seconds);
    const Reading *recent = recent_reading(inquiry, writer);
    return watched_seconds <= inquiry->limit->search_seconds
               ? divide(reading_number(writer, &file_writer_added_bytes), watched_seconds)
               : divide(reading_change(recent, FILE_WRITER_ADDED), recent->seconds);
}

static const char *path_on_host(const Reading *file, const Field *host_path, const Field *path)
{
    return reading_text(file, reading_knows(file, host_path) ? host_path : path);
}

// Whether the writer adds to that file, or adds more of the same to that directory.
static bool adds_to(const Reading *writer, const Reading *large)
{
    const char *path = path_on_host(writer, &file_writer_host_path, &file_writer_path);
    const char *large_path = path_on_host(large, &large_file_host_path, &large_file_path);
    if (path == NULL || large_path == NULL || !span_starts_with(span_of(path), large_path)) {
        return false;
    }
    const char *rest = path + strlen(large_path);
    const double its_average = divide(reading_number(writer, &file_writer_added_bytes),
                                      reading_number(writer, &file_writer_new_files));
    const double their_average = divide(reading_number(large, &large_file_size_bytes),
                                        reading_number(large, &large_file_files));
    return span_ends_with(span_of(large_path), "/")
               ? strchr(rest, '/') == NULL && its_average >= LEAST_LIKENESS * their_average
               : rest[0] == '\0';
}

// What it wrote before it was watched shows only in the files that it goes on adding to.
static void add_passing_writer(Holdings *holdings, const Inquiry *inquiry, const Hold *writer)
{
    const double bytes_per_s = added_bytes_per_s(inquiry, writer->file);
    if (!(bytes_per_s > 0)) {
        return;
    }
    const char *path = reading_text(writer->file, &file_writer_path);
    double bytes = reading_number(writer->file, &file_writer_added_bytes);
    const Readings *large_files = sample_table(inquiry->latest, &large_file_table);
    for (const Reading *large = large_files->items; large < large_files->items + large_files->count;
         large++) {
        // The walk may be behind, so the writer can have added more than its directory shows.
        if (adds_to(writer->file, large) &&
            2 * reading_number(large, &large_file_size_bytes) >= bytes) {
            path = reading_text(large, &large_file_path);
            bytes = fmax(bytes, reading_number(large, &large_file_size_bytes));
        }
    }
    tally_add(&holdings->processes, writer->process, bytes_per_s);
    if (bytes_per_s > holdings->main_score) {
        holdings->is_main_an_example = !span_ends_with(span_of(path != NULL ? path : ""), "/") &&
                                       reading_number(writer->file, &file_writer_new_files) > 1;
    }
    count_file(holdings, path, bytes, bytes_per_s);
}

Holdings growing_holdings(const Inquiry *inquiry, FileScope scope)
{
    Holdings holdings = visit_open_files(inquiry, scope, visit_growing);
    Holds writers = holds_in(inquiry, scope, &of_writers);
    for (size_t index = 0; index < writers.count; index++) {
        add_passing_writer(&holdings, inquiry, &writers.items[index]);
    }
    free(writers.items);
    return holdings;
}

const Reading *largest_file(const Inquiry *inquiry, FileScope scope)
{
    const Readings *files = sample_table(inquiry->latest, &large_file_table);
    Leaders largest = {};
    for (const Reading *file = files->items; file < files->items + files->count; file++) {
        const double bytes = reading_number(file, &large_file_size_bytes);
        const Reading *creator =
            process_with_pid(inquiry->latest, reading_number(file, &large_file_creator_pid));
        if (lies_in(scope, file, &of_large_files) && fits(scope, bytes) &&
            (creator == NULL || scope.cgroup == NULL || process_is_in(creator, scope.cgroup))) {
            leaders_offer(&largest, file, fmin(bytes, scope.used_bytes * scope.used_bytes / bytes));
        }
    }
    const bool has_rival =
        scope.cgroup != NULL && largest.count > 1 &&
        largest.items[0].score + largest.items[1].score > LARGEST_FIT * scope.used_bytes &&
        LARGEST_FIT * largest.items[1].score >= largest.items[0].score;
    return has_rival ? NULL : largest.items[0].reading;
}

Leader fastest_file(const Inquiry *inquiry, FileScope scope)
{
    const Readings *files = sample_table(recent_period(inquiry), &large_file_table);
    Leaders fastest = {};
    for (const Reading *file = files->items; file < files->items + files->count; file++) {
        if (lies_in(scope, file, &of_large_files) &&
            fits(scope, reading_number(file, &large_file_size_bytes))) {
            leaders_offer(&fastest, file, reading_number(file, &large_file_growth_bytes_per_s));
        }
    }
    return fastest.items[0];
}

Tally file_writers(const Inquiry *inquiry, FileScope scope)
{
    const Whereabouts *const tables[] = {&of_open_files, &of_writers};
    Tally writers = {};
    for (size_t table = 0; table < LENGTH_OF(tables); table++) {
        Holds holds = holds_in(inquiry, scope, tables[table]);
        for (const Hold *hold = holds.items; hold < holds.items + holds.count; hold++) {
            if (tables[table] == &of_writers || is_writable(hold->file)) {
                tally_add(&writers, hold->process,
                          1 + known_or_zero(reading_number(hold->process, &task_cpu_pct)));
            }
        }
        free(holds.items);
    }
    return writers;
}

Tally file_makers(const Inquiry *inquiry, FileScope scope)
{
    Holds holds = holds_in(inquiry, scope, &of_writers);
    Tally makers = {};
    for (const Hold *hold = holds.items; hold < holds.items + holds.count; hold++) {
        tally_add(&makers, hold->process, reading_number(hold->file, &file_writer_new_files));
    }
    free(holds.items);
    return makers;
}
