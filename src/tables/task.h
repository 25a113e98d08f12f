// Processes and threads: two tables with the same fields.
//
// A process's key is {pid, start time} and a thread's is {pid and tid, start time}, so threads
// stand in the order of their processes. What belongs to the whole process (memory, command,
// user) is stored once, and the evaluator reads it from there for each thread.
#pragma once

#include "model/row.h"

// clang-format off
#define TASK_COLUMNS(COLUMN) \
    COLUMN(TASK_PID,                  "pid",                  LABEL,   RAW_PLAIN) \
    COLUMN(TASK_TID,                  "tid",                  LABEL,   RAW_PLAIN) \
    COLUMN(TASK_START_TIME,           "start_time",           LABEL,   RAW_TICKS) \
    COLUMN(TASK_NAME,                 "name",                 TEXT,    RAW_PLAIN) \
    COLUMN(TASK_STATE,                "state",                LABEL,   RAW_PLAIN) \
    COLUMN(TASK_LAST_CPU,             "last_cpu",             LABEL,   RAW_PLAIN) \
    COLUMN(TASK_ALLOWED_CPUS,         "allowed_cpus",         LABEL,   RAW_PLAIN) \
    COLUMN(TASK_PRIORITY,             "priority",             LABEL,   RAW_PLAIN) \
    COLUMN(TASK_NICE,                 "nice",                 LABEL,   RAW_PLAIN) \
    COLUMN(TASK_POLICY,               "policy",               LABEL,   RAW_PLAIN) \
    COLUMN(TASK_RUN_TIME,             "run_time",             COUNTER, RAW_MICROSECONDS) \
    /* Sampled at clock ticks, so they serve only to split the run time. */ \
    COLUMN(TASK_USER_TIME,            "user_time",            COUNTER, RAW_TICKS) \
    COLUMN(TASK_SYSTEM_TIME,          "system_time",          COUNTER, RAW_TICKS) \
    COLUMN(TASK_MINOR_FAULTS,         "minor_faults",         COUNTER, RAW_PLAIN) \
    COLUMN(TASK_MAJOR_FAULTS,         "major_faults",         COUNTER, RAW_PLAIN) \
    COLUMN(TASK_RUN_WAIT,             "run_wait",             COUNTER, RAW_MICROSECONDS) \
    COLUMN(TASK_SWITCHES,             "switches",             COUNTER, RAW_PLAIN) \
    COLUMN(TASK_VOLUNTARY_SWITCHES,   "voluntary_switches",   COUNTER, RAW_PLAIN) \
    COLUMN(TASK_FORCED_SWITCHES,      "forced_switches",      COUNTER, RAW_PLAIN) \
    COLUMN(TASK_BLOCK_DELAY,          "block_delay",          COUNTER, RAW_MICROSECONDS) \
    COLUMN(TASK_SWAPIN_DELAY,         "swapin_delay",         COUNTER, RAW_MICROSECONDS) \
    COLUMN(TASK_RECLAIM_DELAY,        "reclaim_delay",        COUNTER, RAW_MICROSECONDS) \
    COLUMN(TASK_READ,                 "read",                 COUNTER, RAW_KIB) \
    COLUMN(TASK_WRITTEN,              "written",              COUNTER, RAW_KIB) \
    COLUMN(TASK_CANCELLED,            "cancelled",            COUNTER, RAW_KIB) \
    /* The uptime at which it was first seen in state D without having run since. */ \
    COLUMN(TASK_BLOCKED_SINCE,        "blocked_since",        LABEL,   RAW_MILLISECONDS) \
    COLUMN(TASK_WAIT_CHANNEL,         "wait_channel",         TEXT,    RAW_PLAIN) \
    COLUMN(TASK_WAITS_FOR,            "waits_for",            TEXT,    RAW_PLAIN) \
    COLUMN(TASK_EXITED,               "exited",               LABEL,   RAW_PLAIN) \
    /* Only processes hold the rest. */ \
    COLUMN(TASK_PARENT,               "ppid",                 LABEL,   RAW_PLAIN) \
    COLUMN(TASK_KERNEL,               "kernel",               LABEL,   RAW_PLAIN) \
    COLUMN(TASK_UID,                  "uid",                  LABEL,   RAW_PLAIN) \
    /* These three only while they are wanted. */ \
    COLUMN(TASK_REAL_UID,             "real_uid",             LABEL,   RAW_PLAIN) \
    COLUMN(TASK_SAVED_UID,            "saved_uid",            LABEL,   RAW_PLAIN) \
    COLUMN(TASK_FILESYSTEM_UID,       "filesystem_uid",       LABEL,   RAW_PLAIN) \
    COLUMN(TASK_USER,                 "user",                 TEXT,    RAW_PLAIN) \
    COLUMN(TASK_COMMAND,              "command",              TEXT,    RAW_PLAIN) \
    /* The text of /proc/PID/cgroup, and the most telling path in it. */ \
    COLUMN(TASK_CGROUP_LINES,         "cgroup_lines",         TEXT,    RAW_PLAIN) \
    COLUMN(TASK_CGROUP,               "cgroup",               TEXT,    RAW_PLAIN) \
    COLUMN(TASK_CONTAINER,            "container",            TEXT,    RAW_PLAIN) \
    COLUMN(TASK_CONTAINER_ID,         "container_id",         TEXT,    RAW_PLAIN) \
    COLUMN(TASK_POD,                  "pod",                  TEXT,    RAW_PLAIN) \
    COLUMN(TASK_POD_NAMESPACE,        "pod_namespace",        TEXT,    RAW_PLAIN) \
    COLUMN(TASK_THREADS,              "threads",              GAUGE,   RAW_PLAIN) \
    COLUMN(TASK_RESIDENT,             "resident",             GAUGE,   RAW_PAGES) \
    COLUMN(TASK_SHARED,               "shared",               GAUGE,   RAW_PAGES) \
    COLUMN(TASK_SWAP,                 "swap",                 GAUGE,   RAW_KIB) \
    /* The same three, with each page split among those who map it. Only while they are wanted. */ \
    COLUMN(TASK_PROPORTIONAL,         "proportional",         GAUGE,   RAW_KIB) \
    COLUMN(TASK_PROPORTIONAL_SHARED,  "proportional_shared",  GAUGE,   RAW_KIB) \
    COLUMN(TASK_PROPORTIONAL_SWAP,    "proportional_swap",    GAUGE,   RAW_KIB) \
    /* Only sums hold it: whether shared pages may count more than once. */ \
    COLUMN(TASK_MAY_OVERCOUNT,        "may_overcount",        GAUGE,   RAW_PLAIN) \
    COLUMN(TASK_VIRTUAL,              "virtual",              GAUGE,   RAW_KIB) \
    COLUMN(TASK_OPEN_FILES,           "open_files",           GAUGE,   RAW_PLAIN) \
    COLUMN(TASK_OPEN_FILES_LIMIT,     "open_files_limit",     LABEL,   RAW_PLAIN) \
    COLUMN(TASK_CHILDREN_TIME,        "children_time",        COUNTER, RAW_TICKS) \
    COLUMN(TASK_CHILDREN_FAULTS,      "children_faults",      COUNTER, RAW_PLAIN) \
    COLUMN(TASK_CHILDREN_READ,        "children_read",        COUNTER, RAW_KIB) \
    COLUMN(TASK_CHILDREN_WRITTEN,     "children_written",     COUNTER, RAW_KIB) \
    /* Counted only while they are wanted. */ \
    COLUMN(TASK_TCP_RECEIVED,         "tcp_received",         COUNTER, RAW_BYTES) \
    COLUMN(TASK_TCP_SENT,             "tcp_sent",             COUNTER, RAW_BYTES) \
    /* Only those that use a GPU hold these. */ \
    COLUMN(TASK_GPUS,                 "gpus",                 GAUGE,   RAW_PLAIN) \
    COLUMN(TASK_GPU_TIME,             "gpu_time",             COUNTER, RAW_MICROSECONDS) \
    COLUMN(TASK_GPU_MEMORY,           "gpu_memory",           GAUGE,   RAW_BYTES) \
    /* As wait() gives it. */ \
    COLUMN(TASK_EXIT_STATUS,          "exit_status",          LABEL,   RAW_PLAIN) \
    COLUMN(TASK_EXITS,                "exits",                GAUGE,   RAW_PLAIN) \
    /* Of several that share the row, those whose status was not 0. */ \
    COLUMN(TASK_FAILED_EXITS,         "failed_exits",         GAUGE,   RAW_PLAIN) \
    /* Those whose end usetop saw. */ \
    COLUMN(TASK_ENDED_THREADS,        "ended_threads",        COUNTER, RAW_PLAIN) \
    /* Another thread's id, once the main thread has exited. */ \
    COLUMN(TASK_LIVING_ID,            "living_id",            LABEL,   RAW_PLAIN)

