// Without a trace, the kernel does not say which device a task's I/O goes to, so it is matched by
// direction and volume.
#include "diagnose/storage/sources.h"

#include "diagnose/culprits/short_lived.h"
#include "diagnose/storage/arrays.h"
#include "diagnose/storage/steady.h"
#include "diagnose/storage/users.h"
#include "diagnose/storage/waiters.h"
#include "tables/filesystem.h"
#include "tables/memory.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

// How far to look back for whoever dirtied the pages that are being written now.
static const double LOOK_BACK_SECONDS[] = {10, 20, 40, 60};
static const double YOUNG_SECONDS = 120;
// A task's and a disk's counts of the same I/O differ by up to this factor.
static const double SLACK = 1.25;
// Two tasks that are within this factor fit a disk equally well.
static const double TIE = 1.02;
// Less than this part of a disk's traffic neither explains it nor casts doubt on who does.
static const double LEAST_PART = 0.1;

// One direction's bytes a second.
typedef struct DiskFlow {
    const Reading *disk;
    const Field *task_rate;
    double here;
    double elsewhere;
} DiskFlow;

enum { READING, WRITING, DIRECTION_COUNT };

typedef struct DiskLoad {
    DiskFlow flows[DIRECTION_COUNT];
    double carried;
    double elsewhere;
} DiskLoad;

// The device, those above it, and all that any of these lies on.
static DiskList stack_around(const Reading *disk)
{
    DiskList stack = disks_above(disk);
    ARRAY_PUSH(&stack, disk);
    for (size_t upper = 0, count = stack.count; upper < count; upper++) {
        DiskList below = disks_below(stack.items[upper]);
        for (size_t index = 0; index < below.count; index++) {
            if (!disk_list_has(&stack, below.items[index])) {
                ARRAY_PUSH(&stack, below.items[index]);
            }
        }
        free(below.items);
    }
    return stack;
}

// Loop devices and those in memory have users too, and may pass nothing on to any disk.
static double bytes_off_disks(const Reading *disk, const DiskList *stack, const Field *rate)
{
    const Readings *disks = sample_table(disk->sample, &disk_table);
    double bytes = 0;
    for (size_t index = 0; index < disks->moved_count; index++) {
        const Reading *other = moved_reading(disks, index);
        const int64_t kind = row_signed(other->now, DISK_KIND);
        if ((kind == DISK_KIND_LOOP || kind == DISK_KIND_MEMORY) && !disk_list_has(stack, other)) {
            bytes += bytes_at(other, rate);
        }
    }
    return bytes;
}

// Of what other disks carry, the devices in its own stack only repeat this one's. But a disk below
// that carries more has other users.
static DiskFlow flow_at(const Reading *disk, const DiskList *stack, const Field *rate,
                        const Field *task_rate)
{
    DiskFlow flow = {disk, task_rate, bytes_at(disk, rate)};
    flow.elsewhere = fmax(0, bytes_at(fullest_below(disk, rate), rate) - flow.here);
    double unrelated = bytes_at(sample_total(disk->sample, &disk_table), rate);
    for (size_t index = 0; index < stack->count; index++) {
        if (row_signed(stack->items[index]->now, DISK_KIND) == DISK_KIND_DISK) {
            unrelated -= bytes_at(stack->items[index], rate);
        }
    }
    flow.elsewhere = fmax(flow.elsewhere + fmax(0, unrelated), bytes_off_disks(disk, stack, rate));
    return flow;
}

static DiskLoad load_on(const Reading *disk)
{
    DiskList stack = stack_around(disk);
    const DiskFlow reading = flow_at(disk, &stack, &disk_read_bytes_per_s, &task_read_bytes_per_s);
    const DiskFlow writing =
        flow_at(disk, &stack, &disk_write_bytes_per_s, &task_write_bytes_per_s);
    free(stack.items);
    return (DiskLoad){{[READING] = reading, [WRITING] = writing},
                      .carried = reading.here + writing.here,
                      .elsewhere = reading.elsewhere + writing.elsewhere};
}

// A factor of at least 1.
static double mismatch(double bytes, double other)
{
    return fmax(bytes / other, other / bytes);
}

// Where other disks are at work too, doing far more than this one carries points to those.
static double part_in(double bytes, const DiskFlow *flow)
{
    if (bytes <= flow->here) {
        return bytes;
    }
    return flow->elsewhere > flow->here ? flow->here * flow->here / bytes : flow->here;
}

// Whether the other disks have room for all that the tasks do, and fit it better.
static bool belongs_elsewhere(double bytes, const DiskFlow *flow)
{
    return bytes - flow->elsewhere < LEAST_PART * flow->here &&
           mismatch(bytes, flow->here) > SLACK &&
           mismatch(bytes, flow->elsewhere) < mismatch(bytes, flow->here);
}

