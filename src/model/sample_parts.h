// The inside of a sample, for the files that make one.
#pragma once

#include "model/sample.h"
#include "model/sum.h"

typedef struct SampleTable {
    const TableType *type;
    Readings readings;
    // The rows stay alive through these two tables or, without them, through each reading.
    const Table *now;
    const Table *before;
    ARRAY_OF(Reading) items;
    ARRAY_OF(uint32_t) moved;
    Reading total;     // holds its rows; they are NULL until somebody asks for it
    size_t owner_hint; // where the last search for an owner ended; any value is right
} SampleTable;

typedef struct Peak {
    const Field *field;
    double value;
} Peak;

typedef ARRAY_OF(Peak) Peaks;

// For a sample that fills each table only once somebody asks for it.
typedef struct TableSource {
    void (*fill)(Sample *sample, const TableType *type, const struct TableSource *source);
    TableSet unfilled;
    const void *origin;
    size_t intervals;
} TableSource;

struct Sample {
    Moment moment;
    double seconds;
    bool has_interval;
    const Snapshot *snapshot;
    SampleTable *tables[TABLE_COUNT]; // by id; NULL for the many that it lacks
    Peaks peaks;                      // those that were asked for
    TableSource source;
};

// Whether there is an interval between the two. `previous` may be NULL.
bool sample_leads_to(const Sample *previous, const Snapshot *snapshot);

// One table over a period: a sum for each row that moved, in any order.
typedef struct TableSums {
    const TableType *type;
    double seconds;
    Sum total;
    ARRAY_OF(Sum) rows;
} TableSums;

// The sum of a period, as yet without tables.
Sample *sample_blank(const Moment *end, double seconds);
// Takes the sums over, and lists them together with the rows at rest of the period's `last` sample.
void sample_put_sums(Sample *sample, TableSums *sums, const Sample *last);
