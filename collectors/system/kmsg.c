// /dev/kmsg gives one record a read: "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;text", then indented
// lines. The priority is facility * 8 + level, and only the kernel can log under facility 0.
// In a sysroot, dev/kmsg may be a plain file of such lines.
#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/system/stopped_filesystems.h"
#include "tables/kernel_message.h"
#include "tables/kernel_trouble.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <syslog.h>
#include <unistd.h>

enum {
    MAX_RECORD_BYTES = 8192,
    MAX_RECORDS_PER_READ = 100000,
    MAX_REPORT_MICROSECONDS = 10 * 1000 * 1000,
    MAX_KEPT_PER_CLASS = 64,
};

// Each class keeps its own latest messages, so that a long report pushes out no error.
typedef enum MessageClass {
    CLASS_NAMED_TROUBLES,
    CLASS_GRAVE_ERRORS,
    CLASS_FAILED_REQUESTS,
    CLASS_PATHS,
    CLASS_ERRORS,
    CLASS_WARNINGS,
    CLASS_OOM_KILLS,
    CLASS_OOM_REPORTS,
    CLASS_COUNT
} MessageClass;

static const int64_t retry_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

typedef struct LogRecord {
    uint64_t priority;
    uint64_t sequence;
    uint64_t microseconds;
    Span text;
} LogRecord;

typedef struct KernelLog {
    int descriptor;
    int open_error;
    int64_t next_try_nanoseconds;
    const Row *kept[CLASS_COUNT][MAX_KEPT_PER_CLASS];
    size_t counts[CLASS_COUNT]; // ever kept
    bool has_news;

    // What is added to a record's time, and the span that it is then known to lie in.
    int64_t suspended_microseconds;
    int64_t earliest_microseconds;
    int64_t latest_microseconds;

    uint64_t report_end_microseconds; // 0 outside an OOM report
    Buffer oom_cgroup;
    Buffer text;
    KeyMap stopped_filesystems;
} KernelLog;

static bool parse_record(Span line, LogRecord *record)
{
    Span header;
    if (!span_take_until(&line, ';', &header)) {
        return false;
    }
    record->text = line;
    return span_take_unsigned(&header, &record->priority) && span_take_prefix(&header, ",") &&
           span_take_unsigned(&header, &record->sequence) && span_take_prefix(&header, ",") &&
           span_take_unsigned(&header, &record->microseconds);
}

// Bytes outside printable ASCII come as "\xNN".
static Span unescaped(Buffer *buffer, Span text)
{
    buffer->length = 0;
    for (size_t index = 0; index < text.length; index++) {
        const char *next = text.bytes + index;
        if (text.length - index >= 4 && next[0] == '\\' && next[1] == 'x' &&
            isxdigit((unsigned char)next[2]) && isxdigit((unsigned char)next[3])) {
            buffer_append_byte(buffer, (char)strtol((char[]){next[2], next[3], '\0'}, NULL, 16));
            index += 3;
        } else {
            buffer_append_byte(buffer, *next);
        }
    }
    return buffer_span(buffer);
}

// A report runs from "invoked oom-killer" to "Killed process", and names the cgroup on the way.
static void follow_oom_report(KernelLog *log, const LogRecord *record, const char *text)
{
    if (strstr(text, " invoked oom-killer: ") != NULL) {
        log->report_end_microseconds = record->microseconds + MAX_REPORT_MICROSECONDS;
        log->oom_cgroup.length = 0;
    } else if (span_starts_with(record->text, "oom-kill:")) {
        const Span cgroup = span_between(text, ",oom_memcg=", ",task_memcg=");
        log->oom_cgroup.length = 0;
        buffer_append(&log->oom_cgroup, cgroup.bytes, cgroup.length);
    }
}

// "Out of memory: Killed process 12 (name) total-vm:...". The kernel rate-limits the report before
// it but not this line, so a cgroup is named only for the kill that the report was about.
static bool note_victim(KernelLog *log, Row *row, const char *text)
{
    Span victim = span_between(text, "Killed process ", ") total-vm:");
    uint64_t pid = 0;
    if (!span_take_unsigned(&victim, &pid) || !span_take_prefix(&victim, " (")) {
        return false;
    }
    row_set(row, KERNEL_MESSAGE_VICTIM_PID, pid);
    row_set_text(row, KERNEL_MESSAGE_VICTIM_NAME, victim);
    if (log->oom_cgroup.length > 0) {
        row_set_text(row, KERNEL_MESSAGE_OOM_CGROUP, buffer_span(&log->oom_cgroup));
    }
    log->oom_cgroup.length = 0;
    log->report_end_microseconds = 0;
    return true;
}

static MessageClass classify(KernelLog *log, const LogRecord *record, Row *row, const char *text)
{
    if (note_victim(log, row, text)) {
        return CLASS_OOM_KILLS;
    }
    if (kernel_trouble_in(text) != TROUBLE_NONE) {
        return CLASS_NAMED_TROUBLES;
    }
    if (record->priority < LOG_ERR) {
        return CLASS_GRAVE_ERRORS;
    }
    if (strstr(text, FAILED_REQUEST_MARKER) != NULL) {
        return CLASS_FAILED_REQUESTS;
    }
    if (span_starts_with(record->text, MULTIPATH_PREFIX)) {
        return CLASS_PATHS;
    }
    if (record->priority < LOG_WARNING) {
        return CLASS_ERRORS;
    }
    return record->microseconds < log->report_end_microseconds ? CLASS_OOM_REPORTS : CLASS_WARNINGS;
}

