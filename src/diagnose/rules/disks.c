#include "diagnose/rules/rules.h"
#include "tables/disk.h"
#include "tables/kernel_message.h"
#include "tables/system.h"
#include "tables/task.h"

enum { MAX_STACK_DEPTH = 8 };

// One request at a time makes a queue of 1; more than this means that some wait for others.
static const double ANY_QUEUE = 1.5;
// Dirty pages are written out within about this time.
static const double WRITEBACK_SECONDS = 30;

static bool is_busy(const Inquiry *inquiry, const Reading *disk)
{
    const Thresholds *limit = inquiry->limit;
    const int64_t kind = row_signed(disk->now, DISK_KIND);
    if (kind == DISK_KIND_PARTITION || kind == DISK_KIND_MEMORY) {
        return false;
    }
    return persists(inquiry, KIND_DISK_SATURATED, disk, &disk_busy_pct, limit->disk_busy_pct) ||
           (persists(inquiry, KIND_DISK_SATURATED, disk, &disk_busy_pct, limit->disk_burst_pct) &&
            persists(inquiry, KIND_DISK_SATURATED, disk, &disk_queue_length,
                     limit->disk_queue_length));
}

// Requests are counted when they complete, so a hung disk has no queue and no wait.
static bool is_hung(const Reading *disk)
{
    return reading_number(disk, &disk_requests_per_s) == 0 &&
           reading_number(disk, &disk_in_flight) > 0;
}

// An SSD that is never idle can be far from its limit, so it takes a queue or slow requests.
static Severity busy_disk_severity(const Inquiry *inquiry, const Reading *disk)
{
    const Thresholds *limit = inquiry->limit;
    const double queue = reading_number(disk, &disk_queue_length);
    const double await = reading_number(disk, &disk_await_seconds);
    const double stall_pct = sample_number(inquiry->recent, &system_io_pressure_pct);
    if (is_hung(disk) || await >= limit->disk_critical_await_seconds) {
        return SEVERITY_CRITICAL;
    }
    const bool is_saturated =
        reaches(inquiry, KIND_DISK_SATURATED, queue, limit->disk_queue_length) ||
        reaches(inquiry, KIND_DISK_SATURATED, await, limit->disk_await_seconds) ||
        (queue >= ANY_QUEUE &&
         reaches(inquiry, KIND_DISK_SATURATED, stall_pct, limit->disk_stall_pct));
    return is_saturated ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static const Reading *disk_named(const Sample *sample, Span name)
{
    const Readings *disks = sample_table(sample, &disk_table);
    for (size_t index = 0; index < disks->moved_count; index++) {
        const char *each = reading_text(moved_reading(disks, index), &disk_name);
        if (each != NULL && span_equals(name, each)) {
            return moved_reading(disks, index);
        }
    }
    return NULL;
}

static bool lies_on(const Reading *upper, const Reading *lower, int depth)
{
    const char *names = reading_text(upper, &disk_below);
    Span rest = span_of(names != NULL && depth < MAX_STACK_DEPTH ? names : "");
    for (Span name; span_take_word(&rest, &name);) {
        const Reading *below = disk_named(upper->sample, name);
        if (below == lower || (below != NULL && lies_on(below, lower, depth + 1))) {
            return true;
        }
    }
    return false;
}

// Whether a busy device above accounts for most of its traffic, and so speaks for it.
static bool is_spoken_for(const Inquiry *inquiry, const Reading *disk)
{
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    for (size_t index = 0; index < disks->moved_count; index++) {
        const Reading *upper = moved_reading(disks, index);
        if (row_knows(upper->now, DISK_BELOW) &&
            2 * reading_number(upper, &disk_io_bytes_per_s) >=
                reading_number(disk, &disk_io_bytes_per_s) &&
            is_busy(inquiry, upper) && lies_on(upper, disk, 0)) {
            return true;
        }
    }
    return false;
}

// The kernel does not say which device a task's I/O goes to. It counts here as far as this disk
// carries that kind; and where other disks are at work too, doing far more points to those.
static double part_in(double bytes, const Reading *disk, const Field *carried)
{
    const double here = reading_number(disk, carried);
    const double anywhere = reading_number(sample_total(disk->sample, &disk_table), carried);
    if (bytes <= here) {
        return bytes;
    }
    return anywhere > 2 * here ? here * here / bytes : here;
}

static Tally io_sources(const Inquiry *inquiry, const Sample *span, const Reading *disk)
{
    const Readings *processes = sample_table(span, &process_table);
    Tally sources = {};
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *process = moved_reading(processes, index);
        if (!is_kernel_task(process)) {
            const double read = rate_with_unseen_children(inquiry, process, &task_read_bytes_per_s);
            const double written =
                rate_with_unseen_children(inquiry, process, &task_write_bytes_per_s);
            tally_add(&sources, process,
                      part_in(read, disk, &disk_read_bytes_per_s) +
                          part_in(written, disk, &disk_write_bytes_per_s));
        }
    }
    const double carried = reading_number(disk, &disk_io_bytes_per_s);
    tally_drop_unless_explains(&sources, carried);
    sources.total = sources.total > 0 ? fmax(sources.total, carried) : 0;
    return sources;
}

