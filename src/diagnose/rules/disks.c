// Disks that are overloaded, or hang.
#include "diagnose/recurrence.h"
#include "diagnose/rules/rules.h"
#include "diagnose/storage/arrays.h"
#include "diagnose/storage/saturation.h"
#include "diagnose/storage/sources.h"
#include "diagnose/storage/syncs.h"
#include "diagnose/storage/users.h"
#include "diagnose/storage/waiters.h"
#include "tables/system.h"

#include <stdlib.h>

static const double LOOK_BACK_SECONDS = 60;

// Whether a busy device above accounts for most of its traffic, and fares no better.
static bool is_spoken_for(const Inquiry *inquiry, const DiskList *busy, const Reading *disk)
{
    if (completes_nothing(disk)) {
        return false;
    }
    DiskList above = disks_above(disk);
    bool is_so = false;
    for (size_t index = 0; index < above.count; index++) {
        const Reading *upper = above.items[index];
        is_so |=
            disk_list_has(busy, upper) &&
            2 * reading_number(upper, &disk_io_bytes_per_s) >=
                reading_number(disk, &disk_io_bytes_per_s) &&
            saturation_severity(inquiry, busy, upper) >= saturation_severity(inquiry, busy, disk);
    }
    free(above.items);
    return is_so;
}

