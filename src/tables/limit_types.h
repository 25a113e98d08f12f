// The limits that usetop knows, each described once for the collectors, the tables and the rule.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers, so a new one goes last.
typedef enum LimitId {
    MOST_PROCESS_FILES,
    MOST_MACHINE_FILES,
    MOST_CGROUP_TASKS,
    MOST_MACHINE_TASKS,
    MOST_TRACKED_CONNECTIONS,
    MOST_USER_TASKS,
    MOST_ADDRESS_SPACE,
    MOST_DATA,
    MOST_LOCKED_MEMORY,
    MOST_FILE_SIZE,
    MOST_CPU_TIME,
    MOST_PENDING_SIGNALS,
    MOST_MAPPINGS,
    MOST_COMMITTED_MEMORY,
    MOST_INOTIFY_INSTANCES,
    MOST_INOTIFY_WATCHES,
    MOST_TCP_PORTS,
    MOST_UDP_PORTS,
    MOST_TCP_MEMORY,
    MOST_UDP_MEMORY,
    MOST_HALF_OPEN,
    MOST_HALF_OPEN_WITH_COOKIES,
    MOST_ORPHANS,
    MOST_TIME_WAITS,
    MOST_IPV4_NEIGHBOURS,
    MOST_IPV6_NEIGHBOURS,
    MOST_AIO_REQUESTS,
    MOST_TERMINALS,
    MOST_MOUNTS,
    MOST_KEYS,
    MOST_KEY_BYTES,
    MOST_SHARED_SEGMENTS,
    MOST_SHARED_MEMORY,
    MOST_SEMAPHORE_SETS,
    MOST_SEMAPHORES,
    MOST_MESSAGE_QUEUES,
    LIMIT_ID_COUNT
} LimitId;

// What shares a limit.
typedef enum LimitScope {
    SCOPE_MACHINE,
    SCOPE_NAMESPACE,
    SCOPE_CGROUP,
    SCOPE_USER,
    SCOPE_PROCESS,
    SCOPE_PEER,
    SCOPE_LISTENER,
} LimitScope;

// Where to learn who holds what is in use.
typedef enum LimitHolders {
    HOLDERS_LISTED,  // in the limit_holder table, if anywhere
    HOLDERS_GUESSED, // there too, but those are only candidates
    HOLDERS_BY_THREADS,
    HOLDERS_BY_DESCRIPTORS,
    HOLDERS_BY_TCP_QUEUES,
    HOLDERS_BY_UDP_QUEUES,
    HOLDERS_BY_CONNECTIONS,
    HOLDERS_BY_UDP_SOCKETS,
} LimitHolders;

typedef enum LimitTrait {
    // One large request can be refused while much is left.
    LIMIT_REFUSES_EARLY = 1 << 0,
    // Sandboxes lower it below what is in use, so as to forbid any more.
    LIMIT_SEALS = 1 << 1,
    // Programs fill it on purpose, so only a refusal is a trouble.
    LIMIT_IS_FILLED = 1 << 2,
    // The kernel has a way round it.
    LIMIT_IS_HARMLESS = 1 << 3,
    // Its figures are those of another table, which is what older recordings have.
    LIMIT_IS_MIRRORED = 1 << 4,
} LimitTrait;

// A limit that seals is taken to do so where this much of it is in use.
constexpr double SEALED_SHARE = 1.1;

// How a system call fails at a limit.
typedef struct Denial {
    const char *error; // "ENOMEM"
    const char *calls; // with spaces between them
} Denial;

typedef struct LimitType {
    const char *setting;
    const char *finding; // its id
    LimitScope scope;
    const char *what; // is running out
    Unit unit;
    LimitHolders holders;
    unsigned traits;
    Denial denial;
    const char *effect; // of reaching it
    const char *check;  // optional; PID stands for the culprit
    const char *advice;
} LimitType;

extern const LimitType limit_types[LIMIT_ID_COUNT];
// How calls fail on a filesystem that is out of space or inodes.
extern const Denial filesystem_denial;
