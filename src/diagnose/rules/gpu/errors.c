// GPUs that fail. NVIDIA's driver gives each fault a code, the Xid, through NVML and in the log.
#include "diagnose/rules/gpu/gpu_rules.h"
#include "tables/kernel_message.h"

typedef struct Xid {
    uint64_t code;
    Severity severity;
    const char *meaning;
    bool is_of_program; // as a rule
} Xid;

static const Xid xids[] = {
    {13, SEVERITY_WARNING, "a program's GPU code met an exception", true},
    {31, SEVERITY_WARNING, "a program's GPU code used a bad address", true},
    {43, SEVERITY_WARNING, "a program's work was stopped after its fault", true},
    {45, SEVERITY_NOTE, "a program's work was cut short, as when it is killed", true},
    {48, SEVERITY_CRITICAL, "its memory had an error that ECC could not correct"},
    {62, SEVERITY_CRITICAL, "its own controller has halted"},
    {63, SEVERITY_WARNING, "a bad part of its memory is being taken out of use"},
    {64, SEVERITY_CRITICAL, "a bad part of its memory could not be taken out of use"},
    {74, SEVERITY_CRITICAL, "an NVLink has failed"},
    {79, SEVERITY_CRITICAL, "it has fallen off the bus"},
    {92, SEVERITY_WARNING, "ECC corrects its memory very often"},
    {94, SEVERITY_CRITICAL, "a memory error has ended a program's work"},
    {95, SEVERITY_CRITICAL, "a memory error has ended all its work"},
    {119, SEVERITY_CRITICAL, "its firmware does not answer"},
    {120, SEVERITY_CRITICAL, "its firmware has failed"},
};

static Xid xid_with_code(uint64_t code)
{
    for (size_t index = 0; index < LENGTH_OF(xids); index++) {
        if (xids[index].code == code) {
            return xids[index];
        }
    }
    return (Xid){code, SEVERITY_WARNING, "its driver has met a fault"};
}

// `gpu` is NULL for one that is known only by its address.
static Finding begin_error(Severity severity, const Reading *gpu, Span address)
{
    Finding finding = gpu != NULL ? finding_begin_about(KIND_GPU_ERRORS, severity, gpu, &gpu_name)
                                  : finding_begin(KIND_GPU_ERRORS, severity, "");
    buffer_append(&finding.subject, address.bytes, gpu != NULL ? 0 : address.length);
    buffer_printf(&finding.summary, "GPU %s ", buffer_string(&finding.subject));
    return finding;
}

static void finish(const Inquiry *inquiry, Finding *finding, const Reading *gpu)
{
    if (gpu != NULL) {
        name_gpu_users(finding, gpu);
    }
    finding_advise(finding, "Read dmesg. If it happens again, move the work away, and reset or "
                            "replace the GPU.");
    finding_report(inquiry, finding);
}

// `message` may be NULL.
static void report_xid(const Inquiry *inquiry, const Reading *gpu, Span address, uint64_t code,
                       const Reading *message)
{
    const Xid xid = xid_with_code(code);
    Finding finding = begin_error(xid.severity, gpu, address);
    buffer_printf(&finding.summary, "reports Xid %s: %s.", QUANTITY(UNIT_ID, (double)code),
                  xid.meaning);
    if (message != NULL) {
        finding_cite_message(&finding, message);
    }
    if (!xid.is_of_program) {
        finish(inquiry, &finding, gpu);
        return;
    }
    finding_advise(&finding, "dmesg names the program. Run it under compute-sanitizer.");
    finding_report(inquiry, &finding);
}

static void report_memory_errors(const Inquiry *inquiry, const Reading *gpu)
{
    const Reading *period = reading_over(inquiry, gpu, inquiry->limit->event_hold_seconds);
    const Severity severity = ecc_severity(inquiry, reading_number(period, &gpu_corrected_errors),
                                           reading_number(period, &gpu_uncorrected_errors));
    Finding finding = begin_error(severity, gpu, span_of(""));
    buffer_append_string(&finding.summary, "has memory errors: ");
    append_ecc_counts(&finding.summary, period, &gpu_corrected_errors, &gpu_uncorrected_errors);
    finding_cite(&finding, "uncorrected ever", gpu, &gpu_uncorrected_errors_ever);
    finish(inquiry, &finding, severity == SEVERITY_CRITICAL ? gpu : NULL);
}

void judge_gpu_errors(const Inquiry *inquiry, const Reading *gpu)
{
    if (reading_number(gpu, &gpu_xid_errors) > 0) {
        report_xid(inquiry, gpu, span_of(""), row_number(gpu->now, GPU_LAST_XID), NULL);
    }
    if (reading_number(gpu, &gpu_corrected_errors) + reading_number(gpu, &gpu_uncorrected_errors) >
        0) {
        report_memory_errors(inquiry, gpu);
    }
    if (reading_number(gpu, &gpu_lost) > 0) {
        Finding finding = begin_error(SEVERITY_CRITICAL, gpu, span_of(""));
        buffer_append_string(&finding.summary, "is lost: its driver can no longer reach it.");
        finish(inquiry, &finding, gpu);
    } else if (reading_number(gpu, &gpu_stale_seconds) >= inquiry->limit->mount_silent_seconds) {
        Finding finding = begin_error(SEVERITY_WARNING, gpu, span_of(""));
        buffer_printf(&finding.summary, "may hang: its driver has not answered for %s.",
                      FIGURE(gpu, gpu_stale_seconds));
        finish(inquiry, &finding, gpu);
    }
}

// As in "NVRM: Xid (PCI:0000:3b:00): 79, ..." and "amdgpu 0000:03:00.0: ...". Some give none.
static Span address_in(const char *text)
{
    const Span of_xid = span_between(text, "Xid (PCI:", ")");
    const Span address = of_xid.length > 0 ? of_xid : span_between(text, " ", ": ");
    return take_pci_address(&(Span){address.bytes, address.length}, &(uint64_t){}) ? address
                                                                                   : span_of("");
}

static const Reading *gpu_at(const Sample *sample, Span address)
{
    const Readings *gpus = sample_table(sample, &gpu_table);
    Key key = {};
    if (take_pci_address(&address, &key.major)) {
        return sample_find(sample, &gpu_table, key);
    }
    return gpus->count == 1 ? gpus->items : NULL;
}

static void judge_message(const Inquiry *inquiry, const Reading *message, KernelTrouble trouble)
{
    const char *text = reading_text(message, &kernel_message_text);
    Span address = address_in(text);
    const Reading *gpu = gpu_at(inquiry->latest, address);
    address = address.length > 0 ? address : span_of("(unnamed)");
    Span rest = span_between(text, "): ", "");
    uint64_t code = 0;
    if (trouble == TROUBLE_GPU_XID && span_take_unsigned(&rest, &code)) {
        report_xid(inquiry, gpu, address, code, message);
        return;
    }
    Finding finding = begin_error(SEVERITY_CRITICAL, gpu, address);
    buffer_append_string(&finding.summary, "has hung, and its driver resets it.");
    finding_cite_message(&finding, message);
    finish(inquiry, &finding, gpu);
}

void judge_gpu_messages(const Inquiry *inquiry)
{
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        const KernelTrouble trouble = new_trouble_in(message);
        if (trouble == TROUBLE_GPU_XID || trouble == TROUBLE_GPU_HANG) {
            judge_message(inquiry, message, trouble);
        }
    }
}
