#include "diagnose/storage/users.h"

#include "diagnose/parties.h"
#include "diagnose/storage/sources.h"
#include "diagnose/storage/steady.h"
#include "diagnose/storage/waiters.h"
#include "tables/filesystem.h"
#include "tables/io.h"
#include "tables/task.h"

// A request takes a disk about as long as moving this much does: less on flash, more on platters.
static const double BYTES_PER_REQUEST = 64 * KIB;
// A trace that sees less than this part of a disk's load began after that was queued.
static const double LEAST_TRACED = 0.25;

const UseTable disk_uses = {&io_table, STEP_DISKS, IO_PID,       IO_START_TIME,
                            IO_PARENT, &io_file,   IO_MANY_FILES};

bool is_use_of_disk(const Reading *row, const Reading *disk)
{
    const char *name = row_text(row->now, IO_DISK);
    return name != NULL && span_hash(span_of(name)) == disk->now->key.minor;
}

static double load_of(const Reading *row, const Field *bytes, const Field *requests)
{
    return known_or_zero(reading_number(row, bytes)) +
           BYTES_PER_REQUEST * known_or_zero(reading_number(row, requests));
}

static double weigh_load(const Reading *row, const Reading *disk)
{
    return is_use_of_disk(row, disk) ? load_of(row, &io_bytes_per_s, &io_requests_per_s) : 0;
}

Uses load_by_user(const Inquiry *inquiry, const Reading *disk)
{
    Uses load = {&disk_uses};
    if (trace_state(inquiry, &disk_uses) == TRACE_READY) {
        load = uses_of(inquiry, &disk_uses, disk, weigh_load);
    }
    if (load.total < LEAST_TRACED * load_of(disk, &disk_io_bytes_per_s, &disk_requests_per_s)) {
        uses_free(&load);
    }
    return load;
}

static double weigh_bytes(const Reading *row, const Reading *disk)
{
    return is_use_of_disk(row, disk) ? reading_number(row, &io_bytes_per_s) : 0;
}

static void append_file(Finding *finding, const Use *use)
{
    if (use != NULL) {
        const bool reads = reading_number(use->row, &io_read_bytes_per_s) >
                           reading_number(use->row, &io_write_bytes_per_s);
        buffer_printf(&finding->summary, ", %s %s", reads ? "reading" : "writing",
                      reading_text(use->row, &io_file));
    }
    buffer_append_byte(&finding->summary, '.');
}

static Tally writers_that_hold(const Inquiry *inquiry, const char *path)
{
    call_for(inquiry, STEP_DISKS, file_owners_request());
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    Tally holders = {.is_inferred = true};
    for (size_t index = 0; path != NULL && index < files->count; index++) {
        const Reading *file = &files->items[index];
        const char *its_path = reading_text(file, &open_file_path);
        if (its_path != NULL && strcmp(its_path, path) == 0) {
            tally_add(&holders,
                      process_with_pid(inquiry->latest, reading_number(file, &open_file_pid)), 1);
        }
    }
    return holders;
}

// The trace knows the files of pages that were dirtied before it began, but not who did it.
static void blame_for_writeback(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                                const Uses *load, const Use *main)
{
    const char *path = main != NULL ? reading_text(main->row, &io_file) : NULL;
    buffer_printf(&finding->summary, " Most of its I/O writes back what was cached earlier%s%s.",
                  path != NULL ? " for " : "", path != NULL ? path : "");
    Tally writers = writers_that_hold(inquiry, path);
    if (writers.entries.count == 0) {
        writers = earlier_writers_to(inquiry, disk, uses_sum(load, &io_write_bytes_per_s));
    }
    writers.is_inferred = writers.entries.count > 0;
    blame_by_name(finding, &writers, "The writer is");
}

static bool is_writeback_of_nobody(const Use *use)
{
    return use->process == NULL && row_knows(use->row->now, IO_FILE) &&
           reading_number(use->row, &io_write_bytes_per_s) > 0;
}

static bool is_mostly_old_writeback(const Uses *load)
{
    double amount = 0;
    for (size_t index = 0; index < load->rows.count; index++) {
        amount +=
            is_writeback_of_nobody(&load->rows.items[index]) ? load->rows.items[index].amount : 0;
    }
    return 2 * amount > load->total;
}

static void blame_heaviest(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                           const Uses *load)
{
    Tally suspects = tally_uses(load);
    Uses moved = uses_of(inquiry, &disk_uses, disk, weigh_bytes);
    Tally bytes = tally_uses(&moved);
    const bool is_disk_s_fault = spare_steady_users(inquiry, finding, disk, &suspects, &bytes);
    tally_free(&bytes);
    uses_free(&moved);
    if (is_disk_s_fault) {
        return;
    }
    const Blame blamed = blame(finding, &suspects);
    if (blamed.who[0] == '\0' || blamed.share_pct < LEAST_SHARE_PCT) {
        finding_clear_culprits(finding);
        buffer_append_string(&finding->summary,
                             " No process is seen to have added much to its load.");
        return;
    }
    buffer_printf(&finding->summary, " %s of its I/O comes from %s",
                  QUANTITY(UNIT_PERCENT, blamed.share_pct), blamed.who);
    append_file(finding, main_use(load, finding->culprits));
}

bool uses_only_other_disks(const Reading *process, const Reading *disk)
{
    const Readings *rows = sample_table(disk->sample, &io_table);
    const uint64_t pid = process->now->key.major;
    const size_t first = readings_lower_bound(rows, (Key){pid});
    size_t index = first;
    for (; index < rows->count && rows->items[index].now->key.major == pid; index++) {
        if (is_use_of_disk(&rows->items[index], disk)) {
            return false;
        }
    }
    return index > first;
}

// Those who wait for their reads and syncs, or are seen to wait. Writeback delays nobody.
static void name_waiting_users(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                               const Uses *load)
{
    Tally blocked = io_waiters(inquiry, NULL);
    Tally waiters = {};
    for (size_t index = 0; index < blocked.entries.count; index++) {
        const Reading *process = blocked.entries.items[index].reading;
        // One with no rows at all may be starved outright.
        tally_add(&waiters, process, !uses_only_other_disks(process, disk));
    }
    tally_free(&blocked);
    for (size_t index = 0; index < load->rows.count; index++) {
        const Use *use = &load->rows.items[index];
        const bool reads = reading_number(use->row, &io_read_bytes_per_s) > 0;
        const double waiting = reads ? reading_number(use->row, &io_queue_length)
                                     : reading_number(use->row, &io_sync_wait_pct) / 100;
        const bool is_culprit_s_child =
            has_ended(use->process) &&
            parties_include_pid(finding->culprits, parent_pid(use->process));
        tally_add(&waiters, use->process, is_culprit_s_child ? 0 : waiting);
    }
    name_victims(finding, &waiters);
}

void blame_users(const Inquiry *inquiry, Finding *finding, const Reading *disk, const Uses *load)
{
    finding->is_traced = true;
    if (is_mostly_old_writeback(load)) {
        blame_for_writeback(inquiry, finding, disk, load, main_use(load, NULL));
    } else {
        blame_heaviest(inquiry, finding, disk, load);
    }
    if (finding->severity > SEVERITY_NOTE) {
        name_waiting_users(inquiry, finding, disk, load);
    }
}
