// A finding while a rule is putting it together.
#pragma once

#include "base/buffer.h"
#include "diagnose/inquiry.h"
#include "model/format.h"
#include "model/ranking.h"
#include "tables/finding.h"

typedef struct Finding {
    Kind kind;
    Severity severity;
    const Reading *about; // the subject's row, if it has one
    Buffer subject;
    const char *cgroup; // the subject's path, if it is a cgroup
    uint64_t variant;   // tells apart several of one kind on one subject
    Buffer summary;
    Buffer evidence;
    Buffer checks; // commands to run on the machine as it is now
    Buffer advice;
    Table *culprits;
    Table *victims;
    // Those lists are short. These have the processes beyond them too, where a tally told of more.
    RowList all_culprits;
    RowList all_victims;
    NextStep next_step;
    const char *cause; // the id of a finding that the rule has traced this one to, or NULL
    // The first culprit that is still there to be looked at, or else such a victim.
    const Reading *process;
    double magnitude;  // puts the worst first among those of one kind and severity
    bool is_inferred;  // the blame is a guess from what fits, and the sentence says so
    bool is_traced;    // it rests on a trace, which overrules what was guessed before
    bool is_logged;    // by the kernel, so that it counts for that step of the checklist too
    bool is_tentative; // it was nothing after all if it ends
} Finding;

Finding finding_begin(Kind kind, Severity severity, const char *subject);
// The subject is that field of the row.
Finding finding_begin_about(Kind kind, Severity severity, const Reading *row, const Field *name);

// Makes that cgroup the subject, under its container's name if it has one. NULL changes nothing.
void finding_set_cgroup(Finding *finding, const Sample *sample, const char *path);

// Takes back all culprits.
void finding_clear_culprits(Finding *finding);

// Adds "label figure" to the evidence, unless the figure is unknown.
void finding_cite(Finding *finding, const char *label, const Reading *reading, const Field *field);
void finding_cite_number(Finding *finding, const char *label, Unit unit, double number);
void finding_cite_text(Finding *finding, const char *label, const char *text);
// For a sentence about one of `count` alike: adds "The same goes for 3 more CPUs."
void finding_count_others(Finding *finding, size_t count, const char *noun);

// Adds a way to look closer, which a report on the past leaves out. Each PID in it stands for the
// finding's process; without one it adds nothing.
void finding_suggest(Finding *finding, const char *check);
// Adds what to do about it.
void finding_advise(Finding *finding, const char *advice);

// Hands the finding in, and frees it.
void finding_report(const Inquiry *inquiry, Finding *finding);

static inline Severity severity_if(bool is_critical)
{
    return is_critical ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

// For a "%s" in a sentence.
#define FIGURE(reading, field) format_quantity((field).unit, reading_number(reading, &(field))).text
#define QUANTITY(unit, number) format_quantity(unit, number).text