static double part_of(double bytes, const DiskFlow *flow)
{
    return bytes > 0 && !belongs_elsewhere(bytes, flow) ? part_in(bytes, flow) : 0;
}

// Far more than all disks carry goes over the network.
bool is_most_of_load(Transfers transfers, const Reading *disk)
{
    const DiskLoad load = load_on(disk);
    const double here = part_of(transfers.read_bytes_per_s, &load.flows[READING]) +
                        part_of(transfers.written_bytes_per_s, &load.flows[WRITING]);
    const double all = transfers_bytes_per_s(transfers);
    return 2 * here > load.carried && all < 2 * (load.carried + load.elsewhere);
}

static int compare_scores(const void *left, const void *right)
{
    return COMPARE(((const Leader *)right)->score, ((const Leader *)left)->score);
}

// How well each process fits, the best first. Empty if their I/O goes elsewhere.
static Tally fits_to(const Inquiry *inquiry, const Sample *span, const DiskFlow *flow)
{
    const Readings *processes = sample_table(span, &process_table);
    Tally fits = {};
    double all_bytes = 0;
    for (size_t index = 0; flow->here > 0 && index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (!is_kernel_task(process) && !uses_only_other_disks(process, flow->disk)) {
            const double bytes = rate_with_unseen_children(inquiry, process, flow->task_rate);
            tally_add(&fits, process, part_in(bytes, flow));
            all_bytes += bytes;
        }
    }
    if (belongs_elsewhere(all_bytes, flow)) {
        tally_free(&fits);
    }
    ARRAY_SORT(&fits.entries, compare_scores);
    return fits;
}

// One for which better fits leave no room, while other disks have it, is there. If it fits just as
// well, nothing tells them apart: then only a common name is worth giving.
static void add_flow(Tally *sources, const Inquiry *inquiry, const Sample *span,
                     const DiskFlow *flow)
{
    Tally fits = fits_to(inquiry, span, flow);
    Leader *entries = fits.entries.items;
    size_t count = 0;
    double taken = 0;
    for (size_t index = 0; index < fits.entries.count; index++) {
        const Leader fit = entries[index];
        const bool has_room = taken * SLACK < flow->here || fit.score > flow->elsewhere * SLACK;
        const bool is_tied = fit.score * TIE >= entries[0].score;
        if (has_room ||
            (is_tied && row_cell_equals(fit.reading->now, entries[0].reading->now, TASK_NAME))) {
            entries[count++] = fit;
            taken += fit.score;
        } else if (is_tied) {
            count = 0;
            break;
        }
    }
    for (size_t index = 0; index < count; index++) {
        tally_add(sources, entries[index].reading, entries[index].score);
    }
    tally_free(&fits);
}

// A volume is slow when a busy disk below it is, whoever loads that.
static const Reading *bottleneck_of(const Inquiry *inquiry, const Reading *disk)
{
    const Reading *below = fullest_below(disk, &disk_io_bytes_per_s);
    const bool is_crowded =
        reading_number(below, &disk_busy_pct) >= inquiry->limit->disk_burst_pct &&
        bytes_at(below, &disk_io_bytes_per_s) > bytes_at(disk, &disk_io_bytes_per_s);
    return is_crowded ? below : disk;
}

// Returns false, and names nobody, unless those that it would name do `least_bytes`.
static bool blame_sources(Finding *finding, Tally *sources, const DiskLoad *load,
                          double least_bytes)
{
    const Blame blamed = blame(finding, sources);
    if (blamed.who[0] == '\0' || blamed.amount < least_bytes) {
        finding_clear_culprits(finding);
        return false;
    }
    if (load->elsewhere < LEAST_PART * load->carried) {
        buffer_printf(&finding->summary, " %s of its I/O probably comes from %s.",
                      QUANTITY(UNIT_PERCENT, blamed.share_pct), blamed.who);
    } else {
        buffer_printf(&finding->summary, " The source is probably %s.", blamed.who);
    }
    return true;
}

// Those who wrote more in that period than they do now, by how much. `steady` gets the rest.
static Tally earlier_writers(const Inquiry *inquiry, const Sample *period, const DiskFlow *flow,
                             double *steady)
{
    Tally writers = {};
    add_flow(&writers, inquiry, period, flow);
    Tally earlier = {};
    for (size_t index = 0; index < writers.entries.count; index++) {
        const Leader writer = writers.entries.items[index];
        const Reading *now =
            sample_find(recent_period(inquiry), &process_table, writer.reading->now->key);
        const double rate_now =
            now != NULL ? rate_with_unseen_children(inquiry, now, flow->task_rate) : 0;
        tally_add(&earlier, writer.reading, writer.score - known_or_zero(rate_now));
    }
    *steady = writers.total - earlier.total;
    tally_free(&writers);
    return earlier;
}

