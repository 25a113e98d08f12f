// Control groups: one row for each path, whichever hierarchies (v1, v2 or both) have it.
// Every figure includes the cgroups below, so rows do not add up.
//
// The key is {the hash of the path, the uptime in ms at which it was seen to be made, or 0}.
// cgroup_path.h finds a row by its path.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum CgroupKind {
    CGROUP_KIND_OTHER,
    CGROUP_KIND_SLICE,
    CGROUP_KIND_SCOPE,
    CGROUP_KIND_SERVICE,
    CGROUP_KIND_POD,
    CGROUP_KIND_CONTAINER,
} CgroupKind;

// clang-format off
#define CGROUP_COLUMNS(COLUMN) \
    COLUMN(CGROUP_PATH,              "path",              TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_PARENT,            "parent",            TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_DEPTH,             "depth",             LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_NAME,              "name",              TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_UNIT,              "unit",              TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_KIND,              "kind",              LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_CONTAINER_ID,      "container",         TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_CONTAINER,         "container_name",    TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_POD_ID,            "pod",               TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_POD,               "pod_name",          TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_POD_NAMESPACE,     "pod_namespace",     TEXT,    RAW_PLAIN) \
    COLUMN(CGROUP_OWN,               "own",               LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_OWN_CONTAINER,     "own_container",     LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_CPU_TIME,          "cpu_time",          COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_PERIODS,           "periods",           COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_THROTTLED_PERIODS, "throttled_periods", COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_THROTTLED_TIME,    "throttled_time",    COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_MEMORY,            "memory",            GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_INACTIVE_FILE,     "inactive_file",     GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_ACTIVE_FILE,       "active_file",       GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_SHARED,            "shared",            GAUGE,   RAW_BYTES) \
    /* What the kernel holds for it and cannot reclaim. */ \
    COLUMN(CGROUP_KERNEL,            "kernel",            GAUGE,   RAW_BYTES) \
    /* v1 tells only this, which includes the kernel's caches. */ \
    COLUMN(CGROUP_ALL_KERNEL,        "all_kernel",        GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_ANONYMOUS,         "anonymous",         GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_FILE,              "file",              GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_DIRTY,             "dirty",             GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_SWAP,              "swap",              GAUGE,   RAW_BYTES) \
    COLUMN(CGROUP_LIMIT_HITS,        "limit_hits",        COUNTER, RAW_PLAIN) \
    /* v1's limit on memory and swap together is met first, where it is no higher. */ \
    COLUMN(CGROUP_SWAP_LIMIT_HITS,   "swap_limit_hits",   COUNTER, RAW_PLAIN) \
    /* Times that a limit left no memory: any limit in or below it, and its own. */ \
    COLUMN(CGROUP_OOMS,              "ooms",              COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_OWN_OOMS,          "own_ooms",          COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_OOM_KILLS,         "oom_kills",         COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_REFAULTS,          "refaults",          COUNTER, RAW_PAGES) \
    COLUMN(CGROUP_MAJOR_FAULTS,      "major_faults",      COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_READ,              "read",              COUNTER, RAW_BYTES) \
    COLUMN(CGROUP_WRITTEN,           "written",           COUNTER, RAW_BYTES) \
    COLUMN(CGROUP_READS,             "reads",             COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_WRITES,            "writes",            COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_PIDS,              "pids",              GAUGE,   RAW_PLAIN) \
    COLUMN(CGROUP_REFUSED_FORKS,     "refused_forks",     COUNTER, RAW_PLAIN) \
    COLUMN(CGROUP_OWN_REFUSED_FORKS, "own_refused_forks", COUNTER, RAW_PLAIN) \
    /* Each resource's "some" is followed by its "full". */ \
    COLUMN(CGROUP_CPU_SOME,          "cpu_some",          COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_CPU_FULL,          "cpu_full",          COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_MEMORY_SOME,       "memory_some",       COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_MEMORY_FULL,       "memory_full",       COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_IO_SOME,           "io_some",           COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_IO_FULL,           "io_full",           COUNTER, RAW_MICROSECONDS) \
    /* The limits set on this very cgroup; unknown where there is none. */ \
    COLUMN(CGROUP_CPU_QUOTA,         "cpu_quota",         LABEL,   RAW_MILLIONTHS) \
    COLUMN(CGROUP_CPU_IDLE,          "cpu_idle",          LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_CPU_WEIGHT,        "cpu_weight",        LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_CPU_SHARES,        "cpu_shares",        LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_CPUSET,            "cpuset",            LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_MEMORY_MAX,        "memory_max",        LABEL,   RAW_BYTES) \
    COLUMN(CGROUP_MEMORY_HIGH,       "memory_high",       LABEL,   RAW_BYTES) \
    COLUMN(CGROUP_PIDS_MAX,          "pids_max",          LABEL,   RAW_PLAIN) \
    /* In the order of the I/O counters. Of the device that last came nearest to its limit. */ \
    COLUMN(CGROUP_READ_MAX,          "read_max",          LABEL,   RAW_BYTES) \
    COLUMN(CGROUP_WRITE_MAX,         "write_max",         LABEL,   RAW_BYTES) \
    COLUMN(CGROUP_READS_MAX,         "reads_max",         LABEL,   RAW_PLAIN) \
    COLUMN(CGROUP_WRITES_MAX,        "writes_max",        LABEL,   RAW_PLAIN) \
    /* For each of those, how long the I/O at that device takes at the limit. */ \
    COLUMN(CGROUP_READ_MAX_TIME,     "read_max_time",     COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_WRITE_MAX_TIME,    "write_max_time",    COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_READS_MAX_TIME,    "reads_max_time",    COUNTER, RAW_MICROSECONDS) \
    COLUMN(CGROUP_WRITES_MAX_TIME,   "writes_max_time",   COUNTER, RAW_MICROSECONDS) \
    /* The smallest CPU, memory and pids limits among it and its ancestors. */ \
    COLUMN(CGROUP_CPU_LIMIT,         "cpu_limit",         LABEL,   RAW_MILLIONTHS) \
    COLUMN(CGROUP_MEMORY_LIMIT,      "memory_limit",      LABEL,   RAW_BYTES) \
    COLUMN(CGROUP_PIDS_LIMIT,        "pids_limit",        LABEL,   RAW_PLAIN)

