// Each NFS filesystem once, however often it is mounted. The key is {its device number}.
//
// nfs_waiter has the threads that are blocked on one. Its key is {the pid, the tid}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define NFS_COLUMNS(COLUMN) \
    COLUMN(NFS_MOUNT,         "mount",         TEXT,    RAW_PLAIN) \
    COLUMN(NFS_SERVER,        "server",        TEXT,    RAW_PLAIN) \
    COLUMN(NFS_EXPORT,        "export",        TEXT,    RAW_PLAIN) \
    COLUMN(NFS_VERSION,       "version",       TEXT,    RAW_PLAIN) \
    COLUMN(NFS_SEEN_BY,       "seen_by",       LABEL,   RAW_PLAIN) \
    /* Sums over all operations, in the order of mountstats. One counts once it has ended. */ \
    COLUMN(NFS_OPERATIONS,    "operations",    COUNTER, RAW_PLAIN) \
    COLUMN(NFS_TRANSMISSIONS, "transmissions", COUNTER, RAW_PLAIN) \
    COLUMN(NFS_TIMEOUTS,      "timeouts",      COUNTER, RAW_PLAIN) \
    COLUMN(NFS_SENT,          "sent",          COUNTER, RAW_BYTES) \
    COLUMN(NFS_RECEIVED,      "received",      COUNTER, RAW_BYTES) \
    COLUMN(NFS_QUEUE_TIME,    "queue_time",    COUNTER, RAW_MILLISECONDS) \
    COLUMN(NFS_RTT,           "rtt",           COUNTER, RAW_MILLISECONDS) \
    COLUMN(NFS_TOTAL_TIME,    "total_time",    COUNTER, RAW_MILLISECONDS) \
    COLUMN(NFS_ERRORS,        "errors",        COUNTER, RAW_PLAIN) \
    COLUMN(NFS_READS,         "reads",         COUNTER, RAW_PLAIN) \
    COLUMN(NFS_READ_RTT,      "read_rtt",      COUNTER, RAW_MILLISECONDS) \
    COLUMN(NFS_WRITES,        "writes",        COUNTER, RAW_PLAIN) \
    COLUMN(NFS_WRITE_RTT,     "write_rtt",     COUNTER, RAW_MILLISECONDS) \
    COLUMN(NFS_GETATTRS,      "getattrs",      COUNTER, RAW_PLAIN) \
    COLUMN(NFS_ACCESSES,      "accesses",      COUNTER, RAW_PLAIN) \
    COLUMN(NFS_READ,          "read",          COUNTER, RAW_BYTES) \
    COLUMN(NFS_WRITTEN,       "written",       COUNTER, RAW_BYTES) \
    /* The uptime since which something has waited for the server, and nothing was answered. */ \
    COLUMN(NFS_SILENT_SINCE,  "silent_since",  LABEL,   RAW_MILLISECONDS)

