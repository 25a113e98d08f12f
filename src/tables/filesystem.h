// Each mounted filesystem that can fill up, once. The key is {its device number, its mount's id}.
//
// The other three tables say who takes that space, or the memory of tmpfs and shared segments:
// - open_file, which DETAIL_FILE_OWNERS asks for too, has the files that processes hold. Its key is
//   {the file's device number and the pid, the inode}.
// - large_file has the largest files, held or not, under the same key with a pid of 0.
// - file_writer has the processes that write files and close them. Its key is {the filesystem's
//   device number and the pid, the process's start time}.
#pragma once

#include "model/sample.h"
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
    COLUMN(OPEN_FILE_PID,       "pid",       LABEL, RAW_PLAIN) \
    COLUMN(OPEN_FILE_NAME,      "name",      TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_MOUNT,     "mount",     TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_PATH,      "path",      TEXT,  RAW_PLAIN) \
    COLUMN(OPEN_FILE_SIZE,      "size",      GAUGE, RAW_SECTORS) \
    COLUMN(OPEN_FILE_DELETED,   "deleted",   LABEL, RAW_PLAIN) \
    COLUMN(OPEN_FILE_WRITABLE,  "writable",  LABEL, RAW_PLAIN) \
    COLUMN(OPEN_FILE_IN_MEMORY, "in_memory", LABEL, RAW_PLAIN) \
    COLUMN(OPEN_FILE_MAPPED,    "mapped",    GAUGE, RAW_BYTES)

#define OPEN_FILE_FIELDS(FIELD) \
    FIELD(open_file, pid, "PID", UNIT_ID, "The process that holds it.", CURRENT(OPEN_FILE_PID), .priority = 1) \
    FIELD(open_file, name, "NAME", UNIT_TEXT, "That process's name.", CURRENT(OPEN_FILE_NAME), .priority = 1) \
    FIELD(open_file, size_bytes, "SIZE", UNIT_BYTES, "The space that the file takes.", \
          CURRENT(OPEN_FILE_SIZE), .priority = 1) \
    FIELD(open_file, growth_bytes_per_s, "GROW/s", UNIT_BYTES_PER_SECOND, "The rise of that; 0 while it shrinks.", \
          FORMULA(growth), OF(OPEN_FILE_SIZE), .priority = 2) \
    FIELD(open_file, deleted, "DELETED", UNIT_BOOLEAN, "Whether only being open keeps it from being freed.", \
          CURRENT(OPEN_FILE_DELETED), .priority = 2) \
    FIELD(open_file, writable, "WRITABLE", UNIT_BOOLEAN, "Whether the process can write to it.", \
          CURRENT(OPEN_FILE_WRITABLE)) \
    FIELD(open_file, in_memory, "INMEMORY", UNIT_BOOLEAN, "Whether it is in tmpfs or is shared memory.", \
          CURRENT(OPEN_FILE_IN_MEMORY)) \
    FIELD(open_file, mapped_bytes, "MAPPED", UNIT_BYTES, "How much of it the process maps; asking for this adds mapped files.", \
          CURRENT(OPEN_FILE_MAPPED), .needs = DETAIL_MAPPED_FILES, .source = "/proc/PID/maps") \
    FIELD(open_file, mount, "MOUNT", UNIT_TEXT, "Its filesystem, as the filesystem table names it.", \
          CURRENT(OPEN_FILE_MOUNT), .priority = 3) \
    FIELD(open_file, path, "PATH", UNIT_TEXT, "Its path, as the process sees it.", \
          CURRENT(OPEN_FILE_PATH), .priority = 1)

#define LARGE_FILE_COLUMNS(COLUMN) \
    COLUMN(LARGE_FILE_MOUNT,     "mount",     TEXT,  RAW_PLAIN) \
    COLUMN(LARGE_FILE_PATH,      "path",      TEXT,  RAW_PLAIN) \
    COLUMN(LARGE_FILE_HOST_PATH, "host_path", TEXT,  RAW_PLAIN) \
    COLUMN(LARGE_FILE_CONTAINER, "container", TEXT,  RAW_PLAIN) \
    COLUMN(LARGE_FILE_SIZE,      "size",      GAUGE, RAW_SECTORS) \
    COLUMN(LARGE_FILE_FILES,     "files",     GAUGE, RAW_PLAIN) \
    COLUMN(LARGE_FILE_IN_MEMORY, "in_memory", LABEL, RAW_PLAIN) \
    COLUMN(LARGE_FILE_CREATOR,   "creator",   LABEL, RAW_PLAIN)

