// The ranked findings of the 60s screen.
#pragma once

#include "ui/tui/view/view.h"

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
// Of findings that may be newer than its last update: the first, once the chosen one is gone.
const Reading *finding_list_chosen(const FindingList *list, const Readings *findings);
