// A row for each block device and partition. The key is {its device number, the hash of its name}.
#pragma once

#include "base/span.h"
#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum DiskKind {
    DISK_KIND_DISK = 0, // only these add to totals
    DISK_KIND_PARTITION = 1,
    DISK_KIND_STACKED = 2, // device-mapper, md and others that pass requests on
    DISK_KIND_LOOP = 3,
    DISK_KIND_MEMORY = 4,
} DiskKind;

// clang-format off
#define DISK_COLUMNS(COLUMN) \
    COLUMN(DISK_NAME,              "name",              TEXT,      RAW_PLAIN) \
    COLUMN(DISK_MAJOR,             "major",             LABEL,     RAW_PLAIN) \
    COLUMN(DISK_MINOR,             "minor",             LABEL,     RAW_PLAIN) \
    /* In the order of /proc/diskstats. */ \
    COLUMN(DISK_READS,             "reads",             COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_READS_MERGED,      "reads_merged",      COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_READ,              "read",              COUNTER,   RAW_SECTORS) \
    COLUMN(DISK_READ_TIME,         "read_time",         COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_WRITES,            "writes",            COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_WRITES_MERGED,     "writes_merged",     COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_WRITTEN,           "written",           COUNTER,   RAW_SECTORS) \
    COLUMN(DISK_WRITE_TIME,        "write_time",        COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_IN_FLIGHT,         "in_flight",         GAUGE,     RAW_PLAIN) \
    COLUMN(DISK_BUSY_TIME,         "busy_time",         COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_QUEUE_TIME,        "queue_time",        COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_DISCARDS,          "discards",          COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_DISCARDS_MERGED,   "discards_merged",   COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_DISCARDED,         "discarded",         COUNTER,   RAW_SECTORS) \
    COLUMN(DISK_DISCARD_TIME,      "discard_time",      COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_FLUSHES,           "flushes",           COUNTER,   RAW_PLAIN) \
    COLUMN(DISK_FLUSH_TIME,        "flush_time",        COUNTER32, RAW_MILLISECONDS) \
    COLUMN(DISK_KIND,              "kind",              LABEL,     RAW_PLAIN) \
    COLUMN(DISK_MAPPER_NAME,       "mapper_name",       TEXT,      RAW_PLAIN) \
    /* Names, with a space between them. */ \
    COLUMN(DISK_BELOW,             "below",             TEXT,      RAW_PLAIN) \
    COLUMN(DISK_BACKING_FILE,      "backing_file",      TEXT,      RAW_PLAIN) \
    COLUMN(DISK_ROTATIONAL,        "rotational",        LABEL,     RAW_PLAIN) \
    COLUMN(DISK_ERRORS,            "errors",            COUNTER32, RAW_PLAIN) \
    COLUMN(DISK_TIMEOUTS,          "timeouts",          COUNTER32, RAW_PLAIN) \
    COLUMN(DISK_MISSING_MEMBERS,   "missing_members",   GAUGE,     RAW_PLAIN) \
    COLUMN(DISK_SYNC_ACTION,       "sync_action",       TEXT,      RAW_PLAIN) \
    /* These are unknown where they would be false. */ \
    COLUMN(DISK_IS_MULTIPATH,      "is_multipath",      LABEL,     RAW_PLAIN) \
    COLUMN(DISK_IS_OFFLINE,        "is_offline",        LABEL,     RAW_PLAIN) \
    COLUMN(DISK_IS_EMPTY,          "is_empty",          LABEL,     RAW_PLAIN)

