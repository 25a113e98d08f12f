// The part of a live view that lists one of a probe's tables.
#pragma once

#include "ui/tui/probes/probe_view.h"

extern const ActionGroup probe_list_actions;
#define LIST_HINT "Arrows select  p freeze  r restart  Escape back"

// Makes it a list of the table of `sorted_by`, with the usual columns.
void probe_list_prepare(List *list, const Field *sorted_by);
// Gives it the keys too, and returns the selected row or NULL.
const Reading *probe_list_draw(List *list, const ProbeView *view, Dashboard *dashboard, Area area);

// A paragraph that `append` words, and a blank line.
void probe_put_summary(Area *area, const ProbeView *view, void (*append)(Buffer *, const Sample *));
