// Filesystems that cannot be used at all. Those who wait for one are its victims, so there are no
// culprits.
#include "diagnose/rules/rules.h"
#include "tables/filesystem.h"

static Finding begin_on(Kind kind, Severity severity, const Reading *filesystem)
{
    Finding finding = finding_begin(kind, severity, reading_text(filesystem, &filesystem_mount));
    finding_cite_text(&finding, "type", reading_text(filesystem, &filesystem_type));
    finding_cite_text(&finding, "device", reading_text(filesystem, &filesystem_device));
    return finding;
}

static void advise_on_silence(Finding *finding, const Reading *filesystem)
{
    const char *type = reading_text(filesystem, &filesystem_type);
    if (type != NULL && span_starts_with(span_of(type), "fuse")) {
        finding_advise(finding, "Look at the program that serves it. umount -f frees those who "
                                "wait, with an error.");
    } else {
        finding_advise(finding, "Check its server or device and the path to it: dmesg. umount -l "
                                "keeps newcomers from waiting too.");
    }
}

// One that has never answered may have hung long before usetop began, so less will do for it.
static void judge_silence(const Inquiry *inquiry, const Reading *filesystem)
{
    const Thresholds *limit = inquiry->limit;
    const double seconds = reading_number(filesystem, &filesystem_stale_seconds);
    const bool has_answered = reading_knows(filesystem, &filesystem_size_bytes);
    if (!(seconds >= limit->mount_silent_seconds ||
          (!has_answered && seconds >= limit->mount_first_answer_seconds))) {
        return;
    }
    Finding finding =
        begin_on(KIND_FS_HUNG, severity_if(seconds >= limit->critical_blocked_seconds), filesystem);
    const char *refusal = row_text(filesystem->now, FILESYSTEM_REFUSAL);
    buffer_printf(&finding.summary, "%s has %s for %s%s", buffer_string(&finding.subject),
                  refusal != NULL ? "given only errors" : "not answered",
                  has_answered ? "" : "at least ", QUANTITY(UNIT_SECONDS, seconds));
    if (refusal != NULL) {
        buffer_printf(&finding.summary, ": %s.", refusal);
    } else {
        buffer_append_string(&finding.summary, ", so whoever uses it waits.");
    }
    finding.is_tentative = seconds < limit->mount_silent_seconds;
    advise_on_silence(&finding, filesystem);
    finding_report(inquiry, &finding);
}

static void report_failure(const Inquiry *inquiry, const Reading *filesystem)
{
    const bool is_shut_down =
        row_number(filesystem->now, FILESYSTEM_FAILURE) == FILESYSTEM_SHUT_DOWN;
    Finding finding = begin_on(KIND_FS_FAILED, SEVERITY_CRITICAL, filesystem);
    buffer_append_string(&finding.summary, buffer_string(&finding.subject));
    if (is_shut_down) {
        buffer_append_string(&finding.summary, " has been shut down, so its files cannot be used.");
    } else {
        // Without a counted error, a remount in another namespace looks the same.
        const bool is_sure = reading_number(filesystem, &filesystem_errors_ever) > 0;
        buffer_printf(&finding.summary,
                      " has gone read-only%s after an error, so every write fails.",
                      is_sure ? "" : ", probably");
    }
    finding_cite(&finding, "errors on its record", filesystem, &filesystem_errors_ever);
    finding_advise(&finding, ADVICE_REPAIR_FILESYSTEM);
    finding_report(inquiry, &finding);
}

void judge_mounts(const Inquiry *inquiry)
{
    const Readings *filesystems = sample_table(inquiry->latest, &filesystem_table);
    for (size_t index = 0; index < filesystems->count; index++) {
        const Reading *filesystem = &filesystems->items[index];
        if (row_number(filesystem->now, FILESYSTEM_FAILURE) != FILESYSTEM_SOUND) {
            report_failure(inquiry, filesystem);
        } else if (row_knows(filesystem->now, FILESYSTEM_SILENT_SINCE) &&
                   !nfs_explains_mount(inquiry, filesystem)) {
            judge_silence(inquiry, filesystem);
        }
    }
}
