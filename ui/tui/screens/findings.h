// The ranked findings of the 60s screen.
#pragma once

#include "ui/tui/view/view.h"

// The cursor keeps to its finding while the ranks change. It starts zeroed.
typedef struct FindingList {
    Scroll scroll;
    Area area;
    int detail_lines;
} FindingList;

// Takes up to `room` lines from the top, and as many whichever is chosen. `chosen` is the
// identity of a finding, and follows the keys.
void finding_list_place(FindingList *list, Key *chosen, Area *area, const Sample *sample, int room);
void finding_list_draw(const FindingList *list, const Scene *scene);
// The first, once that one is gone.
const Reading *finding_with_identity(Key identity, const Readings *findings);
