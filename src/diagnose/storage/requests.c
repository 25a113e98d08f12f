// "critical target error, dev sda, sector 8 op 0x3:(DISCARD) flags 0x0 phys_seg 1 prio class 0".
// Old kernels put a function's name first, and end after the sector.
#include "diagnose/storage/requests.h"

#include "diagnose/storage/paths.h"
#include "tables/filesystem.h"
#include "tables/kernel_message.h"

#include <ctype.h>

// As in include/linux/blk_types.h.
enum {
    REQ_FAILFAST_DEV = 1 << 8,
    REQ_FAILFAST_TRANSPORT = 1 << 9,
    REQ_RAHEAD = 1 << 19,
};

// A driver reports just before or after the block layer, and a link's loss takes time to show.
static const double COMPANION_SECONDS = 10;

// Each list ends with NULL.
static const char *const data_statuses[] = {"critical medium", "protection", NULL};
static const char *const refusal_statuses[] = {"not supported", "nonblocking retry",
                                               "duration limit exceeded", NULL};
// Multipath passes these on, since another path would fare no better.
static const char *const target_statuses[] = {"critical ", "reservation conflict", NULL};
static const char *const optional_operations[] = {"(DISCARD)", "(WRITE_ZEROES)", "(WRITE_SAME)",
                                                  "(SECURE_ERASE)", NULL};
static const char *const link_losses[] = {"blocked FC remote port time out", ": ping timeout of ",
                                          ": detected conn error", NULL};
static const char *const path_drivers[] = {"rejecting I/O to ", "lpfc ", "qla2xxx ", "] tag#",
                                           NULL};
static const char *const fallbacks[] = {"WRITE SAME failed. Manually zeroing", NULL};

static bool has_any(const char *text, const char *const parts[])
{
    while (*parts != NULL && strstr(text, *parts) == NULL) {
        parts++;
    }
    return *parts != NULL;
}

static const char *text_of(const Reading *message)
{
    const char *text = reading_text(message, &kernel_message_text);
    return text != NULL ? text : "";
}

static Span after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return span_of(found != NULL ? found + strlen(marker) : "");
}

Span message_failed_device(const Reading *message)
{
    const Span rest = after(text_of(message), FAILED_REQUEST_MARKER);
    return (Span){rest.bytes, strcspn(rest.bytes, ",")};
}

// Itself, or one of its partitions.
static bool is_mounted(const Sample *sample, Span device)
{
    const Readings *filesystems = sample_table(sample, &filesystem_table);
    for (size_t index = 0; index < filesystems->count; index++) {
        const char *source = reading_text(&filesystems->items[index], &filesystem_device);
        Span rest = span_of(source != NULL ? source : "");
        Span parent;
        if (span_take_prefix(&rest, "/dev/") &&
            (span_hash(rest) == span_hash(device) ||
             (disk_parent_name(rest, &parent) && span_hash(parent) == span_hash(device)))) {
            return true;
        }
    }
    return false;
}

// Floppy and optical drives learn by reading that they are empty.
static bool is_probe_of_empty_drive(const Reading *message, Span device)
{
    const char *text = text_of(message);
    const Reading *disk = disk_named(message->sample, device);
    Span rest = after(text, ", sector ");
    uint64_t sector = 0;
    const bool is_first_read = (span_starts_with(device, "fd") || span_starts_with(device, "sr")) &&
                               span_take_unsigned(&rest, &sector) && sector == 0 &&
                               !has_any(text, data_statuses);
    return (is_first_read || (disk != NULL && row_knows(disk->now, DISK_IS_EMPTY))) &&
           strstr(text, "(WRITE)") == NULL && !is_mounted(message->sample, device);
}

// Only dm-multipath asks to fail fast on the transport alone.
static bool is_on_a_path(const Reading *message, Span device, uint64_t flags)
{
    return (flags & (REQ_FAILFAST_TRANSPORT | REQ_FAILFAST_DEV)) == REQ_FAILFAST_TRANSPORT ||
           is_path(disk_named(message->sample, device));
}