#define NFS_FIELDS(FIELD) \
    FIELD(nfs, mount, "NFS MOUNT", UNIT_TEXT, "Where it is mounted.", CURRENT(NFS_MOUNT), .priority = 1) \
    FIELD(nfs, server, "SERVER", UNIT_TEXT, "The server, as the mount names it.", CURRENT(NFS_SERVER), .priority = 1) \
    FIELD(nfs, operations_per_s, "OPS/s", UNIT_PER_SECOND, "Completed operations.", \
          RATE(NFS_OPERATIONS), .priority = 1, .alias = "call/s") \
    FIELD(nfs, read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Data read from the server.", \
          RATE(NFS_READ), .priority = 2) \
    FIELD(nfs, write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, "Data written to the server.", \
          RATE(NFS_WRITTEN), .priority = 2) \
    FIELD(nfs, rtt_seconds, "RTT", UNIT_SECONDS, "The average time from sending a request to its reply.", \
          RATIO(NFS_RTT), PER(NFS_OPERATIONS), .priority = 1, .role = USE_SATURATION) \
    FIELD(nfs, queue_seconds, "QUEUED", UNIT_SECONDS, "The average time before a request is sent.", \
          RATIO(NFS_QUEUE_TIME), PER(NFS_OPERATIONS), .priority = 3, .role = USE_SATURATION) \
    FIELD(nfs, await_seconds, "AWAIT", UNIT_SECONDS, "The average time of an operation, queueing included.", \
          RATIO(NFS_TOTAL_TIME), PER(NFS_OPERATIONS), .role = USE_SATURATION) \
    FIELD(nfs, queue_length, "QUEUE", UNIT_NUMBER, "The average number of operations under way.", \
          RATE(NFS_TOTAL_TIME), .priority = 5, .role = USE_SATURATION) \
    FIELD(nfs, retransmits_per_s, "RETRANS/s", UNIT_PER_SECOND, "Requests that were sent again.", \
          RATE(NFS_TRANSMISSIONS), LESS(NFS_OPERATIONS), .priority = 2, .role = USE_ERRORS) \
    FIELD(nfs, timeouts_per_s, "TIMEOUT/s", UNIT_PER_SECOND, "Times that a reply was overdue.", \
          RATE(NFS_TIMEOUTS), .role = USE_ERRORS) \
    FIELD(nfs, errors_per_s, "ERR/s", UNIT_PER_SECOND, "Operations that failed, lookups of missing files among them.", \
          RATE(NFS_ERRORS), .priority = 4) \
    FIELD(nfs, silent_seconds, "SILENT", UNIT_SECONDS, "How long something has been seen to wait while the server answered nothing.", \
          FORMULA(time_since), OF(NFS_SILENT_SINCE), .priority = 2) \
    FIELD(nfs, bytes_per_s, "WIRE/s", UNIT_BYTES_PER_SECOND, "Requests and replies, with their data.", \
          RATE(NFS_SENT, NFS_RECEIVED)) \
    FIELD(nfs, reads_per_s, "R/s", UNIT_PER_SECOND, "Completed reads.", RATE(NFS_READS), .priority = 6) \
    FIELD(nfs, writes_per_s, "W/s", UNIT_PER_SECOND, "Completed writes.", RATE(NFS_WRITES), .priority = 6) \
    FIELD(nfs, read_rtt_seconds, "RRTT", UNIT_SECONDS, "The round trip of a read.", \
          RATIO(NFS_READ_RTT), PER(NFS_READS), .priority = 7) \
    FIELD(nfs, write_rtt_seconds, "WRTT", UNIT_SECONDS, "The round trip of a write.", \
          RATIO(NFS_WRITE_RTT), PER(NFS_WRITES), .priority = 7) \
    FIELD(nfs, getattrs_per_s, "GETATTR/s", UNIT_PER_SECOND, "Requests for a file's attributes.", \
          RATE(NFS_GETATTRS), .priority = 8, .alias = "getatt/s") \
    FIELD(nfs, accesses_per_s, "ACCESS/s", UNIT_PER_SECOND, "Checks of permission.", \
          RATE(NFS_ACCESSES), .priority = 8) \
    FIELD(nfs, version, "VERS", UNIT_TEXT, "The protocol's version.", CURRENT(NFS_VERSION)) \
    FIELD(nfs, export, "EXPORT", UNIT_TEXT, "The path on the server.", CURRENT(NFS_EXPORT)) \
    FIELD(nfs, seen_by_pid, "SEEN-BY", UNIT_ID, "For a mount that usetop does not have, as a container's, a process that has it.", \
          CURRENT(NFS_SEEN_BY), .priority = 3)

#define NFS_WAITER_COLUMNS(COLUMN) \
    COLUMN(NFS_WAITER_PID,    "pid",    LABEL, RAW_PLAIN) \
    COLUMN(NFS_WAITER_TID,    "tid",    LABEL, RAW_PLAIN) \
    COLUMN(NFS_WAITER_MOUNT,  "mount",  TEXT,  RAW_PLAIN) \
    COLUMN(NFS_WAITER_SERVER, "server", TEXT,  RAW_PLAIN)

#define NFS_WAITER_FIELDS(FIELD) \
    FIELD(nfs_waiter, pid, "PID", UNIT_ID, "The process that waits.", \
          CURRENT(NFS_WAITER_PID), .priority = 1, .needs = DETAIL_PROCESSES) \
    FIELD(nfs_waiter, tid, "TID", UNIT_ID, "Its thread.", CURRENT(NFS_WAITER_TID), .priority = 1) \
    FIELD(nfs_waiter, mount, "MOUNT", UNIT_TEXT, "The filesystem, as the nfs table names it; unknown where several fit.", \
          CURRENT(NFS_WAITER_MOUNT), .priority = 1) \
    FIELD(nfs_waiter, server, "SERVER", UNIT_TEXT, "Its server.", CURRENT(NFS_WAITER_SERVER), .priority = 1)
// clang-format on

DECLARE_TABLE(nfs, NFS_COLUMNS, NFS_FIELDS);
DECLARE_TABLE(nfs_waiter, NFS_WAITER_COLUMNS, NFS_WAITER_FIELDS);

// Whether a task's wait channel, which may be NULL, is a function of the NFS client.
bool is_channel_of_nfs(const char *channel);
