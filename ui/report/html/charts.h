// Which charts a page has, and their lines as the samples go by.
#pragma once

#include "time/axis.h"
#include "time/rollup.h"

enum {
    CHART_COUNT = 14,
    MAX_SHOWN_LINES = 6,
    // Who leads is known only at the end, so many more are followed than are drawn.
    MAX_FOLLOWED_LINES = 48,
};

typedef struct ChartPlan {
    const char *heading; // of the part of the page that it opens, or NULL
    const char *title;
    // Either a line for each of these fields of the machine...
    struct {
        const Field *field;
        const char *label;
    } lines[MAX_SHOWN_LINES];
    // ...or one for each of the leading disks or programs.
    const Field *leaders_by;
    double least_top;    // of its scale, so that next to nothing looks like it
    const char *screens; // it marks the findings that lead to these
    bool is_optional;    // it is left out where nothing is known for it
} ChartPlan;

typedef struct Line {
    char *name;
    Key key; // of its subject
    double rank;
    Series series;
} Line;

typedef struct Chart {
    const ChartPlan *plan;
    Line lines[MAX_FOLLOWED_LINES];
    size_t line_count;
    KeyMap lines_by_key;
    double least_rank; // no line ranks lower
} Chart;

typedef struct Charts {
    Axis axis;      // of every series here
    Series covered; // has time wherever there is a sample
    Chart all[CHART_COUNT];
    Rollup *disks;
    Rollup *programs;
    bool knows_the_basics; // the use of CPU and memory, without which there is no verdict
} Charts;

void charts_open(Charts *charts);
void charts_close(Charts *charts);
void charts_add(Charts *charts, const Sample *sample);

// NAN where it has no value.
double line_peak(const Line *line);
Unit chart_unit(const Chart *chart);
// Moves the lines that are worth drawing to the front, and returns how many they are. No sample may
// be added after it.
size_t chart_choose_lines(Chart *chart);
