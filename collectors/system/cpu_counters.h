// The part of the hardware counters' collector that needs no hardware.
#pragma once

#include "model/row.h"

// Stores what read() gave for a group of two events in `first` and the column after it.
void cpu_counters_store(Row *cpu, ColumnId first, Span group);
