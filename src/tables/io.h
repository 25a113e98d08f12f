// What each process reads from and writes to each disk, by file. The key is {the pid, a hash of the
// process, disk and file}. The counters start when tracing does, or when an idle row comes back.
//
// A request is charged once on every device that it passes, so add rows up for one disk only, or
// leave out those that are IO_IS_PASSED_ON.
#pragma once

#include "schema/schema.h"

// clang-format off
#define IO_COLUMNS(COLUMN) \
    /* These four are unknown where nobody can be charged. */ \
    COLUMN(IO_PID,          "pid",          LABEL,   RAW_PLAIN) \
    COLUMN(IO_START_TIME,   "start_time",   LABEL,   RAW_TICKS) \
    COLUMN(IO_PARENT,       "ppid",         LABEL,   RAW_PLAIN) \
    COLUMN(IO_NAME,         "name",         TEXT,    RAW_PLAIN) \
    /* Always a whole device. The partition is unknown where there is none. */ \
    COLUMN(IO_DISK,         "disk",         TEXT,    RAW_PLAIN) \
    COLUMN(IO_PARTITION,    "partition",    TEXT,    RAW_PLAIN) \
    /* Unknown for a filesystem's metadata and journal. */ \
    COLUMN(IO_FILE,         "file",         TEXT,    RAW_PLAIN) \
    COLUMN(IO_IS_PASSED_ON, "is_passed_on", LABEL,   RAW_PLAIN) \
    COLUMN(IO_READ_BYTES,   "read",         COUNTER, RAW_BYTES) \
    COLUMN(IO_WRITE_BYTES,  "written",      COUNTER, RAW_BYTES) \
    /* Completed ones, and the time that they took. */ \
    COLUMN(IO_REQUESTS,     "requests",     COUNTER, RAW_PLAIN) \
    COLUMN(IO_WAIT,         "wait",         COUNTER, RAW_NANOSECONDS) \
    /* Only on the device that the process uses, and not on those below it. */ \
    COLUMN(IO_SYNCS,        "syncs",        COUNTER, RAW_PLAIN) \
    COLUMN(IO_SYNC_WAIT,    "sync_wait",    COUNTER, RAW_NANOSECONDS)

#define IO_FIELDS(FIELD) \
    FIELD(io, pid, "PID", UNIT_ID, "The process that read, or that dirtied what was written.", \
          CURRENT(IO_PID), .priority = 1) \
    FIELD(io, ppid, "PPID", UNIT_ID, "Its parent.", CURRENT(IO_PARENT)) \
    FIELD(io, name, "NAME", UNIT_TEXT, "Its name.", CURRENT(IO_NAME), .priority = 1) \
    FIELD(io, disk, "DISK", UNIT_TEXT, "The whole device, as the disk table names it.", \
          CURRENT(IO_DISK), .priority = 1) \
    FIELD(io, partition, "PARTITION", UNIT_TEXT, "The partition of that device, if any.", \
          CURRENT(IO_PARTITION)) \
    FIELD(io, passed_on, "PASSED", UNIT_BOOLEAN, \
          "Whether it came through a loop, device-mapper or md device, which counts it too.", \
          CURRENT(IO_IS_PASSED_ON)) \
    FIELD(io, read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Data read from the device.", \
          RATE(IO_READ_BYTES), .priority = 1) \
    FIELD(io, write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, "Data written to the device.", \
          RATE(IO_WRITE_BYTES), .priority = 1) \
    FIELD(io, bytes_per_s, "IO/s", UNIT_BYTES_PER_SECOND, "Data read and written together.", \
          RATE(IO_READ_BYTES, IO_WRITE_BYTES)) \
    FIELD(io, read_bytes, "READ", UNIT_BYTES, "Data read in this interval.", DELTA(IO_READ_BYTES)) \
    FIELD(io, write_bytes, "WRITTEN", UNIT_BYTES, "Data written in this interval.", DELTA(IO_WRITE_BYTES)) \
    FIELD(io, requests, "REQUESTS", UNIT_COUNT, "Requests completed in this interval.", DELTA(IO_REQUESTS)) \
    FIELD(io, syncs, "SYNCS", UNIT_COUNT, "Syncs in this interval.", DELTA(IO_SYNCS)) \
    FIELD(io, requests_per_s, "IOPS", UNIT_PER_SECOND, "Completed requests, flushes and discards among them.", \
          RATE(IO_REQUESTS), .priority = 2) \
    FIELD(io, await_seconds, "AWAIT", UNIT_SECONDS, "The average time of a request, queueing included.", \
          RATIO(IO_WAIT), PER(IO_REQUESTS), .priority = 2) \
    FIELD(io, queue_length, "QUEUE", UNIT_NUMBER, "The average number of its requests queued or in service.", \
          RATE(IO_WAIT), .priority = 5) \
    FIELD(io, syncs_per_s, "SYNC/s", UNIT_PER_SECOND, \
          "Calls of fsync, fdatasync and msync, and writes with O_SYNC or O_DSYNC.", \
          RATE(IO_SYNCS), .priority = 3) \
    FIELD(io, sync_seconds, "SYNC", UNIT_SECONDS, "The average time of a sync.", \
          RATIO(IO_SYNC_WAIT), PER(IO_SYNCS), .priority = 3) \
    FIELD(io, sync_wait_pct, "SYNC%", UNIT_PERCENT, "Time spent in syncs; 100 is one thread's whole time.", \
          RATE(IO_SYNC_WAIT), .priority = 4) \
    FIELD(io, file, "FILE", UNIT_TEXT, "The file's path; unknown for a filesystem's metadata and journal.", \
          CURRENT(IO_FILE), .priority = 1)
// clang-format on

DECLARE_TABLE(io, IO_COLUMNS, IO_FIELDS);

// In place of a path, in the row of the files that have none of their own.
#define IO_MANY_FILES "(many files)"
