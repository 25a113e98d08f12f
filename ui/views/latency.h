// What the latency command and its live views say alike.
#pragma once

#include "collectors/probes/latency/latency.h"
#include "model/evaluate.h"
#include "ui/views/columns.h"

#define DISK_LATENCY_TITLE "Disk latency"
#define RUN_QUEUE_TITLE "Run-queue latency"

// "412 calls: min 2.1 ms, mean ...", from the latency_total row.
void latency_append_summary(Buffer *out, const Reading *total, LatencyKind kind);

// Drops the columns that these settings leave empty, such as a disk's thread.
void latency_drop_idle_fields(ShownFields *shown, const LatencySettings *settings);
