// Measured use: the rows of a traced table, each of which says that a process uses a thing, and how
// much. The heaviest user of a saturated thing is its culprit.
#pragma once

#include "diagnose/culprits/blame.h"

typedef struct UseTable {
    const TableType *type;
    Step step; // of the findings that it serves
    ColumnId pid;
    ColumnId start_time;
    ColumnId parent;
    const Field *object;   // the file or peer
    const char *catch_all; // optional: the object of a row that stands for many
} UseTable;

typedef struct Use {
    const Reading *row;
    const Reading *process; // NULL for the kernel's own, and where the user is not known
    double amount;
} Use;

typedef struct Uses {
    const UseTable *table;
    ARRAY_OF(Use) rows;
    double total;
} Uses;

// One with less than this share of a thing's use is not its culprit.
constexpr double LEAST_SHARE_PCT = 10;

typedef enum TraceState {
    TRACE_ABSENT,   // nobody has asked, or it takes privileges: blame has to be inferred
    TRACE_STARTING, // it has not seen enough yet, and the watch may end before it has
    TRACE_READY,
} TraceState;

void call_for_trace(const Inquiry *inquiry, const UseTable *table);
TraceState trace_state(const Inquiry *inquiry, const UseTable *table);

// One that came and went between two samples may have left no row, and then its parent answers.
const Reading *user_of(const Reading *row, const UseTable *table);

// How much of `thing` a row uses; 0 if it uses another.
typedef double (*WeighUse)(const Reading *row, const Reading *thing);

// The recent uses of one thing.
Uses uses_of(const Inquiry *inquiry, const UseTable *table, const Reading *thing, WeighUse weigh);
void uses_free(Uses *uses);

// The sum of a field over their rows.
double uses_sum(const Uses *uses, const Field *field);
// By process. The total includes what has no process.
Tally tally_uses(const Uses *uses);

// The file or peer that has most of what those processes and their children use, or with NULL of
// what has no process. NULL unless one stands out.
const Use *main_use(const Uses *uses, const Table *parties);
