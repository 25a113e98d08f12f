// The ranked findings of the 60s screen, and the way from one to its culprit.
#pragma once

#include "ui/tui/pane/pane.h"

// The cursor keeps to its finding while the ranks change. It starts zeroed.
typedef struct FindingList {
    Scroll scroll;
    Key identity;
    Area area;
    int detail_lines;
} FindingList;

// Takes up to `room` lines from the top, and as many whichever is chosen.
void finding_list_place(FindingList *list, Area *area, const Sample *sample, int room);
void finding_list_draw(const FindingList *list, const Scene *scene);
// NULL while there is no finding.
const Reading *finding_list_chosen(const FindingList *list, const Sample *sample);

// Shows the screen of the finding's resource, with its likeliest culprit selected.
void follow_finding(const Input *input, const Reading *finding);
