// Each mounted filesystem that can fill up, once. The key is {its device number, its mount's id}.
//
// And the regular files that are open for writing, which DETAIL_FILE_OWNERS asks for too. Their
// key is {the filesystem's device number and the pid, the inode}.
#pragma once

#include "schema/schema.h"

// How an error has stopped it. Recordings hold these numbers.
typedef enum FilesystemFailure {
    FILESYSTEM_SOUND = 0,
    FILESYSTEM_FORCED_READ_ONLY = 1,
    FILESYSTEM_SHUT_DOWN = 2,
} FilesystemFailure;

// clang-format off
#define FILESYSTEM_COLUMNS(COLUMN) \
    COLUMN(FILESYSTEM_MOUNT,        "mount",        TEXT,    RAW_PLAIN) \
    COLUMN(FILESYSTEM_DEVICE,       "device",       TEXT,    RAW_PLAIN) \
    COLUMN(FILESYSTEM_TYPE,         "type",         TEXT,    RAW_PLAIN) \
    COLUMN(FILESYSTEM_READ_ONLY,    "read_only",    LABEL,   RAW_PLAIN) \
    COLUMN(FILESYSTEM_SIZE,         "size",         GAUGE,   RAW_BYTES) \
    COLUMN(FILESYSTEM_USED,         "used",         GAUGE,   RAW_BYTES) \
    COLUMN(FILESYSTEM_AVAILABLE,    "available",    GAUGE,   RAW_BYTES) \
    COLUMN(FILESYSTEM_INODES_USED,  "inodes_used",  GAUGE,   RAW_PLAIN) \
    COLUMN(FILESYSTEM_INODES_FREE,  "inodes_free",  GAUGE,   RAW_PLAIN) \
    COLUMN(FILESYSTEM_ERRORS,       "errors",       COUNTER, RAW_PLAIN) \
    /* The uptime of these figures, for a remote filesystem, which is asked less often. */ \
    COLUMN(FILESYSTEM_ASKED_AT,     "asked_at",     LABEL,   RAW_MILLISECONDS) \
    /* The uptime at which it was asked for its size, while it has not answered. */ \
    COLUMN(FILESYSTEM_SILENT_SINCE, "silent_since", LABEL,   RAW_MILLISECONDS) \
    /* The error that it gives meanwhile, if any. */ \
    COLUMN(FILESYSTEM_REFUSAL,      "refusal",      TEXT,    RAW_PLAIN) \
    COLUMN(FILESYSTEM_FAILURE,      "failure",      LABEL,   RAW_PLAIN)

