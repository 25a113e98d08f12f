// The kinds of finding. Among findings of one severity, an earlier kind ranks higher: causes come
// before their symptoms, and what fails outright before what is merely slow.
#pragma once

// The steps of the 60-second checklist.
typedef enum Step {
    STEP_LOAD,
    STEP_KERNEL,
    STEP_OVERALL,
    STEP_BALANCE,
    STEP_PROCESSES,
    STEP_DISKS,
    STEP_MEMORY,
    STEP_INTERFACES,
    STEP_TCP,
    STEP_OVERVIEW,
    STEP_COUNT
} Step;

typedef enum KindTrait {
    // There can be several at once, one for each subject.
    PER_SUBJECT = 1 << 0,
    // It happens rather than lasts, so it stays on show for longer.
    EVENT = 1 << 1,
} KindTrait;

// clang-format off
//       enumerator           id                     step             screen     traits
#define FINDING_KINDS(KIND) \
    /* The user's own, which belongs to no step. */ \
    KIND(CHECK_CONDITION,     "check.condition",     STEP_COUNT,      "overview", PER_SUBJECT) \
    KIND(MEMORY_ECC,          "memory.ecc",          STEP_MEMORY,     "memory",  PER_SUBJECT | EVENT) \
    KIND(KERNEL_MACHINE_CHECK, "kernel.machine_check", STEP_KERNEL,   "60s",     EVENT) \
    KIND(KERNEL_OOPS,         "kernel.oops",         STEP_KERNEL,     "60s",     EVENT) \
    KIND(KERNEL_LOCKUP,       "kernel.lockup",       STEP_KERNEL,     "cpu",     EVENT) \
    KIND(GPU_ERRORS,          "gpu.errors",          STEP_OVERVIEW,   "gpu",     PER_SUBJECT | EVENT) \
    KIND(DISK_RESET,          "disk.reset",          STEP_DISKS,      "disk",    PER_SUBJECT | EVENT) \
    KIND(MEMORY_OOM_KILL,     "memory.oom_kill",     STEP_MEMORY,     "memory",  PER_SUBJECT | EVENT) \
    KIND(DISK_ERRORS,         "disk.errors",         STEP_DISKS,      "disk",    PER_SUBJECT | EVENT) \
    KIND(FS_FAILED,           "fs.failed",           STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(NFS_UNREACHABLE,     "nfs.unreachable",     STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(FS_HUNG,             "fs.hung",             STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(MEMORY_SWAP_FULL,    "memory.swap_full",    STEP_MEMORY,     "memory",  0) \
    KIND(MEMORY_SWAPPING,     "memory.swapping",     STEP_MEMORY,     "memory",  0) \
    KIND(MEMORY_THRASHING,    "memory.thrashing",    STEP_MEMORY,     "memory",  PER_SUBJECT) \
    KIND(MEMORY_STALLS,       "memory.stalls",       STEP_MEMORY,     "memory",  PER_SUBJECT) \
    KIND(FS_FULL,             "fs.full",             STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(FS_INODES,           "fs.inodes",           STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(LIMIT_PIDS,          "limit.pids",          STEP_OVERVIEW,   "cgroups", PER_SUBJECT) \
    KIND(LIMIT_FILES,         "limit.files",         STEP_OVERVIEW,   "overview", PER_SUBJECT) \
    KIND(LIMIT_CONNTRACK,     "limit.conntrack",     STEP_TCP,        "network", 0) \
    KIND(LIMIT_MAPPINGS,      "limit.mappings",      STEP_MEMORY,     "memory",  PER_SUBJECT) \
    KIND(LIMIT_MEMORY,        "limit.memory",        STEP_MEMORY,     "memory",  PER_SUBJECT) \
    KIND(LIMIT_PORTS,         "limit.ports",         STEP_TCP,        "network", PER_SUBJECT) \
    KIND(LIMIT_SYN_QUEUE,     "limit.syn_queue",     STEP_TCP,        "network", PER_SUBJECT) \
    KIND(LIMIT_NETWORK,       "limit.network",       STEP_TCP,        "network", PER_SUBJECT) \
    KIND(LIMIT_INOTIFY,       "limit.inotify",       STEP_OVERVIEW,   "overview", PER_SUBJECT) \
    KIND(LIMIT_IPC,           "limit.ipc",           STEP_OVERVIEW,   "overview", PER_SUBJECT) \
    KIND(LIMIT_OTHER,         "limit.other",         STEP_OVERVIEW,   "overview", PER_SUBJECT) \
    KIND(LIMIT_GROWTH,        "limit.growth",        STEP_OVERVIEW,   "overview", PER_SUBJECT) \
    KIND(TASK_CRASHING,       "task.crashing",       STEP_PROCESSES,  "overview", PER_SUBJECT | EVENT) \
    KIND(CPU_THROTTLED,       "cpu.throttled",       STEP_OVERALL,    "cgroups", PER_SUBJECT) \
    KIND(CPU_STARVED,         "cpu.starved",         STEP_BALANCE,    "cpu",     0) \
    KIND(CPU_FORK_STORM,      "cpu.fork_storm",      STEP_PROCESSES,  "cpu",     0) \
    KIND(CPU_PINNED,          "cpu.pinned",          STEP_BALANCE,    "cpu",     0) \
    KIND(DISK_SATURATED,      "disk.saturated",      STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(DISK_SLOW_SYNCS,     "disk.slow_syncs",     STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(NFS_SLOW,            "nfs.slow",            STEP_DISKS,      "disk",    PER_SUBJECT) \
    KIND(TASK_BLOCKED,        "task.blocked",        STEP_LOAD,       "threads", 0) \
    KIND(KERNEL_HUNG_TASK,    "kernel.hung_task",    STEP_KERNEL,     "threads", EVENT) \
    KIND(NET_FLAPPING,        "net.flapping",        STEP_INTERFACES, "network", PER_SUBJECT | EVENT) \
    KIND(NET_DEGRADED,        "net.degraded",        STEP_INTERFACES, "network", PER_SUBJECT) \
    KIND(NET_ERRORS,          "net.errors",          STEP_INTERFACES, "network", PER_SUBJECT) \
    KIND(NET_DROPS,           "net.drops",           STEP_INTERFACES, "network", PER_SUBJECT) \
    KIND(NET_SATURATED,       "net.saturated",       STEP_INTERFACES, "network", PER_SUBJECT) \
    KIND(WAIT_DEADLOCK,       "wait.deadlock",       STEP_PROCESSES,  "threads", PER_SUBJECT) \
    KIND(WAIT_LOCK,           "wait.lock",           STEP_PROCESSES,  "threads", PER_SUBJECT) \
    KIND(CPU_BUSY_SERVER,     "cpu.busy_server",     STEP_PROCESSES,  "threads", PER_SUBJECT) \
    KIND(TCP_LISTEN_OVERFLOW, "tcp.listen_overflow", STEP_TCP,        "network", 0) \
    KIND(WAIT_ACCEPT_QUEUE,   "wait.accept_queue",   STEP_TCP,        "network", PER_SUBJECT) \
    KIND(WAIT_READER,         "wait.reader",         STEP_PROCESSES,  "threads", PER_SUBJECT) \
    KIND(TCP_CONNECT_FAILED,  "tcp.connect_failed",  STEP_TCP,        "network", PER_SUBJECT) \
    KIND(UDP_DROPS,           "udp.drops",           STEP_TCP,        "network", 0) \
    KIND(TCP_RETRANSMITS,     "tcp.retransmits",     STEP_TCP,        "network", 0) \
    KIND(IRQ_OVERLOAD,        "irq.overload",        STEP_BALANCE,    "irq",     0) \
    KIND(MEMORY_GROWTH,       "memory.growth",       STEP_MEMORY,     "memory",  PER_SUBJECT) \
    KIND(MEMORY_LOW,          "memory.low",          STEP_MEMORY,     "memory",  PER_SUBJECT) \
    /* The host does a guest's I/O with time that it takes from the guest. */ \
    KIND(CPU_STOLEN,          "cpu.steal",           STEP_OVERALL,    "cpu",     0) \
    KIND(CPU_THERMAL,         "cpu.thermal",         STEP_OVERALL,    "cpu",     0) \
    KIND(CPU_BURSTS,          "cpu.bursts",          STEP_LOAD,       "cpu",     0) \
    KIND(CPU_KERNEL_TIME,     "cpu.kernel_time",     STEP_OVERALL,    "cpu",     0) \
    KIND(CPU_SATURATED,       "cpu.saturated",       STEP_LOAD,       "cpu",     0) \
    KIND(GPU_MEMORY_FULL,     "gpu.memory_full",     STEP_OVERVIEW,   "gpu",     PER_SUBJECT) \
    KIND(GPU_THROTTLED,       "gpu.throttled",       STEP_OVERVIEW,   "gpu",     PER_SUBJECT) \
    KIND(GPU_STARVED,         "gpu.starved",         STEP_OVERVIEW,   "gpu",     PER_SUBJECT) \
    KIND(KERNEL_ERRORS,       "kernel.errors",       STEP_KERNEL,     "60s",     EVENT) \
    KIND(TASK_ZOMBIES,        "task.zombies",        STEP_OVERVIEW,   "overview", 0) \
    KIND(CPU_HOT_THREAD,      "cpu.hot_thread",      STEP_PROCESSES,  "threads", 0)

#define KIND_ENUMERATOR(name, ...) KIND_##name,
typedef enum Kind {
    FINDING_KINDS(KIND_ENUMERATOR)
    KIND_COUNT
} Kind;
// clang-format on

typedef struct KindInfo {
    const char *id;
    Step step;
    const char *screen; // where to look next
    unsigned traits;
} KindInfo;

extern const KindInfo finding_kinds[KIND_COUNT];

// KIND_COUNT for an unknown id.
Kind kind_with_id(const char *id);
// Whether the one is known to bring about the other.
bool kind_can_cause(Kind cause, Kind symptom);