static void describe_load(Finding *finding, const Reading *disk)
{
    append_disk_name(&finding->summary, disk);
    if (completes_nothing(disk)) {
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

// Goes on from a sentence about the load.
static void explain_load(const Inquiry *inquiry, Finding *finding, const Reading *disk)
{
    finding->magnitude =
        completes_nothing(disk) ? INFINITY : reading_number(disk, &disk_queue_length);
    finding_cite(finding, "busy", disk, &disk_busy_pct);
    finding_cite(finding, "requests", disk, &disk_requests_per_s);
    finding_cite(finding, "reading", disk, &disk_read_bytes_per_s);
    finding_cite(finding, "writing", disk, &disk_write_bytes_per_s);
    finding_cite(finding, "I/O pressure", sample_only(recent_period(inquiry), &system_table),
                 &system_io_pressure_pct);
    finding_cite_text(finding, "lies on", reading_text(disk, &disk_below));
    if (completes_nothing(disk)) {
        finding_advise(finding, "Check the device and the path to it: dmesg.");
    } else {
        blame_for_io(inquiry, finding, disk);
        finding->next_step = NEXT_DISK_LATENCY;
        finding_suggest(finding, finding->is_traced
                                     ? "See all of its users and files: usetop -b --tables io."
                                     : "See the culprit's files: ls -l /proc/PID/fd.");
    }
    if (finding->severity > SEVERITY_NOTE && !finding->is_traced) {
        name_io_waiters(inquiry, finding, NULL);
    }
    if (table_count(finding->culprits) > 0) {
        finding_advise(finding, "Slow the source (io.max, ionice), or move it to another disk.");
    }
}

static void report_busy_disk(const Inquiry *inquiry, const Reading *disk, Severity severity)
{
    Finding finding = finding_begin_about(KIND_DISK_SATURATED, severity, disk, &disk_name);
    describe_load(&finding, disk);
    explain_load(inquiry, &finding, disk);
    finding_report(inquiry, &finding);
}

// Writeback comes in bursts on any machine, so they are a warning only if somebody waits.
static void report_bursts(const Inquiry *inquiry, const Reading *disk, const Recurrence *bursts)
{
    Finding finding = finding_begin_about(KIND_DISK_SATURATED, SEVERITY_WARNING, disk, &disk_name);
    append_disk_name(&finding.summary, disk);
    buffer_printf(&finding.summary, " is saturated in bursts, every %s%s: requests take %s.",
                  QUANTITY(UNIT_SECONDS, round(10 * bursts->period_seconds) / 10),
                  bursts->is_regular ? "" : " on average", FIGURE(disk, disk_await_seconds));
    finding_cite_number(&finding, "period", UNIT_SECONDS, bursts->period_seconds);
    explain_load(inquiry, &finding, disk);
    finding.severity = table_count(finding.victims) > 0 ? SEVERITY_WARNING : SEVERITY_NOTE;
    if (finding.severity > SEVERITY_NOTE || is_news(inquiry, KIND_DISK_SATURATED, disk)) {
        call_for_trace(inquiry, &disk_uses);
    }
    finding_report(inquiry, &finding);
}

// They are judged as one load, over the time since the first. Returns whether there are any.
static bool judge_bursts_of(const Inquiry *inquiry, const Reading *latest)
{
    if (!(reading_number(latest, &disk_busy_pct) >= inquiry->limit->disk_burst_pct / 2) &&
        !episodes_have_about(inquiry->episodes, KIND_DISK_SATURATED, latest)) {
        return false;
    }
    Series busy = window_series(inquiry->window, latest, &disk_busy_pct,
                                window_count_within(inquiry->window, LOOK_BACK_SECONDS));
    Recurrence bursts = recurrence_find(&busy, inquiry->limit->disk_burst_pct / 2);
    series_free(&busy);
    Thresholds longer = *inquiry->limit;
    longer.recent_seconds = bursts.span_seconds;
    Inquiry since_first = *inquiry;
    since_first.limit = &longer;
    const Reading *disk = bursts.bursts.count > 0 ? recent_reading(&since_first, latest) : NULL;
    const bool are_slow = reading_number(disk, &disk_await_seconds) >= longer.disk_await_seconds &&
                          100 * reading_number(disk, &disk_queue_length) >=
                              ANY_QUEUE * reading_number(disk, &disk_busy_pct);
    if (are_slow) {
        report_bursts(&since_first, disk, &bursts);
    }
    recurrence_free(&bursts);
    return are_slow;
}

// The trace starts at the first sign, so that it has rates once the symptom has lasted.
static bool shows_first_sign(const Inquiry *inquiry, const Reading *disk)
{
    const Thresholds *limit = inquiry->limit;
    return reading_number(disk, &disk_busy_pct) >= limit->disk_burst_pct &&
           reading_number(disk, &disk_queue_length) >= limit->disk_queue_length &&
           reading_number(disk, &disk_await_seconds) >= limit->disk_unfelt_await_seconds;
}

// A disk can keep up with its load for weeks, so a mere note is traced only at first.
static void judge_busy_disk(const Inquiry *inquiry, const DiskList *busy, const Reading *disk)
{
    const Severity severity = saturation_severity(inquiry, busy, disk);
    const bool has_slow_syncs = severity < SEVERITY_CRITICAL && report_slow_syncs(inquiry, disk);
    if (has_slow_syncs || severity > SEVERITY_NOTE || is_news(inquiry, KIND_DISK_SATURATED, disk)) {
        call_for_trace(inquiry, &disk_uses);
    }
    if (!has_slow_syncs) {
        report_busy_disk(inquiry, disk, severity);
    }
}

static void judge_flushes(const Inquiry *inquiry, const Reading *latest)
{
    if (flushes_slowly(inquiry, latest)) {
        call_for_trace(inquiry, &disk_uses);
        if (persists(inquiry, KIND_DISK_SLOW_SYNCS, latest, &disk_flush_await_seconds,
                     inquiry->limit->sync_seconds)) {
            report_slow_syncs(inquiry, recent_reading(inquiry, latest));
        }
    }
}

// Of a disk that is not busy for good.
static void judge_moments(const Inquiry *inquiry, const Reading *disk)
{
    if (!judge_bursts_of(inquiry, disk) && disk->now != disk->before) {
        judge_flushes(inquiry, disk);
        if (shows_first_sign(inquiry, disk)) {
            call_for_trace(inquiry, &disk_uses);
        }
    }
}

void judge_disks(const Inquiry *inquiry)
{
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    DiskList busy = {};
    for (size_t index = 0; index < disks->count; index++) {
        const Reading *disk = &disks->items[index];
        if (disk_is_busy(inquiry, disk)) {
            ARRAY_PUSH(&busy, recent_reading(inquiry, disk));
        } else if (disk_can_saturate(disk)) {
            judge_moments(inquiry, disk);
        }
    }
    for (size_t index = 0; index < busy.count; index++) {
        if (!is_spoken_for(inquiry, &busy, busy.items[index])) {
            judge_busy_disk(inquiry, &busy, busy.items[index]);
        }
    }
    free(busy.items);
}