#define FILESYSTEM_FIELDS(FIELD) \
    FIELD(filesystem, mount, "MOUNT", UNIT_TEXT, "Where it is mounted.", \
          CURRENT(FILESYSTEM_MOUNT), .priority = 1, .source = "/proc/self/mountinfo") \
    FIELD(filesystem, type, "TYPE", UNIT_TEXT, "The kind of filesystem.", \
          CURRENT(FILESYSTEM_TYPE), .priority = 4, .source = "/proc/self/mountinfo") \
    FIELD(filesystem, size_bytes, "SIZE", UNIT_BYTES, "Its size.", \
          CURRENT(FILESYSTEM_SIZE), .priority = 2) \
    FIELD(filesystem, used_bytes, "USED", UNIT_BYTES, "The space in use.", \
          CURRENT(FILESYSTEM_USED), .priority = 3) \
    FIELD(filesystem, available_bytes, "AVAIL", UNIT_BYTES, "The space left for ordinary users.", \
          CURRENT(FILESYSTEM_AVAILABLE), .priority = 1) \
    FIELD(filesystem, used_pct, "USED%", UNIT_PERCENT, "The share in use, without root's reserve, as in df.", \
          RATIO(FILESYSTEM_USED), PER(FILESYSTEM_USED, FILESYSTEM_AVAILABLE), \
          .priority = 1, .role = USE_UTILIZATION, .alias = "Use%") \
    FIELD(filesystem, inodes_used, "INODES", UNIT_COUNT, "Inodes in use.", CURRENT(FILESYSTEM_INODES_USED)) \
    FIELD(filesystem, inodes_free, "IFREE", UNIT_COUNT, "Inodes left.", CURRENT(FILESYSTEM_INODES_FREE)) \
    FIELD(filesystem, inodes_used_pct, "INODE%", UNIT_PERCENT, "The share of inodes in use, where they are limited.", \
          RATIO(FILESYSTEM_INODES_USED), PER(FILESYSTEM_INODES_USED, FILESYSTEM_INODES_FREE), \
          .priority = 2, .role = USE_UTILIZATION, .alias = "IUse%") \
    FIELD(filesystem, fill_bytes_per_s, "FILL/s", UNIT_BYTES_PER_SECOND, "The rise of the space in use; 0 while it falls.", \
          FORMULA(fill_rate), OF(FILESYSTEM_USED), .priority = 3) \
    FIELD(filesystem, inode_fill_per_s, "IFILL/s", UNIT_PER_SECOND, "The rise of the inodes in use; 0 while it falls.", \
          FORMULA(fill_rate), OF(FILESYSTEM_INODES_USED)) \
    FIELD(filesystem, until_full_seconds, "FULL IN", UNIT_SECONDS, "The time until no space is left at this rate.", \
          FORMULA(time_until_full), .priority = 3) \
    FIELD(filesystem, errors, "ERRORS", UNIT_COUNT, "Errors that ext4 or btrfs met in this interval.", \
          DELTA(FILESYSTEM_ERRORS), .priority = 6, .role = USE_ERRORS, .source = "/sys/fs") \
    FIELD(filesystem, errors_ever, "ERREVER", UNIT_COUNT, "All errors on its record, which outlives reboots.", \
          CURRENT(FILESYSTEM_ERRORS), .source = "/sys/fs") \
    FIELD(filesystem, read_only, "RO", UNIT_BOOLEAN, "Whether it cannot be written to.", \
          CURRENT(FILESYSTEM_READ_ONLY), .priority = 6, .source = "/proc/self/mountinfo") \
    FIELD(filesystem, failure, "FAILURE", UNIT_TEXT, "How an error has stopped it: none, read-only or shutdown.", \
          TEXT_FORMULA(failure_name), .source = "/proc/self/mountinfo, /sys/fs, /dev/kmsg") \
    FIELD(filesystem, stale_seconds, "STALE", UNIT_SECONDS, \
          "How long it has not answered; meanwhile its figures are the last known.", \
          FORMULA(time_since), OF(FILESYSTEM_SILENT_SINCE), .priority = 4) \
    FIELD(filesystem, device, "DEVICE", UNIT_TEXT, "What is mounted.", \
          CURRENT(FILESYSTEM_DEVICE), .priority = 5, .source = "/proc/self/mountinfo")

#define OPEN_FILE_COLUMNS(COLUMN) \
    COLUMN(OPEN_FILE_PID,     "pid",     LABEL, RAW_PLAIN) \
    COLUMN(OPEN_FILE_NAME,    "name",    TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_MOUNT,   "mount",   TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_PATH,    "path",    TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_SIZE,    "size",    GAUGE, RAW_SECTORS) \
    COLUMN(OPEN_FILE_DELETED, "deleted", LABEL, RAW_PLAIN)

#define OPEN_FILE_FIELDS(FIELD) \
    FIELD(open_file, pid, "PID", UNIT_ID, "The process that holds it.", CURRENT(OPEN_FILE_PID), .priority = 1) \
    FIELD(open_file, name, "NAME", UNIT_TEXT, "That process's name.", CURRENT(OPEN_FILE_NAME), .priority = 1) \
    FIELD(open_file, size_bytes, "SIZE", UNIT_BYTES, "The space that the file takes.", \
          CURRENT(OPEN_FILE_SIZE), .priority = 1) \
    FIELD(open_file, growth_bytes_per_s, "GROW/s", UNIT_BYTES_PER_SECOND, "The rise of that; 0 while it shrinks.", \
          FORMULA(growth), OF(OPEN_FILE_SIZE), .priority = 2) \
    FIELD(open_file, deleted, "DELETED", UNIT_BOOLEAN, "Whether only being open keeps it from being freed.", \
          CURRENT(OPEN_FILE_DELETED), .priority = 2) \
    FIELD(open_file, mount, "MOUNT", UNIT_TEXT, "Its filesystem, as the filesystem table names it.", \
          CURRENT(OPEN_FILE_MOUNT), .priority = 3) \
    FIELD(open_file, path, "PATH", UNIT_TEXT, "Its path, as the process sees it.", \
          CURRENT(OPEN_FILE_PATH), .priority = 1)
// clang-format on

DECLARE_TABLE(filesystem, FILESYSTEM_COLUMNS, FILESYSTEM_FIELDS);
DECLARE_TABLE(open_file, OPEN_FILE_COLUMNS, OPEN_FILE_FIELDS);
