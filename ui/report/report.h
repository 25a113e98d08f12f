// Samples printed in a format: plan, open, write each sample, close.
// It takes any sample and any tables, so batch mode, replays, check and the probes all use it.
#pragma once

#include "time/window.h"
#include "ui/monitor/coverage.h"
#include "ui/report/output.h"
#include "ui/views/columns.h"
#include "ui/views/rows.h"

// One table of a report.
typedef struct Section {
    Query query;
    ShownFields fields;
    bool has_named_fields; // by --fields
} Section;

typedef struct Report {
    const Options *options;
    const Format *format;
    const Screen *screen; // the one that text prints; NULL where it prints plain tables
    ARRAY_OF(Section) sections;

    Output output;
    bool is_open;
    bool is_buffered;     // the next sample comes at once, so each need not be flushed
    void *state;          // the format's
    const Window *window; // during a write; NULL without one
    uint64_t written;     // samples so far
    Coverage coverage;    // of a replay, once it has been read
    Selection selection;
    Error failure; // why the format cannot go on; empty while it can
} Report;

static inline bool report_has_failed(const Report *report)
{
    return report->failure.message[0] != '\0';
}

// Works out the tables, rows and fields from the options. `usual_tables` holds where they name
// none; 0 stands for those of batch mode. After a failure there is nothing to close.
bool report_plan(Report *report, const Options *options, TableSet usual_tables, Error *error);

// What has to be collected for it, and whether it prints findings.
Wants report_wants(const Report *report);
bool report_needs_diagnosis(const Report *report);

// Opens --output, or standard output.
bool report_open(Report *report, Error *error);
// For a command that writes only the conclusion of a period: each sample on the way there.
void report_observe(Report *report, const Sample *sample);
// False once nothing more can be written; report_close says why.
bool report_write(Report *report, const Sample *sample, const Window *window);
// Also for a report that was planned but never opened.
bool report_close(Report *report, Error *error);

// For formats: a section's rows in order, valid until the next call.
const Selection *report_rows(Report *report, const Section *section, const Sample *sample);