void blame_blocked(const Inquiry *inquiry, Finding *finding, const Reading *cgroup)
{
    // One that did not even run may be stuck for quite another reason.
    const double weight_at_rest = 0.01;
    const Watched *blocked = &inquiry->watchlist->blocked;
    Tally waiters = {};
    for (size_t index = 0; index < blocked->readings.count; index++) {
        const Reading *task = blocked->readings.items[index];
        const Reading *process = process_of(task);
        if (process != NULL && !is_kernel_task(task) &&
            (cgroup == NULL || process_is_in(process, cgroup))) {
            tally_add(&waiters, task, reading_is_active(task) ? 1 : weight_at_rest);
        }
    }
    blame_by_name(finding, &waiters, "Waiting for I/O:");
}

static void blame_for_io(const Inquiry *inquiry, Finding *finding, const Reading *disk)
{
    Tally sources = io_sources(inquiry, inquiry->recent, disk);
    if (sources.total == 0) {
        sources = io_sources(inquiry, window_span(inquiry->window, WRITEBACK_SECONDS), disk);
    }
    if (sources.total > 0) {
        blame_for_share(finding, &sources, "its I/O");
    } else {
        blame_blocked(inquiry, finding, NULL);
    }
}

static void describe_load(Finding *finding, const Reading *disk)
{
    const char *mapper_name = reading_text(disk, &disk_mapper_name);
    buffer_append_string(&finding->summary, buffer_string(&finding->subject));
    if (mapper_name != NULL) {
        buffer_printf(&finding->summary, " (%s)", mapper_name);
    }
    if (is_hung(disk)) {
        buffer_printf(&finding->summary, " completes nothing, with %s in flight.",
                      FIGURE(disk, disk_in_flight));
    } else if (finding->severity == SEVERITY_NOTE) {
        buffer_printf(&finding->summary, " is busy %s of the time, but keeps up.",
                      FIGURE(disk, disk_busy_pct));
    } else {
        buffer_printf(&finding->summary, " is saturated: requests take %s, %s queued.",
                      FIGURE(disk, disk_await_seconds), FIGURE(disk, disk_queue_length));
    }
}

static void report_busy_disk(const Inquiry *inquiry, const Reading *disk)
{
    Finding finding = finding_begin(KIND_DISK_SATURATED, busy_disk_severity(inquiry, disk),
                                    reading_text(disk, &disk_name));
    describe_load(&finding, disk);
    blame_for_io(inquiry, &finding, disk);
    finding_cite(&finding, "busy", disk, &disk_busy_pct);
    finding_cite(&finding, "requests", disk, &disk_requests_per_s);
    finding_cite(&finding, "reading", disk, &disk_read_bytes_per_s);
    finding_cite(&finding, "writing", disk, &disk_write_bytes_per_s);
    finding_cite(&finding, "I/O pressure", sample_only(inquiry->recent, &system_table),
                 &system_io_pressure_pct);
    finding_cite_text(&finding, "lies on", reading_text(disk, &disk_below));
    if (is_hung(disk)) {
        finding_advise(&finding, "Check the device and the path to it: dmesg.");
    } else {
        finding_advise(&finding, "See the spread of the waits: usetop latency --disk.");
        finding_advise(&finding, "See the culprit's files: ls -l /proc/PID/fd.");
        finding_advise(&finding, "Slow the source (io.max, ionice), or move it to another disk.");
    }
    finding_report(inquiry, &finding);
}

