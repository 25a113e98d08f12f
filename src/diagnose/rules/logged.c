// Troubles of the kernel and the hardware that its log tells of in known words.
#include "diagnose/parties.h"
#include "diagnose/rules/rules.h"
#include "diagnose/scope.h"
#include "tables/filesystem.h"
#include "tables/kernel_message.h"
#include "tables/kernel_trouble.h"
#include "tables/task.h"

#include <stdio.h>

// The rest of a report follows within this time.
static constexpr double REPORT_SECONDS = 1;

typedef struct Telling {
    Kind kind;
    Severity severity;
    // The subject stands between the second and the third in the message, and the first goes before
    // it. Without them, it is the kernel.
    const char *subject[3];
    const char *sentence; // follows the subject; NULL where another rule tells of it
    const char *advice;
    bool has_more_lines;
} Telling;

#define ADVICE_LOCKUP \
    "Read the stack that follows in dmesg. In a virtual machine, see whether the host paused it."
#define ADVICE_CONTROLLER                                                                    \
    "Read the drive's own log (nvme smart-log, smartctl -a). Check its firmware, its power " \
    "saving and its connection, and the backups."

// clang-format off
static const Telling tellings[TROUBLE_COUNT] = {
    [TROUBLE_SOFT_LOCKUP] = {KIND_KERNEL_LOCKUP, SEVERITY_CRITICAL, {"CPU ", "CPU#", " "},
        "has a soft lockup: it was stuck in the kernel, and ran nothing else.", ADVICE_LOCKUP, true},
    [TROUBLE_HARD_LOCKUP] = {KIND_KERNEL_LOCKUP, SEVERITY_CRITICAL, {"CPU ", "on cpu ", ""},
        "has a hard lockup: it took no interrupts for seconds.", ADVICE_LOCKUP, true},
    [TROUBLE_RCU_STALL] = {KIND_KERNEL_LOCKUP, SEVERITY_CRITICAL, {},
        "has an RCU stall: a CPU has not left it for many seconds.", ADVICE_LOCKUP, true},
    [TROUBLE_HUNG_TASK] = {KIND_KERNEL_HUNG_TASK, SEVERITY_WARNING, {},
        "reports a hung task.",
        "Its stack in dmesg shows what it waits for: most often a disk, a mount or a lock.", true},
    [TROUBLE_OOPS] = {KIND_KERNEL_OOPS, SEVERITY_CRITICAL, {},
        "has had an oops: it met a bug of its own, and may not be sound until a reboot.",
        "Keep the report from dmesg, whose stack names the module at fault, and plan a reboot.", true},
    [TROUBLE_MACHINE_CHECK] = {KIND_KERNEL_MACHINE_CHECK, SEVERITY_CRITICAL, {},
        "reports a machine check: the processor has met a hardware error.",
        "Decode it with rasdaemon, and read the machine's event log: ipmitool sel elist.", true},
    [TROUBLE_COMMAND_TIMEOUT] = {KIND_DISK_RESET, SEVERITY_WARNING, {"", "nvme ", ": "},
        "has let a command time out. A reset of the controller may follow.", ADVICE_CONTROLLER},
    [TROUBLE_CONTROLLER_RESET] = {KIND_DISK_RESET, SEVERITY_CRITICAL, {"", "nvme ", ": "},
        "had its controller reset, and its requests waited meanwhile.", ADVICE_CONTROLLER, true},
    [TROUBLE_CONTROLLER_LOST] = {KIND_DISK_RESET, SEVERITY_CRITICAL, {"", "nvme ", ": "},
        "has not come back from a reset of its controller.", ADVICE_CONTROLLER},
    [TROUBLE_BTRFS_DEVICE] = {KIND_DISK_ERRORS, SEVERITY_CRITICAL, {"", "bdev /dev/", " errs"},
        "gives btrfs errors: it fails requests, or returns damaged data.",
        "See the counts with btrfs device stats, then scrub, and check the device and the backups."},
    [TROUBLE_FILESYSTEM_SHUT_DOWN] = {KIND_FS_FAILED, SEVERITY_CRITICAL, {"", "(", ")"},
        "has had its filesystem shut down, so its files cannot be used.", ADVICE_REPAIR_FILESYSTEM, true},
};
// clang-format on

static KernelTrouble trouble_of(const Reading *message)
{
    return kernel_trouble_in(reading_text(message, &kernel_message_text));
}

// Other drivers begin their messages with the device.
static Finding begin_as_told(const Telling *telling, const char *text)
{
    Finding finding = finding_begin(telling->kind, telling->severity, "");
    if (telling->subject[0] == NULL) {
        buffer_append_string(&finding.subject, "kernel");
        buffer_append_string(&finding.summary, "The ");
    } else {
        Span subject = span_between(text, telling->subject[1], telling->subject[2]);
        subject = subject.length > 0 ? subject : (Span){text, strcspn(text, ":")};
        buffer_printf(&finding.subject, "%s%.*s", telling->subject[0], (int)subject.length,
                      subject.bytes);
    }
    buffer_printf(&finding.summary, "%s %s", buffer_string(&finding.subject), telling->sentence);
    return finding;
}

