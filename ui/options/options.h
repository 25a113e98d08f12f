// What the command line said, as far as several commands share it. An option that only one command
// has keeps its value in that command's file.
#pragma once

#include "query/query.h"
#include "ui/monitor/monitor.h"

typedef struct Format Format;
typedef struct Screen Screen;

typedef ARRAY_OF(const char *) Words;

#define MEMORY_SCALES "KMGTPE"

typedef struct UserChoice {
    const char *name; // as typed; NULL for all users
    double uid;       // NAN where only the name can be compared
    bool is_excluded;
    bool is_any_user; // also the real, saved or filesystem one
} UserChoice;

typedef struct Options {
    Words operands;
    char *const *program; // what follows "--", ending in NULL; NULL without it
    bool wants_help;
    bool wants_version;

    SamplerSettings sampler;
    Words sysroots;
    ReplaySettings replay;
    bool has_interval; // the interval was given, and is not the default
    uint64_t count;    // 0 when not given
    bool wants_delay_accounting;

    const Screen *screen; // NULL when not given
    bool shows_threads;
    bool hides_idle_tasks;
    bool hides_kernel_threads;
    bool shows_idle_devices;
    bool shows_command_line;
    bool shows_each_cpu;
    bool shows_cumulative_time;
    char memory_scale; // a letter of MEMORY_SCALES, or 0
    ARRAY_OF(int32_t) pids;
    UserChoice user;
    Order orders[TABLE_COUNT];    // by the id of the field's table, so threads share the processes'
    Filter *filters[TABLE_COUNT]; // likewise; NULL for none
    const Field *group_by;        // NULL for none
    bool shows_tree;
    bool shows_tree_totals;
    bool folds_branches; // so some rows of the tree may be totals
    size_t top;          // 0 for every row

    bool is_read_only;
    bool ignores_mouse;

    bool is_batch;
    const Format *format; // NULL when not given
    ARRAY_OF(const TableType *) tables;
    Words fields;
    size_t width;            // 0 when not given; SIZE_MAX for no limit
    const char *output_path; // NULL for standard output
} Options;

Options options_default(void);
void options_free(Options *options);

// Whether the table is read only for the few processes that -p names, and it does not name such.
bool options_lack_focus(const Options *options, const TableType *table);

// The source that the options chose: the machine, sysroots or a recording.
MonitorSettings options_monitor_settings(const Options *options);
