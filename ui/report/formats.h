// A format is one file or folder here, and one line in formats.c.
#pragma once

#include "ui/report/report.h"

struct Format {
    const char *name;
    bool is_for_people; // the usual columns of a screen, in place of every table, row and field
    bool has_one_table;

    // Optional: the one table to print where the options name none, in place of a screen.
    const TableType *(*usual_table)(const Options *options);
    // Optional: adds columns of its own choice, and says whether it did.
    bool (*add_usual_fields)(const Options *options, const TableType *table, ShownFields *fields);

    // Optional: the tables to print where the options name none, in place of every usual one.
    TableSet (*usual_tables)(const Options *options);
    // Optional: refuses options that would have no effect.
    bool (*check_options)(const Options *options, Error *error);
    // Optional: whether --output is the format's own business.
    bool (*opens_output_itself)(const Options *options);

    // These report trouble in the report's `failure`.
    void *(*open)(Report *report); // optional: returns its state, and may write a heading
    // Optional: gets each sample of a period of which only the conclusion is written.
    void (*observe)(Report *report, const Sample *sample);
    void (*write)(Report *report, const Sample *sample);
    void (*close)(Report *report); // optional: may write an ending
};

// The first is the default.
extern const Format *const all_formats[];
// Choices.
const char *format_choice(size_t index);

extern const Format text_format;
extern const Format json_format;
extern const Format csv_format;
extern const Format sar_format;
extern const Format html_format;
extern const Format openmetrics_format;