// "name:1234", where the name may hold colons too. False if it is not like that.
static bool split_task(Span task, char name[static 64], int32_t *tid)
{
    const char *colon = memrchr(task.bytes, ':', task.length);
    if (colon == NULL) {
        return false;
    }
    Span digits = {colon + 1, task.length - (size_t)(colon + 1 - task.bytes)};
    uint64_t number = 0;
    const bool has_number = span_take_unsigned(&digits, &number) && number <= INT32_MAX;
    snprintf(name, 64, "%.*s", (int)(colon - task.bytes), task.bytes);
    *tid = (int32_t)number;
    return has_number;
}

// The log has the host's ids, which in another pid namespace are those of other tasks.
static void add_logged_victim(const Inquiry *inquiry, Finding *finding, const char *name,
                              int32_t tid)
{
    const Reading *process = process_with_any_id(inquiry->latest, tid);
    const char *known = process != NULL ? reading_text(process, &task_name) : NULL;
    if (known == NULL ||
        (process->now->key.major == (uint64_t)tid && !span_starts_with(span_of(known), name))) {
        parties_add(finding->victims, tid, name, NULL);
        return;
    }
    parties_add(finding->victims, (int32_t)process->now->key.major, known, process);
    finding->process = finding->process != NULL ? finding->process : process;
}

static bool split_hung_task(const char *text, char name[static 64], int32_t *tid)
{
    return split_task(span_between(text, "INFO: task ", " blocked"), name, tid);
}

// The kernel reports several in a row, and they make one finding.
static void name_hung_tasks(const Inquiry *inquiry, Finding *finding, const char *text)
{
    char name[64];
    int32_t tid = 0;
    if (!split_hung_task(text, name, &tid)) {
        return;
    }
    const Span seconds = span_between(text, "more than ", " seconds");
    buffer_printf(&finding->summary, " %s (%d) has been blocked for more than %.*s s.", name,
                  (int)tid, (int)seconds.length, seconds.bytes);
    add_logged_victim(inquiry, finding, name, tid);
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    size_t count = 0;
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        if (new_trouble_in(message) == TROUBLE_HUNG_TASK &&
            split_hung_task(reading_text(message, &kernel_message_text), name, &tid)) {
            add_logged_victim(inquiry, finding, name, tid);
            count++;
        }
    }
    finding_count_others(finding, count, "task");
}

// Whoever is on the CPU need not be the cause, so it is no culprit.
static void name_stuck_task(Finding *finding, const char *text)
{
    char name[64];
    int32_t tid = 0;
    if (split_task(span_between(text, "! [", "]"), name, &tid)) {
        buffer_printf(&finding->summary, " The task on it was %s (%d).", name, (int)tid);
    }
}

static void report(const Inquiry *inquiry, const Reading *message, KernelTrouble trouble)
{
    const Telling *telling = &tellings[trouble];
    const char *text = reading_text(message, &kernel_message_text);
    Finding finding = begin_as_told(telling, text);
    if (trouble == TROUBLE_HUNG_TASK) {
        name_hung_tasks(inquiry, &finding, text);
    } else if (trouble == TROUBLE_SOFT_LOCKUP) {
        name_stuck_task(&finding, text);
    }
    finding_cite_message(&finding, message);
    finding_advise(&finding, telling->advice);
    finding_report(inquiry, &finding);
}

// A filesystem that usetop lists has a finding under its mount.
static bool is_told_already(const Inquiry *inquiry, KernelTrouble trouble)
{
    const Readings *filesystems = sample_table(inquiry->latest, &filesystem_table);
    for (size_t index = 0; trouble == TROUBLE_FILESYSTEM_SHUT_DOWN && index < filesystems->count;
         index++) {
        if (row_number(filesystems->items[index].now, FILESYSTEM_FAILURE) == FILESYSTEM_SHUT_DOWN) {
            return true;
        }
    }
    return false;
}

void judge_logged_troubles(const Inquiry *inquiry)
{
    const Readings *messages = sample_table(inquiry->latest, &kernel_message_table);
    for (size_t index = 0; index < messages->moved_count; index++) {
        const Reading *message = moved_reading(messages, index);
        const KernelTrouble trouble = new_trouble_in(message);
        if (tellings[trouble].sentence != NULL && !is_told_already(inquiry, trouble)) {
            report(inquiry, message, trouble);
        }
    }
}

KernelTrouble new_trouble_in(const Reading *message)
{
    return message_is_new(message) ? trouble_of(message) : TROUBLE_NONE;
}

bool belongs_to_named_trouble(const Reading *message)
{
    const Readings *messages = sample_table(message->sample, &kernel_message_table);
    const double seconds = reading_current(message, KERNEL_MESSAGE_TIME);
    for (size_t left = readings_lower_bound(messages, message->now->key); left > 0; left--) {
        const Reading *earlier = &messages->items[left - 1];
        if (seconds - reading_current(earlier, KERNEL_MESSAGE_TIME) > REPORT_SECONDS) {
            break;
        }
        if (tellings[trouble_of(earlier)].has_more_lines) {
            return true;
        }
    }
    return trouble_of(message) != TROUBLE_NONE;
}
