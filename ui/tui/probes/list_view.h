// The part of a live view that lists one of a probe's tables.
#pragma once

#include "ui/tui/probes/probe_view.h"

extern const ActionGroup probe_list_actions;
#define LIST_HINT "Arrows select  p freeze  r restart  Escape back"

// Makes it a list of the table of `sorted_by`, with the usual columns.
void probe_list_prepare(List *list, const Field *sorted_by);
// Updates it from the probe's sample, and gives it the keys.
void probe_list_place(List *list, const ProbeView *view, Plan *plan, Area area);

// Takes lines for the paragraph in view->summary, and a blank one.
void probe_place_summary(ProbeView *view, Area *area);
