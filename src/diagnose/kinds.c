#include "diagnose/kinds.h"

#include <string.h>

#define KIND_INFO(name, ...) [KIND_##name] = {__VA_ARGS__},
const KindInfo finding_kinds[KIND_COUNT] = {FINDING_KINDS(KIND_INFO)};

typedef unsigned _BitInt(KIND_COUNT) KindSet;

#define BIT(name) ((KindSet)1 << KIND_##name)
#define SLOW_STORAGE (BIT(DISK_SATURATED) | BIT(TASK_BLOCKED))
#define BUSY_CPUS (BIT(CPU_SATURATED) | BIT(CPU_HOT_THREAD))

// A cause stands before its symptoms in FINDING_KINDS.
static const KindSet symptoms_of[KIND_COUNT] = {
    [KIND_MEMORY_OOM_KILL] = BIT(MEMORY_THRASHING) | BIT(MEMORY_LOW) | BIT(MEMORY_GROWTH),
    [KIND_DISK_ERRORS] = SLOW_STORAGE | BIT(FS_FAILED) | BIT(KERNEL_ERRORS),
    [KIND_FS_FAILED] = BIT(KERNEL_ERRORS),
    [KIND_FS_HUNG] = BIT(TASK_BLOCKED),
    [KIND_MEMORY_SWAPPING] = SLOW_STORAGE | BIT(MEMORY_THRASHING),
    [KIND_MEMORY_THRASHING] = SLOW_STORAGE | BUSY_CPUS,
    [KIND_MEMORY_STALLS] = BUSY_CPUS | BIT(TASK_BLOCKED),
    [KIND_LIMIT_FILES] = BIT(TCP_LISTEN_OVERFLOW),
    [KIND_LIMIT_CONNTRACK] = BIT(TCP_RETRANSMITS),
    [KIND_CPU_STOLEN] = BUSY_CPUS,
    [KIND_CPU_THROTTLED] = BUSY_CPUS | BIT(CPU_PINNED),
    [KIND_CPU_STARVED] = BIT(CPU_SATURATED) | BIT(CPU_PINNED),
    [KIND_CPU_BUSY_SERVER] = BIT(TCP_LISTEN_OVERFLOW),
    [KIND_CPU_BURSTS] = BIT(CPU_SATURATED),
    [KIND_CPU_KERNEL_TIME] = BIT(CPU_SATURATED),
    [KIND_CPU_FORK_STORM] = BUSY_CPUS,
    [KIND_CPU_PINNED] = BUSY_CPUS,
    [KIND_DISK_SATURATED] = BIT(TASK_BLOCKED),
    [KIND_NET_ERRORS] = BIT(TCP_RETRANSMITS),
    [KIND_NET_DROPS] = BIT(UDP_DROPS) | BIT(TCP_RETRANSMITS),
    [KIND_NET_SATURATED] = BIT(UDP_DROPS) | BIT(TCP_RETRANSMITS),
    [KIND_TCP_LISTEN_OVERFLOW] = BIT(TCP_RETRANSMITS),
    [KIND_MEMORY_GROWTH] = BIT(MEMORY_LOW),
};

Kind kind_with_id(const char *id)
{
    Kind kind = 0;
    while (kind < KIND_COUNT && strcmp(finding_kinds[kind].id, id) != 0) {
        kind++;
    }
    return kind;
}

bool kind_can_cause(Kind cause, Kind symptom)
{
    return (symptoms_of[cause] >> symptom & 1) != 0;
}
