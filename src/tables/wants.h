// What screens, options and rules ask of the sampler. It arrives in a later snapshot.
#pragma once

#include "tables/catalog.h"

#include <sys/types.h>

enum { MAX_WATCHED_TASKS = 256, MAX_FOCUSED_TASKS = 32, MAX_PROBE_REQUESTS = 8 };

typedef struct WatchedTask {
    int32_t pid;
    int32_t tid; // 0 for the process alone
} WatchedTask;

typedef struct ProbeTarget {
    pid_t pid; // 0 for the whole machine
    pid_t tid; // one thread of that process, or 0 for all of them and their children
    // The process is usetop's own child. It runs its command once the probe has started.
    bool awaits_exec;
} ProbeTarget;

// When a probe's results are due.
typedef enum Delivery {
    DELIVER_WITH_SAMPLES, // previews, in the snapshots that are taken anyway: for a rule
    DELIVER_PROMPTLY,     // previews, with a snapshot at once and then every second: for a screen
    DELIVER_AT_END, // once and in full, with a snapshot at each change of state: for a command
} Delivery;

// A request for evidence. One that names a probe's table runs that probe for as long as it is
// made, and the `probe` table tells how that goes.
typedef struct Request {
    TableSet tables;
    unsigned details;  // bits of Detail
    bool stays_urgent; // it is read in every sample, however long a finding has stood

    // The rest is for a probe.
    ProbeTarget target;
    const void *settings; // the probe's own, or NULL for its usual ones; they outlive the sampler
    const char *title;    // optional, and lives as long: says what the settings measure
    uint32_t run_id;      // another one starts the probe afresh
    Delivery delivery;
    double seconds; // after which the probe ends by itself, and its results stay; 0 for never
    bool ends_now;  // the same, before its time
} Request;

// Whether one run of a probe, or one reading, serves both.
bool request_equals(const Request *left, const Request *right);

typedef struct Wants {
    TableSet tables;
    TableSet low_priority_tables; // those that may be read seldom, if they are expensive
    unsigned details;             // bits of Detail
    uint64_t samples;             // how many will be taken at most; 0 for unknown
    size_t charted_samples;       // how many past ones a chart may show
    // These are read afresh even if they did not run: the rows on screen.
    WatchedTask watched[MAX_WATCHED_TASKS];
    size_t watched_count;
    bool only_watched; // no other process need be read
    // These are what the tables of inspection.h are about.
    WatchedTask focused[MAX_FOCUSED_TASKS];
    size_t focused_count;
    // Of several for one probe, the first is served.
    Request probes[MAX_PROBE_REQUESTS];
    size_t probe_count;
} Wants;

void wants_add_table(Wants *wants, const TableType *table);
// The field's table, and whatever else it derives from.
void wants_add_field(Wants *wants, const Field *field);
// The same for a field that is otherwise read only for the watched tasks.
void wants_add_field_of_all(Wants *wants, const Field *field);
void wants_request(Wants *wants, const Request *request);
// Tasks past the limit are left to the sampler's own round.
void wants_watch(Wants *wants, int32_t pid, int32_t tid);
// At most one thread of each process, and no more than the limit.
void wants_focus(Wants *wants, int32_t pid, int32_t tid);
void wants_merge(Wants *wants, const Wants *more);

bool wants_table(const Wants *wants, const TableType *table);
bool wants_detail(const Wants *wants, Detail detail);
