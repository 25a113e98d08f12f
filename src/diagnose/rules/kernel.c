#include "diagnose/rules/rules.h"
#include "diagnose/storage/requests.h"
#include "tables/kernel_message.h"

#include <syslog.h>

// The log's clock and the uptime drift apart a little, and the log may be read a moment later.
static const double CLOCK_SLACK_SECONDS = 0.25;

bool message_is_new(const Reading *message)
{
    const double seconds = sample_table(message->sample, &kernel_message_table)->seconds;
    const double age = reading_number(message, &kernel_message_age_seconds);
    // With an earlier read to compare with, a row that was not there is new by whatever clock.
    return message->now != message->before &&
           (seconds > 0 || age <= sample_seconds(message->sample) + CLOCK_SLACK_SECONDS) &&
           sample_has_interval(message->sample);
}

void finding_cite_message(Finding *finding, const Reading *message)
{
    finding->is_logged = true;
    finding_cite_text(finding, "the kernel says:", reading_text(message, &kernel_message_text));
}

// The OOM killer's messages, the disks' and those in known words have findings of their own.
static bool is_new_error(const Reading *message)
{
    return row_signed(message->now, KERNEL_MESSAGE_LEVEL) <= LOG_ERR && message_is_new(message) &&
           row_number(message->now, KERNEL_MESSAGE_OOM_REPORT) == 0 &&
           !row_knows(message->now, KERNEL_MESSAGE_VICTIM_PID) &&
           message_failed_device(message).length == 0 && !accompanies_harmless_error(message) &&
           !belongs_to_named_trouble(message);
}

void judge_kernel(const Inquiry *inquiry)
{
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    Leaders gravest = {};
    size_t count = 0;
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        if (is_new_error(message)) {
            count++;
            leaders_offer(&gravest, message,
                          LOG_WARNING - reading_current(message, KERNEL_MESSAGE_LEVEL));
        }
    }
    const Reading *message = gravest.items[0].reading;
    if (message == NULL) {
        return;
    }
    const char *text = reading_text(message, &kernel_message_text);
    Finding finding = finding_begin(
        KIND_KERNEL_ERRORS, severity_if(row_signed(message->now, KERNEL_MESSAGE_LEVEL) <= LOG_CRIT),
        "kernel");
    buffer_printf(&finding.summary, "The kernel logs an error: %s", text != NULL ? text : "");
    finding_cite_number(&finding, "new errors", UNIT_COUNT, (double)count);
    finding_cite_text(&finding, "level", reading_text(message, &kernel_message_level));
    finding_advise(&finding, "Read it in its context: dmesg -T | tail -50.");
    finding_report(inquiry, &finding);
}
