// Memory that returns wrong bits. The controllers' counts and the kernel's log tell of the same
// errors, under the same subject, and a machine may have either.
#include "tables/ecc.h"
#include "diagnose/rules/rules.h"
#include "tables/kernel_message.h"

Severity ecc_severity(const Inquiry *inquiry, double corrected, double uncorrected)
{
    if (uncorrected > 0) {
        return SEVERITY_CRITICAL;
    }
    return corrected >= inquiry->limit->corrected_errors ? SEVERITY_WARNING : SEVERITY_NOTE;
}

void append_ecc_counts(Buffer *out, const Reading *period, const Field *corrected,
                       const Field *uncorrected)
{
    const bool is_lost = reading_number(period, uncorrected) > 0;
    buffer_printf(out, "ECC %s %s in %s", is_lost ? "could not correct" : "corrected",
                  QUANTITY(UNIT_COUNT, reading_number(period, is_lost ? uncorrected : corrected)),
                  QUANTITY(UNIT_SECONDS, period->seconds));
    buffer_append_string(out, is_lost ? ", so data was lost." : ".");
}

static void finish(const Inquiry *inquiry, Finding *finding)
{
    finding_advise(finding,
                   "See which module it is (ras-mc-ctl --error-count, ipmitool sel elist), "
                   "and have it replaced if the errors go on.");
    finding_report(inquiry, finding);
}

static void report_counts(const Inquiry *inquiry, const Reading *latest)
{
    const Reading *period = reading_over(inquiry, latest, inquiry->limit->event_hold_seconds);
    const Severity severity = ecc_severity(inquiry, reading_number(period, &ecc_corrected_errors),
                                           reading_number(period, &ecc_uncorrected_errors));
    Finding finding = finding_begin_about(KIND_MEMORY_ECC, severity, latest, &ecc_controller);
    const char *module = reading_text(latest, &ecc_module);
    buffer_printf(&finding.summary, "Memory %s %s has errors: ", module != NULL ? "module" : "on",
                  module != NULL ? module : buffer_string(&finding.subject));
    append_ecc_counts(&finding.summary, period, &ecc_corrected_errors, &ecc_uncorrected_errors);
    finding_cite(&finding, "corrected since the boot", latest, &ecc_corrected_errors_ever);
    finding_cite(&finding, "uncorrected", latest, &ecc_uncorrected_errors_ever);
    finish(inquiry, &finding);
}

static void report_earlier_loss(const Inquiry *inquiry, const Reading *controller)
{
    Finding finding =
        finding_begin_about(KIND_MEMORY_ECC, SEVERITY_NOTE, controller, &ecc_controller);
    buffer_printf(&finding.summary,
                  "Memory on %s has had errors that ECC could not correct: %s since the boot.",
                  buffer_string(&finding.subject), FIGURE(controller, ecc_uncorrected_errors_ever));
    finding_cite_text(&finding, "module", reading_text(controller, &ecc_module));
    finish(inquiry, &finding);
}

// "EDAC MC0: 1 CE memory read error on DIMM_A1 (channel:0 ...)"
static void report_logged(const Inquiry *inquiry, const Reading *message, bool is_lost)
{
    const char *text = reading_text(message, &kernel_message_text);
    const Span number = span_between(text, "EDAC MC", ":");
    Finding finding = finding_begin(KIND_MEMORY_ECC, ecc_severity(inquiry, 1, is_lost),
                                    number.length > 0 ? "mc" : "memory");
    buffer_append(&finding.subject, number.bytes, number.length);
    const Span module = span_between(text, " on ", " (");
    buffer_printf(&finding.summary, "Memory%s%.*s has an error that ECC %s.",
                  module.length > 0 ? " module " : "", (int)module.length, module.bytes,
                  is_lost ? "could not correct, so data was lost" : "corrected");
    finding_cite_message(&finding, message);
    finish(inquiry, &finding);
}

void judge_ecc(const Inquiry *inquiry)
{
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        const KernelTrouble trouble = new_trouble_in(message);
        if (trouble == TROUBLE_CORRECTED_MEMORY || trouble == TROUBLE_UNCORRECTED_MEMORY) {
            report_logged(inquiry, message, trouble == TROUBLE_UNCORRECTED_MEMORY);
        }
    }
    const Readings *controllers = sample_table(inquiry->latest, &ecc_table);
    for (size_t index = 0; index < controllers->count; index++) {
        const Reading *controller = &controllers->items[index];
        if (reading_is_active(controller)) {
            report_counts(inquiry, controller);
        } else if (reading_number(controller, &ecc_uncorrected_errors_ever) > 0) {
            report_earlier_loss(inquiry, controller);
        }
    }
}
