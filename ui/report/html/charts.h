// Which charts a page has, and their lines as the samples go by.
#pragma once

#include "model/time/census.h"
#include "ui/report/html/plot.h"

enum { CHART_COUNT = 13, MAX_SHOWN_LINES = 6 };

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
} ChartPlan;

typedef struct Chart {
    const ChartPlan *plan;
    ARRAY_OF(Line *) lines;
    KeyMap lines_by_key;
    double least_rank; // no line ranks lower
} Chart;

typedef struct Charts {
    Plot plot;
    Line *covered; // has a value wherever there is a sample
    Chart all[CHART_COUNT];
    Census *disks;
    Census *programs;
    bool knows_the_basics; // the use of CPU and memory, without which there is no verdict
} Charts;

void charts_open(Charts *charts);
void charts_close(Charts *charts);
void charts_add(Charts *charts, const Sample *sample);

Unit chart_unit(const Chart *chart);
// Fills in the lines that are worth drawing, and returns how many they are.
size_t chart_choose_lines(Chart *chart, const Line *lines[MAX_SHOWN_LINES]);