#define CGROUP_FIELDS(FIELD) \
    FIELD(cgroup, name, "CGROUP", UNIT_TEXT, "The name of its container or pod, or else the last part of its path.", \
          CURRENT(CGROUP_NAME), .priority = 1) \
    FIELD(cgroup, cpu_pct, "CPU%", UNIT_PERCENT, "CPU use; 100 is one CPU.", \
          RATE(CGROUP_CPU_TIME), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(cgroup, cpu_limit, "CPUS", UNIT_NUMBER, \
          "The CPUs that it may use: the smallest quota or cpuset among it and its ancestors.", \
          CURRENT(CGROUP_CPU_LIMIT), .priority = 4) \
    FIELD(cgroup, cpu_limit_pct, "CPULIM%", UNIT_PERCENT, "CPU use as a share of that limit.", \
          FORMULA(cpu_limit_share), OF(CGROUP_CPU_TIME), .priority = 5, .role = USE_UTILIZATION) \
    FIELD(cgroup, cpu_quota, "QUOTA", UNIT_NUMBER, "The quota set on this very cgroup, in CPUs.", \
          CURRENT(CGROUP_CPU_QUOTA)) \
    FIELD(cgroup, cpuset_cpus, "CPUSET", UNIT_COUNT, "The CPUs in its cpuset.", \
          CURRENT(CGROUP_CPUSET)) \
    FIELD(cgroup, throttled_pct, "THROT%", UNIT_PERCENT, "The periods in which it ran out of its own quota.", \
          FORMULA(throttled_share), OF(CGROUP_THROTTLED_PERIODS), .priority = 2, .role = USE_SATURATION) \
    FIELD(cgroup, throttled_time_pct, "HELD%", UNIT_PERCENT, "Time held back by its quota; 100 is one CPU.", \
          RATE(CGROUP_THROTTLED_TIME), .role = USE_SATURATION) \
    FIELD(cgroup, working_set_bytes, "MEMORY", UNIT_BYTES, "Its memory without inactive file pages.", \
          FORMULA(working_set), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(cgroup, memory_limit_bytes, "MEMLIM", UNIT_BYTES, \
          "The smallest memory.max or memory.high among it and its ancestors.", \
          CURRENT(CGROUP_MEMORY_LIMIT), .priority = 3) \
    FIELD(cgroup, memory_limit_pct, "MEMLIM%", UNIT_PERCENT, "Its working set as a share of that limit.", \
          FORMULA(memory_limit_share), .priority = 2, .role = USE_UTILIZATION) \
    FIELD(cgroup, memory_max_bytes, "MEMMAX", UNIT_BYTES, "The hard limit set on this very cgroup.", \
          CURRENT(CGROUP_MEMORY_MAX)) \
    FIELD(cgroup, memory_high_bytes, "MEMHIGH", UNIT_BYTES, "The throttling limit set on this very cgroup.", \
          CURRENT(CGROUP_MEMORY_HIGH)) \
    FIELD(cgroup, memory_bytes, "CHARGED", UNIT_BYTES, "All memory charged to it, page cache included.", \
          CURRENT(CGROUP_MEMORY)) \
    FIELD(cgroup, anonymous_bytes, "ANON", UNIT_BYTES, "Its memory that no file backs.", \
          CURRENT(CGROUP_ANONYMOUS), .priority = 8) \
    FIELD(cgroup, file_bytes, "FILE", UNIT_BYTES, "Its page cache, tmpfs included.", \
          CURRENT(CGROUP_FILE), .priority = 8) \
    FIELD(cgroup, shared_bytes, "SHARED", UNIT_BYTES, "Its tmpfs and shared memory.", \
          CURRENT(CGROUP_SHARED)) \
    FIELD(cgroup, kernel_bytes, "KERNEL", UNIT_BYTES, "Its socket buffers, page tables and other kernel memory that is no cache.", \
          CURRENT(CGROUP_KERNEL)) \
    FIELD(cgroup, held_bytes, "HOLDS", UNIT_BYTES, "Its memory that reclaim cannot simply drop.", \
          FORMULA(held)) \
    FIELD(cgroup, dirty_bytes, "DIRTY", UNIT_BYTES, "Its pages that wait to be written, or are being written.", \
          CURRENT(CGROUP_DIRTY)) \
    FIELD(cgroup, swap_bytes, "SWAP", UNIT_BYTES, "Its memory that is in swap.", \
          CURRENT(CGROUP_SWAP), .priority = 9) \
    FIELD(cgroup, limit_hits_per_s, "HITS/s", UNIT_PER_SECOND, "Times that its memory reached a limit.", \
          RATE(CGROUP_LIMIT_HITS, CGROUP_SWAP_LIMIT_HITS), .priority = 7, .role = USE_SATURATION) \
    FIELD(cgroup, refault_bytes_per_s, "REFAULT/s", UNIT_BYTES_PER_SECOND, \
          "Pages read back soon after they were evicted.", \
          RATE(CGROUP_REFAULTS), .priority = 6, .role = USE_SATURATION) \
    FIELD(cgroup, major_faults_per_s, "MAJFLT/s", UNIT_PER_SECOND, "Page faults that had to wait for storage.", \
          RATE(CGROUP_MAJOR_FAULTS), .role = USE_SATURATION) \
    FIELD(cgroup, oom_kills, "OOM", UNIT_COUNT, "Its processes killed for lack of memory in this interval.", \
          DELTA(CGROUP_OOM_KILLS), .priority = 4, .role = USE_ERRORS) \
    FIELD(cgroup, oom_kills_ever, "OOMEVER", UNIT_COUNT, "The same since the cgroup was made.", \
          CURRENT(CGROUP_OOM_KILLS)) \
    FIELD(cgroup, read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Read from storage.", \
          RATE(CGROUP_READ), .priority = 3) \
    FIELD(cgroup, write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, \
          "Written to storage; v1 misses buffered writes.", \
          RATE(CGROUP_WRITTEN), .priority = 3) \
    FIELD(cgroup, reads_per_s, "R/s", UNIT_PER_SECOND, "Read requests.", RATE(CGROUP_READS)) \
    FIELD(cgroup, writes_per_s, "W/s", UNIT_PER_SECOND, "Write requests.", RATE(CGROUP_WRITES)) \
    FIELD(cgroup, read_max_bytes_per_s, "READMAX", UNIT_BYTES_PER_SECOND, \
          "The limit on reading set on this very cgroup; of several devices, the one nearest to it.", \
          CURRENT(CGROUP_READ_MAX)) \
    FIELD(cgroup, write_max_bytes_per_s, "WRITEMAX", UNIT_BYTES_PER_SECOND, "The same for writing.", \
          CURRENT(CGROUP_WRITE_MAX)) \
    FIELD(cgroup, reads_max_per_s, "RMAX", UNIT_PER_SECOND, "The same for read requests.", \
          CURRENT(CGROUP_READS_MAX)) \
    FIELD(cgroup, writes_max_per_s, "WMAX", UNIT_PER_SECOND, "The same for write requests.", \
          CURRENT(CGROUP_WRITES_MAX)) \
    FIELD(cgroup, read_max_pct, "READMAX%", UNIT_PERCENT, "Its reading from that device as a share of the limit.", \
          RATE(CGROUP_READ_MAX_TIME), .priority = 7, .role = USE_UTILIZATION) \
    FIELD(cgroup, write_max_pct, "WRITEMAX%", UNIT_PERCENT, "The same for writing.", \
          RATE(CGROUP_WRITE_MAX_TIME), .priority = 7, .role = USE_UTILIZATION) \
    FIELD(cgroup, reads_max_pct, "RMAX%", UNIT_PERCENT, "The same for read requests.", \
          RATE(CGROUP_READS_MAX_TIME), .priority = 7, .role = USE_UTILIZATION) \
    FIELD(cgroup, writes_max_pct, "WMAX%", UNIT_PERCENT, "The same for write requests.", \
          RATE(CGROUP_WRITES_MAX_TIME), .priority = 7, .role = USE_UTILIZATION) \
    FIELD(cgroup, pids, "PIDS", UNIT_COUNT, "Its processes and threads.", \
          CURRENT(CGROUP_PIDS), .priority = 5) \
    FIELD(cgroup, pids_limit, "PIDLIM", UNIT_COUNT, "The smallest pids.max among it and its ancestors.", \
          CURRENT(CGROUP_PIDS_LIMIT)) \
    FIELD(cgroup, pids_limit_pct, "PIDLIM%", UNIT_PERCENT, "Its tasks as a share of that limit.", \
          RATIO(CGROUP_PIDS), PER(CGROUP_PIDS_LIMIT), .priority = 4, .role = USE_UTILIZATION) \
    FIELD(cgroup, pids_max, "PIDMAX", UNIT_COUNT, "The limit set on this very cgroup.", \
          CURRENT(CGROUP_PIDS_MAX)) \
    FIELD(cgroup, refused_forks_per_s, "NOFORK/s", UNIT_PER_SECOND, "Forks that a pids limit refused.", \
          RATE(CGROUP_REFUSED_FORKS), .priority = 9, .role = USE_ERRORS) \
    FIELD(cgroup, cpu_pressure_pct, "CPUPSI%", UNIT_PERCENT, "Time in which some task waited for a CPU.", \
          RATE(CGROUP_CPU_SOME), .cap = 100, .priority = 6, .role = USE_SATURATION) \
    FIELD(cgroup, memory_pressure_pct, "MEMPSI%", UNIT_PERCENT, "Time in which some task waited for memory.", \
          RATE(CGROUP_MEMORY_SOME), .cap = 100, .priority = 6, .role = USE_SATURATION) \
    FIELD(cgroup, io_pressure_pct, "IOPSI%", UNIT_PERCENT, "Time in which some task waited for I/O.", \
          RATE(CGROUP_IO_SOME), .cap = 100, .priority = 6, .role = USE_SATURATION) \
    FIELD(cgroup, cpu_full_pressure_pct, "CPUFULL%", UNIT_PERCENT, "Time in which all its busy tasks waited for a CPU.", \
          RATE(CGROUP_CPU_FULL), .cap = 100, .role = USE_SATURATION) \
    FIELD(cgroup, memory_full_pressure_pct, "MEMFULL%", UNIT_PERCENT, "Time in which all its busy tasks waited for memory.", \
          RATE(CGROUP_MEMORY_FULL), .cap = 100, .role = USE_SATURATION) \
    FIELD(cgroup, io_full_pressure_pct, "IOFULL%", UNIT_PERCENT, "Time in which all its busy tasks waited for I/O.", \
          RATE(CGROUP_IO_FULL), .cap = 100, .role = USE_SATURATION) \
    FIELD(cgroup, own, "OWN", UNIT_BOOLEAN, "Whether usetop itself runs in it.", \
          CURRENT(CGROUP_OWN), .source = "/proc/self/cgroup") \
    FIELD(cgroup, own_container, "INSIDE", UNIT_BOOLEAN, \
          "Whether it is the container in which usetop runs, so that its limits are the machine's.", \
          CURRENT(CGROUP_OWN_CONTAINER)) \
    FIELD(cgroup, unit, "UNIT", UNIT_TEXT, "The innermost systemd unit in its path.", CURRENT(CGROUP_UNIT)) \
    FIELD(cgroup, kind, "KIND", UNIT_TEXT, "What it stands for: container, pod, service, scope, slice or other.", \
          TEXT_FORMULA(kind_name)) \
    FIELD(cgroup, container, "CONTAINER", UNIT_TEXT, "The name of the container that it is or lies in, or else the short id.", \
          TEXT_FORMULA(name_or_id), OF(CGROUP_CONTAINER, CGROUP_CONTAINER_ID), .source = "the runtime's files") \
    FIELD(cgroup, container_id, "CONTAINER ID", UNIT_TEXT, "That container's whole id.", \
          CURRENT(CGROUP_CONTAINER_ID)) \
    FIELD(cgroup, pod, "POD", UNIT_TEXT, "The name of the pod that it is or lies in, or else the short id.", \
          TEXT_FORMULA(name_or_id), OF(CGROUP_POD, CGROUP_POD_ID), .source = "the runtime's files") \
    FIELD(cgroup, pod_id, "POD ID", UNIT_TEXT, "That pod's whole id, which for Kubernetes is its UID.", \
          CURRENT(CGROUP_POD_ID)) \
    FIELD(cgroup, pod_namespace, "NAMESPACE", UNIT_TEXT, "That pod's Kubernetes namespace.", \
          CURRENT(CGROUP_POD_NAMESPACE), .source = "the runtime's files") \
    FIELD(cgroup, depth, "DEPTH", UNIT_COUNT, "How far it is below the root.", CURRENT(CGROUP_DEPTH)) \
    FIELD(cgroup, parent, "PARENT", UNIT_TEXT, "Its parent's path.", CURRENT(CGROUP_PARENT)) \
    FIELD(cgroup, path, "PATH", UNIT_TEXT, "Its path, as /proc/PID/cgroup gives it.", \
          CURRENT(CGROUP_PATH), .priority = 5)
// clang-format on

DECLARE_TABLE(cgroup, CGROUP_COLUMNS, CGROUP_FIELDS);