// Of a young process even the time before the watch is known: all that it ever wrote is recent.
// It fits if it has since gone quiet, and wrote most of what now waits in the cache.
static void add_young_writers(Tally *sources, const Inquiry *inquiry, const Reading *disk,
                              double unexplained)
{
    const double waiting = sample_number(inquiry->latest, &memory_dirty_bytes) +
                           sample_number(inquiry->latest, &memory_writeback_bytes);
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Tally young = {};
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        const double written = reading_current(process, TASK_WRITTEN);
        const double age =
            2 * written >= waiting ? reading_number(process, &task_age_seconds) : NAN;
        const double rate_now = known_or_zero(reading_number(process, &task_write_bytes_per_s));
        if (age <= YOUNG_SECONDS && rate_now <= LEAST_PART * written / age &&
            !uses_only_other_disks(process, disk)) {
            tally_add(&young, process, written);
        }
    }
    for (size_t index = 0; index < young.entries.count; index++) {
        const Leader writer = young.entries.items[index];
        tally_add(sources, writer.reading, unexplained * writer.score / young.total);
    }
    tally_free(&young);
}

static bool is_mounted_from(const char *mount, const Reading *disk)
{
    const Readings *filesystems = sample_table(disk->sample, &filesystem_table);
    for (size_t index = 0; mount != NULL && index < filesystems->count; index++) {
        const Row *filesystem = filesystems->items[index].now;
        const char *its_mount = row_text(filesystem, FILESYSTEM_MOUNT);
        if (its_mount != NULL && strcmp(its_mount, mount) == 0) {
            const dev_t device = (dev_t)filesystem->key.major;
            const Reading *holder = sample_find_major(disk->sample, &disk_table,
                                                      disk_number(major(device), minor(device)));
            DiskList above = disks_above(disk);
            const bool is_so = holder == disk || disk_list_has(&above, holder);
            free(above.items);
            return is_so;
        }
    }
    return false;
}

static bool writes_a_file_on(const Inquiry *inquiry, const Reading *process, const Reading *disk)
{
    const Readings *files = sample_table(inquiry->latest, &open_file_table);
    for (size_t index = 0; index < files->count; index++) {
        const Row *file = files->items[index].now;
        if (row_number(file, OPEN_FILE_PID) == process->now->key.major &&
            row_number(file, OPEN_FILE_WRITABLE) != 0 &&
            is_mounted_from(row_text(file, OPEN_FILE_MOUNT), disk)) {
            return true;
        }
    }
    return false;
}

// A task's counters do not say whose cache it wrote to. Where some of them have a file open on this
// disk, the others are out.
static void prefer_holders(Tally *writers, const Inquiry *inquiry, const Reading *disk)
{
    call_for(inquiry, STEP_DISKS, file_owners_request());
    const double total = writers->total;
    Tally holders = {.is_inferred = true};
    for (size_t index = 0; index < writers->entries.count; index++) {
        const Leader writer = writers->entries.items[index];
        if (writer.score >= LEAST_PART * LEAST_PART * total &&
            writes_a_file_on(inquiry, writer.reading, disk)) {
            tally_add(&holders, writer.reading, writer.score);
        }
    }
    if (holders.total >= LEAST_PART * total && holders.total > 0) {
        tally_free(writers);
        *writers = holders;
    } else {
        tally_free(&holders);
    }
}

// Writes that nobody makes now were made earlier, into the cache. They go to the writers of the
// shortest period that accounts for them. One who writes steadily accounts only for its own.
static void add_writeback(Tally *sources, const Inquiry *inquiry, const Reading *disk,
                          double carried)
{
    const double unexplained = carried - sources->total;
    // Where most of the load has an author already, it takes full proof to add another.
    const double least_part = 2 * unexplained > carried ? 0.5 : 1;
    bool is_found = false;
    for (size_t step = 0; !is_found && step < LENGTH_OF(LOOK_BACK_SECONDS); step++) {
        const Sample *period = last_period(inquiry, LOOK_BACK_SECONDS[step]);
        const Reading *same_disk = sample_find(period, &disk_table, disk->now->key);
        const DiskFlow writing = load_on(same_disk != NULL ? same_disk : disk).flows[WRITING];
        double steady = 0;
        Tally earlier = earlier_writers(inquiry, period, &writing, &steady);
        const double missing = writing.here - steady;
        is_found = missing > 0 && earlier.total >= least_part * missing;
        for (size_t index = 0; is_found && index < earlier.entries.count; index++) {
            const Leader writer = earlier.entries.items[index];
            tally_add(sources, writer.reading,
                      unexplained * writer.score / fmax(earlier.total, missing));
        }
        tally_free(&earlier);
    }
    if (2 * unexplained > carried) {
        add_young_writers(sources, inquiry, disk, unexplained);
        sources->is_inferred = true;
        prefer_holders(sources, inquiry, disk);
    }
}

