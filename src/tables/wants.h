// What screens, options and rules ask of the sampler. It arrives in a later snapshot.
#pragma once

#include "tables/catalog.h"

enum { MAX_WATCHED_TASKS = 256, MAX_FOCUSED_TASKS = 32 };

typedef struct WatchedTask {
    int32_t pid;
    int32_t tid; // 0 for the process alone
} WatchedTask;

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
} Wants;

void wants_add_table(Wants *wants, const TableType *table);
// The field's table, and whatever else it derives from.
void wants_add_field(Wants *wants, const Field *field);
// Tasks past the limit are left to the sampler's own round.
void wants_watch(Wants *wants, int32_t pid, int32_t tid);
// At most one thread of each process, and no more than the limit.
void wants_focus(Wants *wants, int32_t pid, int32_t tid);
void wants_merge(Wants *wants, const Wants *more);

bool wants_table(const Wants *wants, const TableType *table);
bool wants_detail(const Wants *wants, Detail detail);
