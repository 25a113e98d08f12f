// A mount is a line "device SOURCE mounted on POINT with fstype TYPE", and for NFS more lines
// below. A server's own texts among those can have line breaks. Kernels add numbers at the ends of
// lines.
#include "collectors/nfs/mountstats.h"

#include "collectors/reading/mounts.h"
#include "tables/nfs.h"

enum { OPERATION_NUMBERS = NFS_ERRORS - NFS_OPERATIONS + 1 };

// In version 4, all mounts of a server show these.
static const char *const session_operations[] = {
    "NULL",
    "SEQUENCE",
    "RENEW",
    "EXCHANGE_ID",
    "CREATE_SESSION",
    "DESTROY_SESSION",
    "SETCLIENTID",
    "SETCLIENTID_CONFIRM",
    "BIND_CONN_TO_SESSION",
    "RECLAIM_COMPLETE",
};

typedef struct NotedOperation {
    const char *name;
    ColumnId count;
    bool has_rtt; // in the next column
} NotedOperation;

static const NotedOperation noted_operations[] = {
    {"READ", NFS_READS, true}, {"READ_PLUS", NFS_READS, true}, {"WRITE", NFS_WRITES, true},
    {"GETATTR", NFS_GETATTRS}, {"ACCESS", NFS_ACCESSES},
};

// Ends the text before the next mount, which it returns. NULL if there is none.
static char *cut_before_next_mount(char *text)
{
    char *end = strstr(text, "\ndevice ");
    if (end == NULL) {
        return NULL;
    }
    *end = '\0';
    return end + 1;
}

bool mountstats_take_entry(char **text, NfsEntry *entry)
{
    while (*text != NULL) {
        char *rest = *text;
        *text = cut_before_next_mount(rest);
        char *line = strsep(&rest, "\n");
        const char *words[8];
        for (size_t index = 0; index < LENGTH_OF(words); index++) {
            words[index] = take_mount_word(&line);
        }
        if (is_nfs_type(words[7])) {
            *entry = (NfsEntry){words[1], words[4], span_of(rest != NULL ? rest : "")};
            return true;
        }
    }
    return false;
}

static void take_options(Row *row, Span options)
{
    for (Span option; span_take_until(&options, ',', &option);) {
        if (span_take_prefix(&option, "vers=")) {
            row_set_text(row, NFS_VERSION, option);
        }
    }
}

// Four of what programs asked for come before the two of what the server did.
static void take_bytes(Row *row, Span line)
{
    uint64_t bytes[6];
    if (span_take_numbers(&line, bytes, LENGTH_OF(bytes)) == LENGTH_OF(bytes)) {
        row_set_many(row, NFS_READ, &bytes[4], 2);
    }
}

// After the protocol come the port and the binds, and except for UDP three figures of connecting.
static void take_transport(NfsTraffic *traffic, Span line)
{
    Span protocol;
    uint64_t numbers[7];
    if (!span_take_word(&line, &protocol)) {
        return;
    }
    const size_t first = span_equals(protocol, "udp") ? 2 : 5;
    if (span_take_numbers(&line, numbers, first + 2) == first + 2) {
        traffic->sends += numbers[first];
        traffic->replies += numbers[first + 1];
    }
}

static bool keeps_session(Span operation)
{
    for (size_t index = 0; index < LENGTH_OF(session_operations); index++) {
        if (span_equals(operation, session_operations[index])) {
            return true;
        }
    }
    return false;
}

static void take_operation(Row *row, NfsTraffic *traffic, Span line)
{
    Span label;
    uint64_t numbers[OPERATION_NUMBERS];
    const size_t count = span_take_until(&line, ':', &label)
                             ? span_take_numbers(&line, numbers, OPERATION_NUMBERS)
                             : 0;
    if (count < OPERATION_NUMBERS - 1) { // Older kernels count no errors.
        return;
    }
    for (size_t index = 0; index < count; index++) {
        row_add(row, (ColumnId)(NFS_OPERATIONS + index), numbers[index]);
    }
    for (size_t index = 0; index < LENGTH_OF(noted_operations); index++) {
        const NotedOperation *noted = &noted_operations[index];
        if (span_equals(label, noted->name)) {
            row_add(row, noted->count, numbers[0]);
            if (noted->has_rtt) {
                row_add(row, noted->count + 1, numbers[NFS_RTT - NFS_OPERATIONS]);
            }
        }
    }
    const uint64_t received = numbers[NFS_RECEIVED - NFS_OPERATIONS];
    if (received > 0 && !keeps_session(label)) {
        traffic->answered_bytes += received;
    }
}

NfsTraffic mountstats_fill(const NfsEntry *entry, Row *row)
{
    NfsTraffic traffic = {};
    bool lists_operations = false;
    for (Span rest = entry->statistics, line; span_take_line(&rest, &line);) {
        line = span_trim(line);
        if (lists_operations) {
            take_operation(row, &traffic, line);
        } else if (span_take_prefix(&line, "opts:")) {
            take_options(row, span_trim(line));
        } else if (span_take_prefix(&line, "bytes:")) {
            take_bytes(row, line);
        } else if (span_take_prefix(&line, "xprt:")) {
            take_transport(&traffic, line);
        } else {
            lists_operations = span_equals(line, "per-op statistics");
        }
    }
    return traffic;
}