static void judge_load(const Inquiry *inquiry)
{
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    Leaders busiest = {};
    for (size_t index = 0; index < disks->moved_count; index++) {
        const Reading *disk = moved_reading(disks, index);
        if (is_busy(inquiry, disk) && !is_spoken_for(inquiry, disk)) {
            leaders_offer(&busiest, disk,
                          fmax(1, reading_number(disk, &disk_queue_length)) +
                              known_or_zero(reading_number(disk, &disk_in_flight)));
        }
    }
    for (size_t index = 0; index < busiest.count; index++) {
        report_busy_disk(inquiry, recent_reading(inquiry, busiest.items[index].reading));
    }
}

static void advise_on_errors(const Inquiry *inquiry, Finding *finding)
{
    finding_advise(finding, "Read dmesg and the device's own log (smartctl -a, or mdadm --detail "
                            "for an array), and check the backups.");
    finding_report(inquiry, finding);
}

static void report_counted_errors(const Inquiry *inquiry, const Reading *latest)
{
    const Sample *span = window_span(inquiry->window, inquiry->limit->event_hold_seconds);
    const Reading *disk = sample_find(span, &disk_table, latest->now->key);
    const double missing = reading_number(latest, &disk_missing_members);
    const double timeouts = known_or_zero(reading_number(disk, &disk_timeouts));
    const double errors = known_or_zero(reading_number(disk, &disk_errors));
    // Probes by monitoring tools fail too, and count alike.
    const bool is_grave = missing > 0 || timeouts > 0 || errors >= inquiry->limit->disk_errors;
    Finding finding = finding_begin(KIND_DISK_ERRORS, is_grave ? SEVERITY_WARNING : SEVERITY_NOTE,
                                    reading_text(latest, &disk_name));
    const char *name = buffer_string(&finding.subject);
    if (missing > 0) {
        buffer_printf(&finding.summary, "%s is degraded: it lacks %.0f of its members.", name,
                      missing);
    } else {
        buffer_printf(&finding.summary, "%s fails commands: %s in %s.", name,
                      QUANTITY(UNIT_COUNT, fmax(errors, timeouts)),
                      QUANTITY(UNIT_SECONDS, sample_seconds(span)));
    }
    finding_cite(&finding, "errors", disk, &disk_errors);
    finding_cite(&finding, "timeouts", disk, &disk_timeouts);
    finding_cite(&finding, "missing members", disk, &disk_missing_members);
    advise_on_errors(inquiry, &finding);
}

static void judge_counted_errors(const Inquiry *inquiry)
{
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    for (size_t index = 0; index < disks->count; index++) {
        const Reading *disk = &disks->items[index];
        if (row_number(disk->now, DISK_MISSING_MEMBERS) > 0 ||
            (disk->now != disk->before && (reading_number(disk, &disk_errors) > 0 ||
                                           reading_number(disk, &disk_timeouts) > 0))) {
            report_counted_errors(inquiry, disk);
        }
    }
}

// NVMe and virtio count no errors, but the block layer logs every device's.
static void judge_logged_errors(const Inquiry *inquiry)
{
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        const Span device = message_failed_device(message);
        if (device.length > 0 && message_is_new(message)) {
            Finding finding = finding_begin(KIND_DISK_ERRORS, SEVERITY_CRITICAL, "");
            buffer_append(&finding.subject, device.bytes, device.length);
            buffer_printf(&finding.summary, "%s fails requests, so data cannot be read or written.",
                          buffer_string(&finding.subject));
            finding.is_logged = true;
            finding_cite_text(&finding,
                              "the kernel says:", reading_text(message, &kernel_message_text));
            advise_on_errors(inquiry, &finding);
        }
    }
}

void judge_disks(const Inquiry *inquiry)
{
    judge_load(inquiry);
    judge_counted_errors(inquiry);
    judge_logged_errors(inquiry);
}