RequestError request_error_in(const Reading *message)
{
    const char *text = text_of(message);
    const Span device = message_failed_device(message);
    if (device.length == 0) {
        return REQUEST_ERROR_NONE;
    }
    Span rest = after(text, " flags 0x");
    uint64_t flags = 0;
    span_take_hex(&rest, &flags);
    if (is_probe_of_empty_drive(message, device)) {
        return REQUEST_ERROR_NO_MEDIUM;
    }
    if (has_any(text, data_statuses)) {
        return REQUEST_ERROR_DATA;
    }
    if (has_any(text, refusal_statuses) || has_any(text, optional_operations)) {
        return REQUEST_ERROR_REFUSED;
    }
    if (!has_any(text, target_statuses) && is_on_a_path(message, device, flags)) {
        return REQUEST_ERROR_PATH;
    }
    return (flags & REQ_RAHEAD) != 0 ? REQUEST_ERROR_READ_AHEAD : REQUEST_ERROR_DATA;
}

RequestError worst_request_error(const Reading *disk, double seconds)
{
    const Readings *messages = sample_table(disk->sample, &kernel_message_table);
    RequestError gravest = REQUEST_ERROR_NONE;
    for (size_t index = 0; index < messages->count; index++) {
        const Reading *message = &messages->items[index];
        if (reading_number(message, &kernel_message_age_seconds) <= seconds &&
            span_hash(message_failed_device(message)) == disk->now->key.minor) {
            const RequestError error = request_error_in(message);
            gravest = error > gravest ? error : gravest;
        }
    }
    return gravest;
}

// Where it stands in the text as a word, or NULL.
static const char *find_name(const char *text, Span name)
{
    const char *end = text + strlen(text);
    for (const char *found = text;
         (found = memmem(found, (size_t)(end - found), name.bytes, name.length)) != NULL; found++) {
        if ((found == text || !isalnum((unsigned char)found[-1])) &&
            !isalnum((unsigned char)found[name.length])) {
            return found;
        }
    }
    return NULL;
}

// Drivers write "nvme0n1: ..." and "sd 0:0:0:0: [sda] ...". Others that name the device, such as
// filesystems, tell of harm, unless the drive is empty.
static bool accompanies(const char *text, const Reading *report)
{
    const Span device = message_failed_device(report);
    const char *name = device.length > 0 ? find_name(text, device) : NULL;
    if (name == NULL && !has_any(text, link_losses) && !has_any(text, path_drivers)) {
        return false;
    }
    const RequestError error = request_error_in(report);
    if (name == NULL) {
        return error == REQUEST_ERROR_PATH || tells_of_failing_path(report);
    }
    return error == REQUEST_ERROR_NO_MEDIUM ||
           (error != REQUEST_ERROR_DATA && (name == text || name[-1] == '['));
}

static bool names_an_empty_drive(const Sample *sample, const char *text)
{
    const Readings *disks = sample_table(sample, &disk_table);
    for (size_t index = 0; index < disks->count; index++) {
        const Row *disk = disks->items[index].now;
        const char *name = row_knows(disk, DISK_IS_EMPTY) ? row_text(disk, DISK_NAME) : NULL;
        if (name != NULL && name[0] != '\0' && find_name(text, span_of(name)) != NULL &&
            !is_mounted(sample, span_of(name))) {
            return true;
        }
    }
    return false;
}

bool accompanies_harmless_error(const Reading *message)
{
    const char *text = text_of(message);
    if (has_any(text, fallbacks) || names_an_empty_drive(message->sample, text) ||
        (has_any(text, link_losses) && has_multipath(message->sample))) {
        return true;
    }
    const double time = reading_current(message, KERNEL_MESSAGE_TIME);
    const Readings *messages = sample_table(message->sample, &kernel_message_table);
    for (size_t index = 0; index < messages->count; index++) {
        const Reading *other = &messages->items[index];
        if (fabs(reading_current(other, KERNEL_MESSAGE_TIME) - time) <= COMPANION_SECONDS &&
            accompanies(text, other)) {
            return true;
        }
    }
    return false;
}
