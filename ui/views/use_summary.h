// Utilization, saturation and errors of each resource, a line for each.
#pragma once

#include "model/sample.h"
#include "tables/wants.h"

typedef enum Resource {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_DISK,
    RESOURCE_SPACE,
    RESOURCE_NETWORK,
    RESOURCE_INTERRUPTS,
    RESOURCE_GPU,
    RESOURCE_COUNT
} Resource;

enum { USE_PHRASE_BYTES = 48 };

typedef struct UseLine {
    const char *name;
    // The utilization is this field of this row, so window_series gives its past. The field is a
    // percentage except for a link of unknown speed, where it is bytes per second.
    const Field *field;
    const Reading *row; // NULL where there is none
    double utilization; // NAN for unknown
    // "-" where nothing is known.
    char saturation[USE_PHRASE_BYTES];
    char errors[USE_PHRASE_BYTES];
    bool has_errors;
    char amounts[USE_PHRASE_BYTES]; // "40G of 64G, 12G cache"; outside text
    // The one that the alarm is about, or else the busiest; empty while all idle. Outside text.
    char device[64];
    // The first warning or critical finding about the resource, or NULL.
    const Reading *alarm;
} UseLine;

// Filesystems and GPUs have a line only where there are some.
bool has_resource(const Sample *sample, Resource resource);
UseLine use_line(const Sample *sample, Resource resource);
void use_summary_want(Wants *wants);
// The tables behind the lines whose utilization is unknown.
TableSet use_summary_gaps(const Sample *sample);

// "CPU" or "memory" where its use cannot be read, which leaves no verdict; otherwise NULL.
const char *unreadable_resource(const Sample *sample);

// NULL where there is none.
const Reading *loopback_link(const Sample *sample);
