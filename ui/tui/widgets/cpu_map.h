// How busy each CPU is, at a glance, however many there are.
#pragma once

#include "model/sample.h"
#include "ui/tui/widgets/chart.h"

typedef struct CpuMap {
    Area area;
    int cpus_in_cell; // 0 where each has a meter
    int cpus_in_line;
} CpuMap;

// Takes its lines from the top of `area`. A few CPUs get a meter each, and many a heat map. Where
// `max_lines` are too few, a cell shows the busiest of its neighbours, and one more line says so.
CpuMap place_cpu_map(Area *area, const Sample *sample, int max_lines);
void draw_cpu_map(const CpuMap *map, const Sample *sample);

// The time in programs, in the kernel, and idle for I/O.
Meter cpu_meter(const Reading *cpu);
