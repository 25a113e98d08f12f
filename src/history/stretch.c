#include "history/stretch.h"

#include "model/merge.h"
#include "tables/finding.h"

#include <stdlib.h>

// So many parts of one level become one of the next, so no row is merged more than a few times.
enum {
    PARTS_PER_LEVEL = 16
};

struct Stretch {
    ARRAY_OF(const Sample *) parts;
    size_t added;
    double seconds;
    ARRAY_OF(const Row *) findings;
};

Stretch *stretch_new(void)
{
    return NEW(Stretch);
}

static void drop_parts_from(Stretch *stretch, size_t first)
{
    while (stretch->parts.count > first) {
        sample_free((Sample *)stretch->parts.items[--stretch->parts.count]);
    }
}

static void empty(Stretch *stretch)
{
    drop_parts_from(stretch, 0);
    while (stretch->findings.count > 0) {
        row_release(stretch->findings.items[--stretch->findings.count]);
    }
    stretch->added = 0;
    stretch->seconds = 0;
}

void stretch_free(Stretch *stretch)
{
    if (stretch != NULL) {
        empty(stretch);
        free(stretch->parts.items);
        free(stretch->findings.items);
        free(stretch);
    }
}

static int64_t severity_of(const Row *finding)
{
    return row_signed(finding, FINDING_SEVERITY);
}

static void note_finding(Stretch *stretch, const Row *finding)
{
    for (size_t index = 0; index < stretch->findings.count; index++) {
        const Row **known = &stretch->findings.items[index];
        if (row_cell_equals(*known, finding, FINDING_ID) &&
            row_cell_equals(*known, finding, FINDING_SUBJECT)) {
            if (severity_of(finding) >= severity_of(*known)) {
                row_release(*known);
                *known = row_retain(finding);
            }
            return;
        }
    }
    ARRAY_PUSH(&stretch->findings, row_retain(finding));
}

static void note_findings(Stretch *stretch, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        note_finding(stretch, findings->items[index].now);
    }
}

static void merge_last_parts(Stretch *stretch)
{
    const size_t first = stretch->parts.count - PARTS_PER_LEVEL;
    Sample *merged = sample_merge(stretch->parts.items + first, PARTS_PER_LEVEL);
    const Sample *extract = sample_extract_moved(merged);
    sample_free(merged);
    drop_parts_from(stretch, first);
    ARRAY_PUSH(&stretch->parts, extract);
}

void stretch_add(Stretch *stretch, const Sample *sample)
{
    note_findings(stretch, sample);
    stretch->seconds += sample_seconds(sample);
    ARRAY_PUSH(&stretch->parts, sample_extract_moved(sample));
    for (size_t count = ++stretch->added; count % PARTS_PER_LEVEL == 0; count /= PARTS_PER_LEVEL) {
        merge_last_parts(stretch);
    }
}

double stretch_seconds(const Stretch *stretch)
{
    return stretch->seconds;
}

static const Table *worst_first(const Stretch *stretch)
{
    Table *table = table_new(&finding_table);
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_NOTE; severity--) {
        for (size_t index = 0; index < stretch->findings.count; index++) {
            if (severity_of(stretch->findings.items[index]) == severity) {
                Row *row = row_copy(stretch->findings.items[index]);
                row->key = (Key){.major = table->rows.count};
                ARRAY_PUSH(&table->rows, row);
            }
        }
    }
    return table;
}

Sample *stretch_finish(Stretch *stretch, const Sample *last)
{
    note_findings(stretch, last);
    ARRAY_PUSH(&stretch->parts, last);
    Sample *merged = sample_merge(stretch->parts.items, stretch->parts.count--);
    sample_detach(merged);
    if (sample_table(last, &finding_table)->is_present) {
        sample_attach(merged, worst_first(stretch));
    }
    empty(stretch);
    return merged;
}
