// Disks that fail. What costs nobody any data is a note.
#include "diagnose/rules/rules.h"
#include "diagnose/storage/paths.h"
#include "diagnose/storage/requests.h"
#include "tables/kernel_message.h"

static void advise_on_errors(const Inquiry *inquiry, Finding *finding)
{
    finding_advise(finding, "Read dmesg and the device's own log (smartctl -a, or mdadm --detail "
                            "for an array), and check the backups.");
    finding_report(inquiry, finding);
}

static void advise_on_paths(const Inquiry *inquiry, Finding *finding)
{
    finding_advise(finding, "See the paths: multipath -ll, or nvme list-subsys. Check the links "
                            "and the storage behind them.");
    finding_report(inquiry, finding);
}

// A device counts every command that fails, whatever came of it.
static bool are_counts_harmless(const Reading *disk, double seconds)
{
    const RequestError logged = worst_request_error(disk, seconds);
    return logged != REQUEST_ERROR_DATA && (logged != REQUEST_ERROR_NONE || is_path(disk));
}

static void report_counted_errors(const Inquiry *inquiry, const Reading *latest)
{
    const Thresholds *limit = inquiry->limit;
    const Sample *span = last_period(inquiry, limit->event_hold_seconds);
    const Reading *disk = sample_find(span, &disk_table, latest->now->key);
    const double missing = reading_number(latest, &disk_missing_members);
    const double timeouts = known_or_zero(reading_number(disk, &disk_timeouts));
    const double errors = known_or_zero(reading_number(disk, &disk_errors));
    // Probes by monitoring tools fail too, and count alike.
    const bool is_grave =
        missing > 0 || (timeouts > 0 && !is_path(latest)) ||
        (errors >= limit->disk_errors && !are_counts_harmless(latest, limit->event_hold_seconds));
    Finding finding = finding_begin_about(
        KIND_DISK_ERRORS, is_grave ? SEVERITY_WARNING : SEVERITY_NOTE, latest, &disk_name);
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

// An empty drive fails the commands that ask whether it still is.
static bool counts_errors(const Reading *disk)
{
    return row_number(disk->now, DISK_MISSING_MEMBERS) > 0 ||
           (disk->now != disk->before && !row_knows(disk->now, DISK_IS_EMPTY) &&
            (reading_number(disk, &disk_errors) > 0 || reading_number(disk, &disk_timeouts) > 0));
}

static void report_lost_paths(const Inquiry *inquiry, const Reading *disk)
{
    Finding finding = finding_begin_about(KIND_DISK_ERRORS, SEVERITY_CRITICAL, disk, &disk_name);
    append_disk_name(&finding.summary, disk);
    buffer_append_string(&finding.summary,
                         " has lost its last path, so its requests wait or fail.");
    finding_cite_text(&finding, "paths", reading_text(disk, &disk_below));
    finding_cite(&finding, "in flight", disk, &disk_in_flight);
    advise_on_paths(inquiry, &finding);
}

static void judge_devices(const Inquiry *inquiry)
{
    const double seconds = inquiry->limit->event_hold_seconds;
    const bool doubts_paths = is_any_path_in_doubt(inquiry->latest, seconds);
    const Readings *disks = sample_table(inquiry->latest, &disk_table);
    for (size_t index = 0; index < disks->count; index++) {
        const Reading *disk = &disks->items[index];
        if (counts_errors(disk)) {
            report_counted_errors(inquiry, disk);
        }
        if ((doubts_paths || completes_nothing(disk)) && has_lost_all_paths(disk, seconds)) {
            report_lost_paths(inquiry, disk);
        }
    }
}

static void report_logged(const Inquiry *inquiry, const Reading *message, Span device,
                          RequestError error)
{
    static const char *const sayings[] = {
        [REQUEST_ERROR_REFUSED] = "refuses a request that the kernel can do without.",
        [REQUEST_ERROR_READ_AHEAD] =
            "fails to read ahead; that data is read again when it is needed.",
        [REQUEST_ERROR_PATH] = "fails as a path, and multipath turns to the others.",
        [REQUEST_ERROR_DATA] = "fails requests, so data cannot be read or written.",
    };
    Finding finding = finding_begin(
        KIND_DISK_ERRORS, error == REQUEST_ERROR_DATA ? SEVERITY_CRITICAL : SEVERITY_NOTE, "");
    buffer_append(&finding.subject, device.bytes, device.length);
    buffer_printf(&finding.summary, "%s %s", buffer_string(&finding.subject), sayings[error]);
    finding_cite_message(&finding, message);
    if (error == REQUEST_ERROR_PATH) {
        advise_on_paths(inquiry, &finding);
    } else if (error == REQUEST_ERROR_REFUSED) {
        finding_advise(&finding, "See what the device claims to support: lsblk --discard.");
        finding_report(inquiry, &finding);
    } else {
        advise_on_errors(inquiry, &finding);
    }
}

// NVMe and virtio count no errors, but the block layer logs every device's.
static void judge_message(const Inquiry *inquiry, const Reading *message)
{
    const RequestError error = request_error_in(message);
    const Reading *path = path_given_up_by(message);
    if (error > REQUEST_ERROR_NO_MEDIUM) {
        report_logged(inquiry, message, message_failed_device(message), error);
    } else if (reading_knows(path, &disk_name)) {
        report_logged(inquiry, message, span_of(reading_text(path, &disk_name)),
                      REQUEST_ERROR_PATH);
    }
}

void judge_disk_errors(const Inquiry *inquiry)
{
    judge_devices(inquiry);
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        if (message_is_new(moved_reading(messages, index))) {
            judge_message(inquiry, moved_reading(messages, index));
        }
    }
}