Tally earlier_writers_to(const Inquiry *inquiry, const Reading *disk, double bytes_per_s)
{
    Tally writers = {};
    add_writeback(&writers, inquiry, disk, bytes_per_s);
    return writers;
}

// Returns whether it found an explanation.
static bool blame_tasks(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                        double least_bytes)
{
    const DiskLoad now = load_on(disk);
    Tally sources = {};
    add_flow(&sources, inquiry, recent_period(inquiry), &now.flows[READING]);
    // Writes that a running trace does not see were queued before it began.
    if (trace_state(inquiry, &disk_uses) != TRACE_READY) {
        add_flow(&sources, inquiry, recent_period(inquiry), &now.flows[WRITING]);
    }
    if (2 * now.flows[WRITING].here > now.carried && sources.total * SLACK < now.carried) {
        add_writeback(&sources, inquiry, disk, now.carried);
    }
    sources.total = fmax(sources.total, now.carried);
    return spare_steady_users(inquiry, finding, disk, &sources, &sources) ||
           blame_sources(finding, &sources, &now, least_bytes);
}

static void guess_at_sources(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                             double least_bytes)
{
    finding->is_inferred = true;
    if (!blame_tasks(inquiry, finding, disk, least_bytes) && syncing_array_around(disk) == NULL) {
        blame_blocked(inquiry, finding, NULL, reading_number(disk, &disk_queue_length));
    }
}

// Others' reads are hidden from an ordinary user, but their faults are not.
static bool heaviest_reader_is_squeezed(const Inquiry *inquiry)
{
    const Readings *processes = sample_table(recent_period(inquiry), &process_table);
    Leaders readers = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        const double faulted = reading_number(process, &task_major_faults_per_s) *
                               sample_moment(inquiry->latest)->page_bytes;
        leaders_offer(&readers, process,
                      fmax(reading_number(process, &task_read_bytes_per_s), faulted));
    }
    const Reading *reader = readers.items[0].reading;
    return reader != NULL && episodes_warn_of_victim(inquiry->episodes, KIND_MEMORY_THRASHING,
                                                     (int64_t)reader->now->key.major);
}

// What makes most of its load, or NULL. Those who wait for their pages to come back did not push
// them out.
static const char *paging_on(const Inquiry *inquiry, const Reading *disk)
{
    if (episodes_have(inquiry->episodes, KIND_MEMORY_SWAPPING) &&
        is_most_of_load(stored_swapping(disk->sample), disk)) {
        return "swapping";
    }
    const Transfers refaults =
        stored_refaults(disk->sample, sample_number(disk->sample, &memory_refault_bytes_per_s));
    return is_most_of_load(refaults, disk) && heaviest_reader_is_squeezed(inquiry)
               ? "evicted pages that are read back"
               : NULL;
}

static void blame_for_load(const Inquiry *inquiry, Finding *finding, const Reading *disk)
{
    const Reading *bottleneck = bottleneck_of(inquiry, disk);
    const double least_bytes = LEAST_PART * bytes_at(bottleneck, &disk_io_bytes_per_s);
    if (bytes_at(disk, &disk_io_bytes_per_s) < least_bytes) {
        buffer_append_string(&finding->summary, " It waits for ");
        append_disk_name(&finding->summary, bottleneck);
        buffer_append_string(&finding->summary, ", whose load comes from elsewhere.");
        return;
    }
    const char *paging = paging_on(inquiry, disk);
    if (paging != NULL) {
        finding->is_inferred = true;
        buffer_printf(&finding->summary, " Most of its load is probably %s.", paging);
        return;
    }
    Uses load = load_by_user(inquiry, disk);
    if (load.total > 0) {
        blame_users(inquiry, finding, disk, &load);
    } else {
        guess_at_sources(inquiry, finding, disk, least_bytes);
    }
    uses_free(&load);
}

void blame_for_io(const Inquiry *inquiry, Finding *finding, const Reading *disk)
{
    const Reading *array = syncing_array_around(disk);
    const bool is_array_s_work = is_mostly_syncing(disk);
    if (!is_array_s_work) {
        blame_for_load(inquiry, finding, disk);
    }
    if (array != NULL) {
        describe_sync(finding, array, is_array_s_work);
    }
}