#define TASK_FIELDS(FIELD) \
    FIELD(task, pid, "PID", UNIT_ID, "The process id.", \
          CURRENT(TASK_PID), .priority = 1, .alias = "TGID") \
    FIELD(task, tid, "TID", UNIT_ID, "The thread id; for a process, that of its main thread.", \
          CURRENT(TASK_TID), .priority = 1) \
    FIELD(task, ppid, "PPID", UNIT_ID, "The parent process.", \
          CURRENT(TASK_PARENT)) \
    FIELD(task, user, "USER", UNIT_TEXT, "The effective user's name, or the id where it has none.", \
          CURRENT(TASK_USER), .priority = 2, .source = "/proc/PID/status") \
    FIELD(task, uid, "UID", UNIT_ID, "The effective user's id.", \
          CURRENT(TASK_UID), .source = "/proc/PID/status") \
    FIELD(task, real_uid, "RUID", UNIT_ID, "The real user's id.", \
          CURRENT(TASK_REAL_UID), .needs = DETAIL_ALL_USER_IDS, .source = "/proc/PID/status") \
    FIELD(task, state, "S", UNIT_LETTER, \
          "R running, S asleep, D blocked, I idle, T stopped, t traced, Z zombie, X exited.", \
          CURRENT(TASK_STATE), .priority = 2) \
    FIELD(task, last_cpu, "P", UNIT_ID, "The CPU that it last ran on; for a process, its busiest thread's.", \
          CURRENT(TASK_LAST_CPU), .priority = 3) \
    FIELD(task, allowed_cpus, "CPUS", UNIT_COUNT, "How many CPUs it may run on; read while it is busy.", \
          CURRENT(TASK_ALLOWED_CPUS), .source = "sched_getaffinity") \
    FIELD(task, priority, "PR", UNIT_ID, "The scheduling priority; below 0 is real-time.", \
          CURRENT(TASK_PRIORITY), .priority = 7) \
    FIELD(task, nice, "NI", UNIT_ID, "The nice value.", \
          CURRENT(TASK_NICE), .priority = 7) \
    FIELD(task, threads, "THR", UNIT_COUNT, "Threads in the process.", \
          CURRENT(TASK_THREADS), .priority = 8, .alias = "nTH") \
    FIELD(task, cpu_pct, "CPU%", UNIT_PERCENT, "CPU use; 100 is one CPU.", \
          FORMULA(cpu_share), OF(TASK_RUN_TIME), .priority = 1, .role = USE_UTILIZATION, .alias = "%CPU", \
          .source = "the CPU clock, /proc/PID/task/TID/schedstat") \
    FIELD(task, user_pct, "USR%", UNIT_PERCENT, "The part of its CPU use spent in the program.", \
          FORMULA(mode_share), OF(TASK_USER_TIME), .priority = 8, .alias = "%usr") \
    FIELD(task, system_pct, "SYS%", UNIT_PERCENT, "The part of its CPU use spent in the kernel.", \
          FORMULA(mode_share), OF(TASK_SYSTEM_TIME), .priority = 8, .alias = "%system") \
    FIELD(task, lifetime_cpu_pct, "LIFE%", UNIT_PERCENT, "CPU use since it started, as ps gives it.", \
          FORMULA(lifetime_share), .alias = "%CUU") \
    FIELD(task, children_cpu_pct, "CHILD%", UNIT_PERCENT, \
          "CPU time of the children that it reaped in this interval, over their whole lives.", \
          RATE(TASK_CHILDREN_TIME)) \
    FIELD(task, run_wait_pct, "WAIT%", UNIT_PERCENT, "Time spent ready to run, waiting for a CPU.", \
          FORMULA(wait_share), OF(TASK_RUN_WAIT), .priority = 2, .role = USE_SATURATION, .alias = "%wait", \
          .source = "/proc/PID/task/TID/schedstat") \
    FIELD(task, cpu_time_seconds, "TIME", UNIT_CPU_TIME, "CPU time since it started.", \
          CURRENT(TASK_RUN_TIME), .priority = 5, .alias = "TIME+") \
    FIELD(task, cumulative_time_seconds, "CTIME", UNIT_CPU_TIME, "TIME, and that of the children that it has reaped.", \
          CURRENT(TASK_RUN_TIME, TASK_CHILDREN_TIME)) \
    FIELD(task, age_seconds, "AGE", UNIT_SECONDS, "Time since it started.", \
          FORMULA(time_since), OF(TASK_START_TIME), .alias = "ELAPSED") \
    FIELD(task, switches_per_s, "CSW/s", UNIT_PER_SECOND, "Context switches: the times that it got a CPU.", \
          RATE(TASK_SWITCHES), .priority = 9, .source = "/proc/PID/task/TID/schedstat") \
    FIELD(task, voluntary_switches_per_s, "VCSW/s", UNIT_PER_SECOND, "Times that it gave up a CPU to wait.", \
          RATE(TASK_VOLUNTARY_SWITCHES), .needs = DETAIL_SWITCH_KINDS, .alias = "cswch/s", \
          .source = "taskstats, /proc/PID/task/TID/status") \
    FIELD(task, forced_switches_per_s, "FCSW/s", UNIT_PER_SECOND, "Times that a CPU was taken from it.", \
          RATE(TASK_FORCED_SWITCHES), .needs = DETAIL_SWITCH_KINDS, .alias = "nvcswch/s", \
          .source = "taskstats, /proc/PID/task/TID/status") \
    FIELD(task, res_bytes, "RES", UNIT_BYTES, "The process's memory that is in RAM.", \
          CURRENT(TASK_RESIDENT), .priority = 1, .alias = "RSS", .source = "/proc/PID/statm") \
    FIELD(task, res_basis, "BASIS", UNIT_TEXT, \
          "Whether a sum's RES is measured, or is the most that it can be since a member's PSS is unknown.", \
          TEXT_FORMULA(resident_basis), .source = "--group-by, --tree-totals") \
    FIELD(task, pss_bytes, "PSS", UNIT_BYTES, "RES, with each shared page split among the processes that map it.", \
          CURRENT(TASK_PROPORTIONAL), .needs = DETAIL_SHOWN_PSS, .source = "/proc/PID/smaps_rollup") \
    FIELD(task, shared_bytes, "SHR", UNIT_BYTES, "The part of RES that is files or shared memory.", \
          CURRENT(TASK_SHARED), .priority = 6, .source = "/proc/PID/statm") \
    FIELD(task, own_bytes, "OWN", UNIT_BYTES, "The rest of RES: its heap, stacks and other memory of its own.", \
          FORMULA(own_memory), .source = "/proc/PID/statm") \
    FIELD(task, swap_bytes, "SWAP", UNIT_BYTES, "The process's own memory that is in swap.", \
          CURRENT(TASK_SWAP), .needs = DETAIL_SHOWN_SWAP, .source = "/proc/PID/status") \
    FIELD(task, virt_bytes, "VIRT", UNIT_BYTES, "The process's address space.", \
          CURRENT(TASK_VIRTUAL), .priority = 4, .alias = "VSZ") \
    FIELD(task, memory_pct, "MEM%", UNIT_PERCENT, "RES as a share of the machine's memory.", \
          FORMULA(memory_share), .over = &memory_total_bytes, \
          .priority = 6, .alias = "%MEM", .source = "/proc/PID/statm") \
    FIELD(task, res_growth_bytes_per_s, "GROW/s", UNIT_BYTES_PER_SECOND, "The rise of RES; 0 while it shrinks.", \
          FORMULA(resident_growth), .source = "/proc/PID/statm") \
    FIELD(task, minor_faults_per_s, "MINFLT/s", UNIT_PER_SECOND, "Page faults served from memory.", \
          RATE(TASK_MINOR_FAULTS), .priority = 9) \
    FIELD(task, major_faults_per_s, "MAJFLT/s", UNIT_PER_SECOND, "Page faults that had to wait for storage.", \
          RATE(TASK_MAJOR_FAULTS), .priority = 9, .role = USE_SATURATION) \
    FIELD(task, children_faults_per_s, "CHILDFLT/s", UNIT_PER_SECOND, \
          "Page faults of the children that it reaped in this interval.", \
          RATE(TASK_CHILDREN_FAULTS)) \
    FIELD(task, read_bytes_per_s, "READ/s", UNIT_BYTES_PER_SECOND, "Read from storage.", \
          RATE(TASK_READ), .priority = 3, .source = TASK_IO_SOURCE) \
    FIELD(task, write_bytes_per_s, "WRITE/s", UNIT_BYTES_PER_SECOND, \
          "Written to storage, counted when a page is dirtied or written directly.", \
          RATE(TASK_WRITTEN), .priority = 3, .source = TASK_IO_SOURCE) \
    FIELD(task, cancelled_write_bytes_per_s, "CANCEL/s", UNIT_BYTES_PER_SECOND, \
          "Dirty pages that it deleted before they were written.", \
          RATE(TASK_CANCELLED), .source = TASK_IO_SOURCE) \
    FIELD(task, io_bytes_per_s, "IO/s", UNIT_BYTES_PER_SECOND, "Storage reads and writes together.", \
          RATE(TASK_READ, TASK_WRITTEN), .source = TASK_IO_SOURCE) \
    FIELD(task, children_read_bytes_per_s, "CHILDRD/s", UNIT_BYTES_PER_SECOND, \
          "Storage reads of the children that it reaped in this interval.", \
          RATE(TASK_CHILDREN_READ), .source = "/proc/PID/io") \
    FIELD(task, children_write_bytes_per_s, "CHILDWR/s", UNIT_BYTES_PER_SECOND, \
          "Storage writes of the children that it reaped in this interval.", \
          RATE(TASK_CHILDREN_WRITTEN), .source = "/proc/PID/io") \
    FIELD(task, tcp_rx_bytes_per_s, "TCPRX/s", UNIT_BYTES_PER_SECOND, "TCP data that the process received.", \
          RATE(TASK_TCP_RECEIVED), .needs = DETAIL_TASK_TRAFFIC, .source = "sock_diag") \
    FIELD(task, tcp_tx_bytes_per_s, "TCPTX/s", UNIT_BYTES_PER_SECOND, "TCP data that the process sent.", \
          RATE(TASK_TCP_SENT), .needs = DETAIL_TASK_TRAFFIC, .source = "sock_diag") \
    FIELD(task, tcp_bytes_per_s, "TCP/s", UNIT_BYTES_PER_SECOND, "TCP data in both directions.", \
          RATE(TASK_TCP_RECEIVED, TASK_TCP_SENT), .needs = DETAIL_TASK_TRAFFIC, .source = "sock_diag") \
    FIELD(task, gpu_pct, "GPU%", UNIT_PERCENT, "Time in which GPUs worked for the process; 100 is one GPU.", \
          FORMULA(gpu_share), OF(TASK_GPU_TIME), .over = &gpu_busy_pct, .source = TASK_GPU_SOURCE) \
    FIELD(task, gpu_memory_bytes, "GPUMEM", UNIT_BYTES, "The memory that the process holds on GPUs.", \
          FORMULA(gpu_memory), .over = &gpu_busy_pct, .source = TASK_GPU_SOURCE) \
    FIELD(task, block_delay_pct, "IOWAIT%", UNIT_PERCENT, "Time spent waiting for block I/O.", \
          FORMULA(wait_share), OF(TASK_BLOCK_DELAY), .role = USE_SATURATION, .source = TASK_DELAY_SOURCE) \
    FIELD(task, swapin_delay_pct, "SWAPIN%", UNIT_PERCENT, "Time spent waiting for pages from swap.", \
          FORMULA(wait_share), OF(TASK_SWAPIN_DELAY), .role = USE_SATURATION, .source = TASK_DELAY_SOURCE) \
    FIELD(task, reclaim_delay_pct, "RECLAIM%", UNIT_PERCENT, "Time spent freeing memory in order to get some.", \
          FORMULA(wait_share), OF(TASK_RECLAIM_DELAY), .role = USE_SATURATION, .source = TASK_DELAY_SOURCE) \
    FIELD(task, blocked_seconds, "BLOCKED", UNIT_SECONDS, "How long it has been seen in state D without running.", \
          FORMULA(time_since), OF(TASK_BLOCKED_SINCE), .role = USE_SATURATION) \
    FIELD(task, wait_channel, "WCHAN", UNIT_TEXT, "The kernel function in which a blocked task waits.", \
          CURRENT(TASK_WAIT_CHANNEL), .source = "/proc/PID/task/TID/wchan") \
    FIELD(task, waits_for, "WAITS FOR", UNIT_TEXT, "Whom or what it waits for now; read only for the rows on screen, or with -p.", \
          CURRENT(TASK_WAITS_FOR), .needs = DETAIL_WAITS_FOR, .source = "/proc/PID/task/TID/syscall") \
    FIELD(task, open_files, "FILES", UNIT_COUNT, "The process's open descriptors.", \
          CURRENT(TASK_OPEN_FILES), .source = "/proc/PID/fd") \
    FIELD(task, open_files_limit, "MAXFILES", UNIT_COUNT, "The most descriptors that it may open.", \
          CURRENT(TASK_OPEN_FILES_LIMIT), .source = "/proc/PID/limits") \
    FIELD(task, open_files_pct, "FILES%", UNIT_PERCENT, "Open descriptors as a share of their limit.", \
          RATIO(TASK_OPEN_FILES), PER(TASK_OPEN_FILES_LIMIT), .source = "/proc/PID/fd") \
    FIELD(task, kernel, "KERNEL", UNIT_BOOLEAN, "Whether it is a kernel thread.", \
          CURRENT(TASK_KERNEL)) \
    FIELD(task, exited, "EXITED", UNIT_BOOLEAN, "Whether it ended in this interval.", \
          CURRENT(TASK_EXITED), .source = TASK_EXIT_SOURCE) \
    FIELD(task, exit_status, "STATUS", UNIT_ID, "Its exit code, or 128 plus the signal that killed it.", \
          FORMULA(shell_status), .source = TASK_EXIT_SOURCE) \
    FIELD(task, exits, "EXITS", UNIT_COUNT, "How many ended processes, alike in parent and user, the row holds.", \
          CURRENT(TASK_EXITS), .source = TASK_EXIT_SOURCE) \
    FIELD(task, members, "COUNT", UNIT_COUNT, "How many tasks a group, or the total of a subtree, holds.", \
          FORMULA(member_count), .source = "--group-by, --tree-totals") \
    FIELD(task, cgroup, "CGROUP", UNIT_TEXT, "The path of the process's cgroup.", \
          CURRENT(TASK_CGROUP), .needs = DETAIL_FRESH_CGROUPS, .source = "/proc/PID/cgroup") \
    FIELD(task, container, "CONTAINER", UNIT_TEXT, "The name of its container, or else the short id.", \
          CURRENT(TASK_CONTAINER), .source = TASK_CONTAINER_SOURCE) \
    FIELD(task, container_id, "CONTAINER ID", UNIT_TEXT, "That container's whole id.", \
          CURRENT(TASK_CONTAINER_ID), .source = "/proc/PID/cgroup") \
    FIELD(task, pod, "POD", UNIT_TEXT, "The name of its pod, or else the short id.", \
          CURRENT(TASK_POD), .source = TASK_CONTAINER_SOURCE) \
    FIELD(task, pod_namespace, "NAMESPACE", UNIT_TEXT, "That pod's Kubernetes namespace.", \
          CURRENT(TASK_POD_NAMESPACE), .source = TASK_CONTAINER_SOURCE) \
    FIELD(task, program, "PROGRAM", UNIT_TEXT, "The short name of the process, also for its threads.", \
          TEXT_FORMULA(process_name)) \
    FIELD(task, name, "NAME", UNIT_TEXT, "The short name of the program or thread.", \
          CURRENT(TASK_NAME), .priority = 1, .alias = "COMM") \
    FIELD(task, command, "COMMAND", UNIT_TEXT, "The command line, up to 4,096 bytes; the name where there is none.", \
          TEXT_FORMULA(command_or_name), .needs = DETAIL_FRESH_COMMANDS, \
          .priority = 1, .alias = "CMD", .source = "/proc/PID/cmdline")
