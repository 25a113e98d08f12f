// Utilization, saturation and errors of each resource, a line for each.
#pragma once

#include "model/sample.h"
#include "model/wants.h"

typedef enum Resource {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_DISK,
    RESOURCE_NETWORK,
    RESOURCE_INTERRUPTS,
    RESOURCE_COUNT
} Resource;

typedef struct UseLine {
    const char *name;
    // The utilization is this field of this row, so window_series gives its past. The field is a
    // percentage except for a link of unknown speed, where it is bytes per second.
    const Field *field;
    const Reading *row; // NULL where there is none
    double utilization; // NAN for unknown
    // "-" where nothing is known.
    char saturation[48];
    char errors[32];
    bool has_errors;
    char device[64]; // the busiest one; empty for none. Not yet safe for a terminal.
    // The first warning or critical finding about the resource, or NULL.
    const Reading *alarm;
} UseLine;

UseLine use_line(const Sample *sample, Resource resource);
void use_summary_want(Wants *wants);
