// What every probe's command shares: choosing the target, running for a time, and printing.
#pragma once

#include "collectors/probes/probe.h"
#include "ui/options/command.h"
#include "ui/probes/page.h"
#include "ui/report/output_options.h"

extern const OptionGroup probe_target_options; // -p -t
extern const OptionGroup probe_output_options; // --format text|json, --output, --top, -w
extern const OptionGroup stack_output_options; // the same with folded and svg, from a frame table
extern const OptionGroup unranked_output_options; // text and JSON without --top
extern const OptionGroup timeline_output_options; // text, JSON, svg and trace

#define PROBE_USAGE "[-t SECS] [-p PID | -- COMMAND]"

typedef struct ProbeCommand {
    const Probe *probe;
    const void *settings;
    const char *title;    // "CPU profile", to which the target and the time are added
    bool needs_target;    // it cannot watch the whole machine
    double usual_seconds; // for -p without -t; 0 for until Ctrl-C

    TableSet tables;      // for text and JSON; the notes are added
    TableSet json_tables; // more, for JSON alone
    TableSet ranked;      // the tables that --top cuts
    size_t usual_top;     // their rows in text without --top; 0 for all

    // Optional: what stands before the heading.
    void (*write_lead)(ProbePage *page);
    // Optional: what stands between the heading and the notes, in place of plain tables.
    void (*write_text)(ProbePage *page);
    // Optional: writes every other format than text and JSON, in place of a frame table's.
    void (*write_picture)(const void *settings, Output *output, const Sample *sample,
                          const char *title);
} ProbeCommand;

// For Command.run. With "-- COMMAND" it returns that command's status.
int probe_command_run(const ProbeCommand *command, const Options *options, Error *error);
