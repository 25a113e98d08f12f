// The inside of a sample, for the files of this folder that make one.
#pragma once

#include "model/sample.h"

typedef struct SampleTable {
    Readings readings;
    // The rows stay alive through these two tables or, without them, through each reading.
    const Table *now;
    const Table *before;
    ARRAY_OF(Reading) items;
    ARRAY_OF(uint32_t) moved;
    bool has_total;
    Reading total;     // holds its rows; they are NULL when nothing was summed
    size_t last_owner; // threads ask for their processes in order
} SampleTable;

typedef struct Peak {
    const Field *field;
    double value;
} Peak;

struct Sample {
    Moment moment;
    double seconds;
    bool has_interval;
    const Snapshot *snapshot;
    SampleTable *tables[MAX_TABLES]; // by id; NULL for the many that it lacks
    ARRAY_OF(Peak) peaks;            // in an extract, whose rows are too few to tell them

    // A merged sample folds a table of its parts when that table is first asked for.
    void (*prepare)(Sample *sample, const TableType *type);
    ARRAY_OF(const Sample *) parts;
    Sample *ending; // stands in for the last part once they are gone: what was there at the end
};

Sample *sample_blank(const Moment *moment);
// The table to write to, which is made if the sample lacks it.
SampleTable *sample_edit_table(Sample *sample, const TableType *type);
// Leaves of a table only its total, if it has one.
void sample_drop_rows(Sample *sample, const TableType *type);

// Whether there is an interval between the two. `previous` may be NULL.
bool sample_leads_to(const Sample *previous, const Snapshot *snapshot);

// Adds a reading, whose rows the table must keep alive. Keys must rise.
void sample_table_add(SampleTable *table, Reading reading);
// The same for another sample's reading, whose rows it retains.
void sample_table_share(Sample *sample, SampleTable *table, Reading reading);
// Makes what was added visible.
void sample_table_publish(SampleTable *table);
