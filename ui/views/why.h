// What the command why and its live view say alike, below the answer.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "ui/views/columns.h"

#define WHY_TITLE "Time and waits"

// For Query.keeps: idle threads and specks would drown the rest.
bool why_shows_expense(const Reading *spent, const void *);
// Leaves out the columns of these two tables that would say nothing, or have lines of their own.
void why_trim_columns(ShownFields *shown, const Sample *sample);
// "Idle, waiting for work: 88% of the time of all threads". Nothing if none was.
void why_append_idle(Buffer *out, const Sample *sample);
// "in ProcSleep: postgres: shop UPDATE waiting". Nothing if neither is known.
void why_append_whereabouts(Buffer *out, const Reading *link);