// clang-format on

#define TASK_IO_SOURCE "taskstats, /proc/PID/task/TID/io"
#define TASK_DELAY_SOURCE "taskstats, with kernel.task_delayacct=1"
#define TASK_CONTAINER_SOURCE "the runtime's files"
#define TASK_GPU_SOURCE "/proc/PID/fdinfo, NVML"
#define TASK_EXIT_SOURCE "taskstats exit records"

DECLARE_TABLE(task, TASK_COLUMNS, TASK_FIELDS);

// `task_table` only names what these two share; no snapshot holds it.
extern const TableType process_table;
extern const TableType thread_table;

static inline Key process_key(int32_t pid, uint64_t start_ticks)
{
    return (Key){(uint32_t)pid, start_ticks};
}

// By its name, so this one, a recorder beside it, or a thread or helper of either.
static inline bool is_any_usetop(const Row *task)
{
    const char *name = row_text(task, TASK_NAME);
    return name != NULL && span_starts_with(span_of(name), "usetop");
}

// The id under which /proc shows a process's memory, descriptors, namespaces and cgroup. A main
// thread that has exited has none of those, although its process lives on.
static inline int32_t living_id_of(const Row *process)
{
    return (int32_t)(row_knows(process, TASK_LIVING_ID) ? row_number(process, TASK_LIVING_ID)
                                                        : process->key.major);
}

static inline Key thread_key(int32_t pid, int32_t tid, uint64_t start_ticks)
{
    return (Key){(uint64_t)(uint32_t)pid << 32 | (uint32_t)tid, start_ticks};
}