#define LARGE_FILE_FIELDS(FIELD) \
    FIELD(large_file, size_bytes, "SIZE", UNIT_BYTES, "The space that it takes.", \
          CURRENT(LARGE_FILE_SIZE), .priority = 1) \
    FIELD(large_file, growth_bytes_per_s, "GROW/s", UNIT_BYTES_PER_SECOND, "The rise of that; 0 while it shrinks.", \
          FORMULA(growth), OF(LARGE_FILE_SIZE), .priority = 2) \
    FIELD(large_file, files, "FILES", UNIT_COUNT, "How many files or segments the row stands for.", \
          CURRENT(LARGE_FILE_FILES), .priority = 2) \
    FIELD(large_file, in_memory, "INMEMORY", UNIT_BOOLEAN, "Whether it is in tmpfs or is shared memory.", \
          CURRENT(LARGE_FILE_IN_MEMORY), .priority = 3) \
    FIELD(large_file, creator_pid, "CREATOR", UNIT_ID, "The process that made those segments, while it lives.", \
          CURRENT(LARGE_FILE_CREATOR), .priority = 3, .source = "/proc/sysvipc/shm") \
    FIELD(large_file, mount, "MOUNT", UNIT_TEXT, "Its filesystem, as the filesystem table names it.", \
          CURRENT(LARGE_FILE_MOUNT), .priority = 3) \
    FIELD(large_file, container, "CONTAINER", UNIT_TEXT, "The container whose file it is, and which sees it under that path.", \
          CURRENT(LARGE_FILE_CONTAINER)) \
    FIELD(large_file, host_path, "HOST PATH", UNIT_TEXT, "Its path outside that container, if it has one.", \
          CURRENT(LARGE_FILE_HOST_PATH)) \
    FIELD(large_file, path, "PATH", UNIT_TEXT, "Its path. A directory's ends in a slash, and stands for the files right in it.", \
          CURRENT(LARGE_FILE_PATH), .priority = 1)

#define FILE_WRITER_COLUMNS(COLUMN) \
    COLUMN(FILE_WRITER_PID,       "pid",       LABEL,   RAW_PLAIN) \
    COLUMN(FILE_WRITER_NAME,      "name",      TEXT,    RAW_PLAIN) \
    COLUMN(FILE_WRITER_MOUNT,     "mount",     TEXT,    RAW_PLAIN) \
    COLUMN(FILE_WRITER_PATH,      "path",      TEXT,    RAW_PLAIN) \
    COLUMN(FILE_WRITER_HOST_PATH, "host_path", TEXT,    RAW_PLAIN) \
    COLUMN(FILE_WRITER_IN_MEMORY, "in_memory", LABEL,   RAW_PLAIN) \
    COLUMN(FILE_WRITER_ADDED,     "added",     GAUGE,   RAW_SECTORS) \
    COLUMN(FILE_WRITER_NEW_FILES, "new_files", GAUGE,   RAW_PLAIN) \
    COLUMN(FILE_WRITER_SINCE,     "since",     LABEL,   RAW_MILLISECONDS)

#define FILE_WRITER_FIELDS(FIELD) \
    FIELD(file_writer, pid, "PID", UNIT_ID, "The process, or the one that keeps starting writers.", \
          CURRENT(FILE_WRITER_PID), .priority = 1) \
    FIELD(file_writer, name, "NAME", UNIT_TEXT, "That process's name.", CURRENT(FILE_WRITER_NAME), .priority = 1) \
    FIELD(file_writer, added_bytes, "ADDED", UNIT_BYTES, "The space that its files have gained while it was watched.", \
          CURRENT(FILE_WRITER_ADDED), .priority = 1) \
    FIELD(file_writer, new_files, "NEW", UNIT_COUNT, "The files that it has made meanwhile.", \
          CURRENT(FILE_WRITER_NEW_FILES), .priority = 2) \
    FIELD(file_writer, watched_seconds, "WATCHED", UNIT_SECONDS, "For how long it has been watched.", \
          FORMULA(time_since), OF(FILE_WRITER_SINCE), .priority = 2) \
    FIELD(file_writer, in_memory, "INMEMORY", UNIT_BOOLEAN, "Whether it writes to tmpfs.", \
          CURRENT(FILE_WRITER_IN_MEMORY)) \
    FIELD(file_writer, mount, "MOUNT", UNIT_TEXT, "The filesystem, as the filesystem table names it.", \
          CURRENT(FILE_WRITER_MOUNT), .priority = 3) \
    FIELD(file_writer, host_path, "HOST PATH", UNIT_TEXT, "That path outside its container, if it has one.", \
          CURRENT(FILE_WRITER_HOST_PATH)) \
    FIELD(file_writer, path, "PATH", UNIT_TEXT, "The last file that it closed there, as it sees that.", \
          CURRENT(FILE_WRITER_PATH), .priority = 1)
// clang-format on

DECLARE_TABLE(filesystem, FILESYSTEM_COLUMNS, FILESYSTEM_FIELDS);
DECLARE_TABLE(open_file, OPEN_FILE_COLUMNS, OPEN_FILE_FIELDS);
DECLARE_TABLE(large_file, LARGE_FILE_COLUMNS, LARGE_FILE_FIELDS);
DECLARE_TABLE(file_writer, FILE_WRITER_COLUMNS, FILE_WRITER_FIELDS);

// Both go by those that can be written to, and whose size is known.
bool has_writable_filesystem(const Sample *sample);
const Reading *fullest_filesystem(const Sample *sample);