static void take_record(KernelLog *log, Span line)
{
    LogRecord record;
    if (!parse_record(line, &record) || record.priority > LOG_DEBUG) {
        return;
    }
    follow_filesystem_message(&log->stopped_filesystems, record.text);
    if (record.priority > LOG_WARNING && !span_starts_with(record.text, "oom-kill:")) {
        return;
    }
    const Span text = unescaped(&log->text, record.text);
    follow_oom_report(log, &record, text.bytes);
    if (record.priority > LOG_WARNING) {
        return;
    }
    const int64_t time = (int64_t)(record.microseconds + (uint64_t)log->suspended_microseconds);
    Row *row = row_new(&kernel_message_table, (Key){record.sequence});
    row_set_signed(row, KERNEL_MESSAGE_TIME,
                   MAX(log->earliest_microseconds, MIN(time, log->latest_microseconds)));
    row_set(row, KERNEL_MESSAGE_LEVEL, record.priority);
    row_set_text(row, KERNEL_MESSAGE_TEXT, text);
    const MessageClass class = classify(log, &record, row, text.bytes);
    row_set(row, KERNEL_MESSAGE_OOM_REPORT, class == CLASS_OOM_KILLS || class == CLASS_OOM_REPORTS);
    const Row **slot = &log->kept[class][log->counts[class]++ % MAX_KEPT_PER_CLASS];
    row_release(*slot);
    *slot = row;
    log->has_news = true;
}

static bool open_device(KernelLog *log, KernelFiles *files, int64_t now)
{
    if (now >= log->next_try_nanoseconds) {
        log->descriptor = kernel_open(files, "dev/kmsg");
        log->open_error = errno;
        log->next_try_nanoseconds = now + retry_nanoseconds;
    }
    errno = log->open_error;
    return log->descriptor >= 0;
}

// The log's clock drifts and stops in suspend. A new record was logged since the last read,
// whatever it says; an old one is left to look as old as it may be.
static bool read_device(KernelLog *log, Collection *collection)
{
    const int64_t now = clock_uptime_nanoseconds();
    if (log->descriptor >= 0) {
        log->suspended_microseconds =
            (now - clock_monotonic_nanoseconds()) / NANOSECONDS_PER_MICROSECOND;
    } else if (!open_device(log, collection->files, now)) {
        return false;
    }
    log->latest_microseconds = now / NANOSECONDS_PER_MICROSECOND;
    char bytes[MAX_RECORD_BYTES];
    for (int count = 0; count < MAX_RECORDS_PER_READ; count++) {
        const ssize_t length = read(log->descriptor, bytes, sizeof bytes);
        Span rest = {bytes, length > 0 ? (size_t)length : 0};
        Span line;
        if (span_take_line(&rest, &line)) {
            take_record(log, line);
        } else if (length == 0 || errno != EPIPE) { // EPIPE: some were overwritten unread.
            log->earliest_microseconds = log->latest_microseconds;
            errno = length == 0 ? EOPNOTSUPP : errno; // Containers put /dev/null there.
            return errno == EAGAIN;
        }
    }
    return true;
}

static void forget_kept(KernelLog *log)
{
    for (MessageClass class = 0; class < CLASS_COUNT; class++) {
        for (size_t index = 0; index < MAX_KEPT_PER_CLASS; index++) {
            row_release(log->kept[class][index]);
            log->kept[class][index] = NULL;
        }
    }
    log->has_news = true;
}

static bool read_sysroot(KernelLog *log, Collection *collection)
{
    struct stat status;
    Span text;
    errno = ENOENT;
    if (!kernel_stat(collection->files, &status, "dev/kmsg") || !S_ISREG(status.st_mode) ||
        !kernel_read(collection->files, &text, "dev/kmsg")) {
        return false;
    }
    forget_kept(log);
    key_map_free(&log->stopped_filesystems, NULL);
    log->latest_microseconds = INT64_MAX;
    for (Span line; span_take_line(&text, &line);) {
        take_record(log, line);
    }
    return true;
}

static void collect(void *state, Collection *collection)
{
    KernelLog *log = state;
    if (!(collection->is_live ? read_device(log, collection) : read_sysroot(log, collection))) {
        collection_fail(collection, errno, "/dev/kmsg");
        if (collection->status.state == COLLECTOR_NOT_PERMITTED) {
            collection_advise_root(collection, "run as root, or set kernel.dmesg_restrict=0",
                                   "add CAP_SYSLOG, and access to /dev/kmsg");
        }
        return;
    }
    collection->notes->stopped_filesystems = &log->stopped_filesystems;
    if (!log->has_news && snapshot_table(collection->previous, &kernel_message_table) != NULL) {
        draft_amend(collection->draft, &kernel_message_table);
        return;
    }
    log->has_news = false;
    draft_begin(collection->draft, &kernel_message_table);
    for (MessageClass class = 0; class < CLASS_COUNT; class++) {
        for (size_t index = 0; index < MAX_KEPT_PER_CLASS; index++) {
            if (log->kept[class][index] != NULL) {
                draft_put(collection->draft, log->kept[class][index]);
            }
        }
    }
}

static void *open_log(void)
{
    KernelLog *log = NEW(KernelLog);
    log->descriptor = -1;
    return log;
}

static void close_log(void *state)
{
    KernelLog *log = state;
    if (log->descriptor >= 0) {
        close(log->descriptor);
    }
    forget_kept(log);
    buffer_free(&log->oom_cgroup);
    buffer_free(&log->text);
    key_map_free(&log->stopped_filesystems, NULL);
    free(log);
}

const Collector kmsg_collector = {
    .name = "kmsg",
    .tables = {&kernel_message_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_log,
    .collect = collect,
    .close = close_log,
};
