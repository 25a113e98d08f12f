// The one interface between the sampler and everything that reads the kernel.
//
// A collector stores raw integers in the draft. It derives no rates and never prints, and where
// it cannot read something it leaves those cells unknown and says why. One that needs capabilities
// for counters enables the file capabilities itself, for as short as it can (base/privileges.h).
#pragma once

#include "base/buffer.h"
#include "collectors/supplement.h"
#include "tables/collector.h"
#include "tables/wants.h"

typedef struct Containers Containers;
typedef struct KernelFiles KernelFiles;
typedef struct Ledger Ledger;
typedef struct Mounts Mounts;

typedef enum TaskReader {
    TASK_READER_AUTO,
    TASK_READER_PROC,
    TASK_READER_TASKSTATS,
    TASK_READER_BPF,
} TaskReader;

typedef struct CollectorStatus {
    CollectorState state;
    char reason[200];
    const char *advice;
    const char *method; // for a collector that has several ways to read
} CollectorStatus;

// Which of the tasks' delays are measured.
typedef enum TaskDelays {
    TASK_DELAYS_UNSAID, // no task has been read yet
    TASK_DELAYS_OFF,
    TASK_DELAYS_BLOCK_ONLY,
    TASK_DELAYS_ALL,
} TaskDelays;

// Uptimes between which no process can have been moved to another cgroup. Both are 0 if unknown.
typedef struct CgroupCalm {
    int64_t since_nanoseconds;
    int64_t until_nanoseconds;
} CgroupCalm;

// What a collector leaves for later ones, and no table holds. It lasts from round to round.
typedef struct Notes {
    TaskDelays task_delays;
    const Ledger *tasks; // there wherever the draft has threads
    CgroupCalm cgroup_calm;
    Containers *containers;
    Mounts *mounts;         // through collection_mounts
    bool is_link_lock_held; // by a slow driver, so that listing links would wait too
    // What the kernel's log says: a FilesystemFailure by {the hash of a device's name}. May be
    // NULL.
    const KeyMap *stopped_filesystems;
    KeyMap descriptor_lists; // of this round alone, by process; see descriptor_listing.h
} Notes;

// One collector's turn at one snapshot.
typedef struct Collection {
    Draft *draft;             // holds the rows of the collectors earlier in the registry
    const Snapshot *previous; // NULL at first
    const Moment *moment;
    const Wants *wants;
    KernelFiles *files;
    Notes *notes;
    Supplement *supplement; // its own
    bool is_live;           // false under a sysroot, where only its files may be read
    TaskReader task_reader;
    CollectorStatus status;
} Collection;

enum { MAX_COLLECTOR_TABLES = 6 };

typedef struct Collector {
    const char *name;
    // It runs while any of these is wanted.
    const TableType *tables[MAX_COLLECTOR_TABLES];
    // No other collector writes them, so it can sit snapshots out: to keep to `period_seconds`,
    // and when it grows expensive. Its tables are then carried over.
    bool owns_tables;
    double period_seconds;
    ColumnRange supplies; // what it has for the rows of another collector, if anything
    bool is_live_only;
    bool is_slow_to_start; // the dashboard's first frame does not wait for it

    void *(*open)(void); // optional: returns its state, and reads nothing yet
    void (*collect)(void *state, Collection *collection);
    // Optional: detaches from the kernel, in the first round in which it is no longer wanted.
    void (*stop)(void *state);
    void (*close)(void *state);
} Collector;

// A row of the previous snapshot, or NULL.
const Row *collection_previous_row(const Collection *collection, const TableType *table, Key key);
// usetop's own in the draft's process table, or NULL.
const Row *collection_own_process(const Collection *collection);

// Says that the collector got nothing. `error_number` picks the state, and its text is the reason.
void collection_fail(Collection *collection, int error_number, const char *what);
// Says that it got only a part.
void collection_partial(Collection *collection, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Says which privilege or setting would add the rest. `advice` must be a literal.
void collection_advise(Collection *collection, const char *advice);
// The same where the advice is to become root. One who is root already, but confined, as in a
// container, gets the other literal, or with NULL no advice.
void collection_advise_root(Collection *collection, const char *advice, const char *advice_to_root);
