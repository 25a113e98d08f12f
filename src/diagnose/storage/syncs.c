#include "diagnose/storage/syncs.h"

#include "diagnose/storage/stack.h"
#include "diagnose/storage/users.h"
#include "diagnose/storage/waiters.h"
#include "tables/io.h"

#include <stdlib.h>

// A sync that carries more than this is slow because of its data.
static const double MOST_BYTES_PER_SYNC = 1 * MIB;
// A sync writes the data, the journal and a commit record, with flushes between them.
static const double MOST_REQUESTS_PER_SYNC = 24;

typedef struct Syncs {
    double per_s;
    double seconds; // of each
} Syncs;

static Syncs flushes_of(const Reading *disk)
{
    return (Syncs){reading_number(disk, &disk_flushes_per_s),
                   reading_number(disk, &disk_flush_await_seconds)};
}

static bool are_slow(const Inquiry *inquiry, const Reading *disk, Syncs syncs)
{
    const Thresholds *limit = inquiry->limit;
    return reaches_for(inquiry, KIND_DISK_SLOW_SYNCS, disk, syncs.seconds, limit->sync_seconds) &&
           reaches_for(inquiry, KIND_DISK_SLOW_SYNCS, disk, 100 * syncs.per_s * syncs.seconds,
                       limit->sync_wait_pct) &&
           reading_number(disk, &disk_io_bytes_per_s) <= MOST_BYTES_PER_SYNC * syncs.per_s &&
           reading_number(disk, &disk_requests_per_s) <= MOST_REQUESTS_PER_SYNC * syncs.per_s;
}

bool flushes_slowly(const Inquiry *inquiry, const Reading *disk)
{
    return are_slow(inquiry, disk, flushes_of(disk));
}

// A sync counts only on the device that the process uses.
static double weigh_sync_wait(const Reading *row, const Reading *disk)
{
    const double waiting = reading_number(row, &io_sync_wait_pct) / 100;
    if (!(waiting > 0) || is_use_of_disk(row, disk)) {
        return waiting;
    }
    DiskList above = disks_above(disk);
    bool is_above = false;
    for (size_t index = 0; index < above.count; index++) {
        is_above |= is_use_of_disk(row, above.items[index]);
    }
    free(above.items);
    return is_above ? waiting : 0;
}

// Whether processes that do not sync make much of the load, and so hold the syncs up.
static bool is_loaded_by_others(const Inquiry *inquiry, const Reading *disk, const Uses *waits)
{
    KeyMap syncing = {};
    for (size_t index = 0; index < waits->rows.count; index++) {
        if (waits->rows.items[index].process != NULL) {
            key_map_put(&syncing, waits->rows.items[index].process->now->key,
                        &waits->rows.items[index]);
        }
    }
    Uses load = load_by_user(inquiry, disk);
    double others = 0;
    for (size_t index = 0; index < load.rows.count; index++) {
        const Use *use = &load.rows.items[index];
        if (use->process != NULL && key_map_get(&syncing, use->process->now->key) == NULL) {
            others += use->amount;
        }
    }
    const bool is_so = 2 * others > load.total;
    uses_free(&load);
    key_map_free(&syncing, NULL);
    return is_so;
}

static Finding begin_finding(const Reading *disk, Syncs syncs, const char *takes)
{
    Finding finding = finding_begin_about(KIND_DISK_SLOW_SYNCS, SEVERITY_WARNING, disk, &disk_name);
    finding.magnitude = syncs.per_s * syncs.seconds;
    buffer_append_string(&finding.summary, "Syncs to ");
    append_disk_name(&finding.summary, disk);
    buffer_printf(&finding.summary, " are slow: each %s %s, for little data.", takes,
                  QUANTITY(UNIT_SECONDS, syncs.seconds));
    finding_cite_number(&finding, "syncs", UNIT_PER_SECOND, syncs.per_s);
    finding_cite(&finding, "a flush of its cache takes", disk, &disk_flush_await_seconds);
    finding_cite(&finding, "writing", disk, &disk_write_bytes_per_s);
    finding_cite(&finding, "busy", disk, &disk_busy_pct);
    finding.next_step = NEXT_WAITS;
    finding_advise(&finding, "Sync less often by grouping records, or move the file to a disk "
                             "that syncs faster.");
    return finding;
}

static bool report_traced(const Inquiry *inquiry, const Reading *disk, const Uses *waits)
{
    const double per_s = uses_sum(waits, &io_syncs_per_s);
    const Syncs syncs = {per_s, divide(waits->total, per_s)};
    if (!are_slow(inquiry, disk, syncs) || is_loaded_by_others(inquiry, disk, waits)) {
        return false;
    }
    Finding finding = begin_finding(disk, syncs, "takes");
    finding.is_traced = true;
    Tally waiters = tally_uses(waits);
    const Blame victims = name_victims(&finding, &waiters);
    const Use *main = main_use(waits, finding.victims);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding.summary, " Waiting for them: %s%s%s.", victims.who,
                      main != NULL ? ", on " : "",
                      main != NULL ? reading_text(main->row, &io_file) : "");
    }
    finding_report(inquiry, &finding);
    return true;
}

static bool report_flushes(const Inquiry *inquiry, const Reading *disk)
{
    const Syncs flushes = flushes_of(disk);
    if (!are_slow(inquiry, disk, flushes)) {
        return false;
    }
    // A sync can take several flushes.
    Finding finding = begin_finding(disk, flushes, "takes at least");
    finding.is_inferred = true;
    Tally waiters = io_waiters(inquiry, NULL);
    const Blame victims = name_victims(&finding, &waiters);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding.summary, " Waiting for them is probably %s.", victims.who);
    }
    finding_report(inquiry, &finding);
    return true;
}

bool report_slow_syncs(const Inquiry *inquiry, const Reading *disk)
{
    if (!(reading_number(disk, &disk_queue_length) < inquiry->limit->disk_queue_length)) {
        return false;
    }
    Uses waits = {&disk_uses};
    if (trace_state(inquiry, &disk_uses) == TRACE_READY) {
        waits = uses_of(inquiry, &disk_uses, disk, weigh_sync_wait);
    }
    const bool is_reported =
        waits.total > 0 ? report_traced(inquiry, disk, &waits) : report_flushes(inquiry, disk);
    uses_free(&waits);
    return is_reported;
}