#define DISK_FIELDS(FIELD) \
    FIELD(disk, name, "DISK", UNIT_TEXT, "The kernel's name for the device.", \
          CURRENT(DISK_NAME), .priority = 1, .alias = "Device") \
    FIELD(disk, busy_pct, "BUSY%", UNIT_PERCENT, \
          "Time with a request outstanding. An SSD or array can do more even at 100.", \
          RATE(DISK_BUSY_TIME), .cap = 100, .priority = 1, .role = USE_UTILIZATION, .alias = "%util") \
    FIELD(disk, requests_per_s, "IOPS", UNIT_PER_SECOND, "Completed reads, writes and discards.", \
          RATE(DISK_READS, DISK_WRITES, DISK_DISCARDS), .alias = "tps") \
    FIELD(disk, reads_per_s, "R/s", UNIT_PER_SECOND, "Completed reads.", \
          RATE(DISK_READS), .priority = 2) \
    FIELD(disk, writes_per_s, "W/s", UNIT_PER_SECOND, "Completed writes.", \
          RATE(DISK_WRITES), .priority = 2) \
    FIELD(disk, read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Data read.", \
          RATE(DISK_READ), .priority = 1, .alias = "rkB/s") \
    FIELD(disk, write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, "Data written.", \
          RATE(DISK_WRITTEN), .priority = 1, .alias = "wkB/s") \
    FIELD(disk, io_bytes_per_s, "IO/s", UNIT_BYTES_PER_SECOND, "Data read and written together.", \
          RATE(DISK_READ, DISK_WRITTEN), .alias = "kB/s") \
    FIELD(disk, await_seconds, "AWAIT", UNIT_SECONDS, "The average time of a request, queueing included.", \
          RATIO(DISK_READ_TIME, DISK_WRITE_TIME, DISK_DISCARD_TIME), PER(DISK_READS, DISK_WRITES, DISK_DISCARDS), \
          .role = USE_SATURATION) \
    FIELD(disk, read_await_seconds, "RWAIT", UNIT_SECONDS, "The average time of a read, queueing included.", \
          RATIO(DISK_READ_TIME), PER(DISK_READS), .priority = 2, .role = USE_SATURATION, .alias = "r_await") \
    FIELD(disk, write_await_seconds, "WWAIT", UNIT_SECONDS, "The average time of a write, queueing included.", \
          RATIO(DISK_WRITE_TIME), PER(DISK_WRITES), .priority = 2, .role = USE_SATURATION, .alias = "w_await") \
    FIELD(disk, queue_length, "QUEUE", UNIT_NUMBER, "The average number of requests queued or in service.", \
          RATE(DISK_QUEUE_TIME), .priority = 1, .role = USE_SATURATION, .alias = "aqu-sz") \
    FIELD(disk, in_flight, "INFLIGHT", UNIT_COUNT, "Requests in service now; a hung disk shows only here and in BUSY%.", \
          CURRENT(DISK_IN_FLIGHT), .priority = 4, .role = USE_SATURATION) \
    FIELD(disk, errors, "ERR", UNIT_COUNT, "Commands that failed in this interval; SCSI, SATA and md count them.", \
          DELTA(DISK_ERRORS), .priority = 3, .role = USE_ERRORS, .source = DISK_ERROR_SOURCE) \
    FIELD(disk, timeouts, "TIMEOUTS", UNIT_COUNT, "SCSI and SATA commands that timed out in this interval.", \
          DELTA(DISK_TIMEOUTS), .role = USE_ERRORS, .source = "/sys/block/DISK/device/iotmo_cnt") \
    FIELD(disk, missing_members, "DEGRADED", UNIT_COUNT, "Members that an md array has lost.", \
          CURRENT(DISK_MISSING_MEMBERS), .role = USE_ERRORS, .source = "/sys/block/DISK/md/degraded") \
    FIELD(disk, sync_action, "SYNC", UNIT_TEXT, \
          "What an md array does of its own accord: idle, check, repair, resync, recover or reshape.", \
          CURRENT(DISK_SYNC_ACTION), .source = "/sys/block/DISK/md/sync_action") \
    FIELD(disk, read_size_bytes, "RSIZE", UNIT_BYTES, "The average size of a read.", \
          RATIO(DISK_READ), PER(DISK_READS), .priority = 5, .alias = "rareq-sz") \
    FIELD(disk, write_size_bytes, "WSIZE", UNIT_BYTES, "The average size of a write.", \
          RATIO(DISK_WRITTEN), PER(DISK_WRITES), .priority = 5, .alias = "wareq-sz") \
    FIELD(disk, read_merges_per_s, "RMERGE/s", UNIT_PER_SECOND, "Reads that were joined to a neighbouring one.", \
          RATE(DISK_READS_MERGED), .priority = 8, .alias = "rrqm/s") \
    FIELD(disk, write_merges_per_s, "WMERGE/s", UNIT_PER_SECOND, "Writes that were joined to a neighbouring one.", \
          RATE(DISK_WRITES_MERGED), .priority = 8, .alias = "wrqm/s") \
    FIELD(disk, read_merge_pct, "RMERGE%", UNIT_PERCENT, "The share of reads that were joined.", \
          RATIO(DISK_READS_MERGED), PER(DISK_READS_MERGED, DISK_READS), .priority = 9, .alias = "%rrqm") \
    FIELD(disk, write_merge_pct, "WMERGE%", UNIT_PERCENT, "The share of writes that were joined.", \
          RATIO(DISK_WRITES_MERGED), PER(DISK_WRITES_MERGED, DISK_WRITES), .priority = 9, .alias = "%wrqm") \
    FIELD(disk, discards_per_s, "D/s", UNIT_PER_SECOND, "Completed discards.", \
          RATE(DISK_DISCARDS), .priority = 7) \
    FIELD(disk, discard_bytes_per_s, "DISCARD/s", UNIT_BYTES_PER_SECOND, "Data discarded.", \
          RATE(DISK_DISCARDED), .priority = 7, .alias = "dkB/s") \
    FIELD(disk, discard_await_seconds, "DWAIT", UNIT_SECONDS, "The average time of a discard.", \
          RATIO(DISK_DISCARD_TIME), PER(DISK_DISCARDS), .priority = 9, .alias = "d_await") \
    FIELD(disk, discard_size_bytes, "DSIZE", UNIT_BYTES, "The average size of a discard.", \
          RATIO(DISK_DISCARDED), PER(DISK_DISCARDS), .alias = "dareq-sz") \
    FIELD(disk, discard_merges_per_s, "DMERGE/s", UNIT_PER_SECOND, "Discards that were joined to a neighbouring one.", \
          RATE(DISK_DISCARDS_MERGED), .alias = "drqm/s") \
    FIELD(disk, discard_merge_pct, "DMERGE%", UNIT_PERCENT, "The share of discards that were joined.", \
          RATIO(DISK_DISCARDS_MERGED), PER(DISK_DISCARDS_MERGED, DISK_DISCARDS), .alias = "%drqm") \
    FIELD(disk, flushes_per_s, "F/s", UNIT_PER_SECOND, "Completed flushes of the device's cache.", \
          RATE(DISK_FLUSHES), .priority = 6) \
    FIELD(disk, flush_await_seconds, "FWAIT", UNIT_SECONDS, "The average time of a flush.", \
          RATIO(DISK_FLUSH_TIME), PER(DISK_FLUSHES), .priority = 6, .alias = "f_await") \
    FIELD(disk, major, "MAJOR", UNIT_ID, "The major device number.", \
          CURRENT(DISK_MAJOR)) \
    FIELD(disk, minor, "MINOR", UNIT_ID, "The minor device number.", \
          CURRENT(DISK_MINOR)) \
    FIELD(disk, kind, "KIND", UNIT_TEXT, "One of disk, partition, stacked, loop and memory. Totals count only disks.", \
          TEXT_FORMULA(kind_name), .source = "/sys/block") \
    FIELD(disk, rotational, "ROTA", UNIT_BOOLEAN, "Whether it says that it spins; many virtual disks do.", \
          CURRENT(DISK_ROTATIONAL), .source = "/sys/block/DISK/queue/rotational") \
    FIELD(disk, mapper_name, "MAPPER", UNIT_TEXT, "Its name in /dev/mapper.", \
          CURRENT(DISK_MAPPER_NAME), .priority = 3, .source = "/sys/block/DISK/dm/name") \
    FIELD(disk, below, "BELOW", UNIT_TEXT, \
          "Where its requests go: a partition's disk, a stacked device's members, the holder of a loop's file.", \
          CURRENT(DISK_BELOW), .priority = 7, .source = "/sys/block/DISK/slaves") \
    FIELD(disk, backing_file, "FILE", UNIT_TEXT, "The file behind a loop device.", \
          CURRENT(DISK_BACKING_FILE), .source = "/sys/block/DISK/loop/backing_file")
// clang-format on

#define DISK_ERROR_SOURCE "/sys/block/DISK/device/ioerr_cnt, /sys/block/DISK/md"

DECLARE_TABLE(disk, DISK_COLUMNS, DISK_FIELDS);

// The name that its disk would have if it were a partition: sda for sda1, nvme0n1 for nvme0n1p2.
bool disk_parent_name(Span name, Span *parent);

// The major key of a device: for sample_find_major.
static inline uint64_t disk_number(uint32_t major, uint32_t minor)
{
    return (uint64_t)major << 32 | minor;
}
