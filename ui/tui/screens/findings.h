// The ranked findings of the 60s screen, and the way from one to its culprit.
#pragma once

#include "ui/tui/dashboard.h"

// The cursor keeps to its finding while the ranks change.
typedef struct FindingChoice {
    Scroll scroll;
    Key identity;
} FindingChoice;

// Takes up to `room` lines from the top, and as many whichever is chosen.
void put_findings(Area *area, FindingChoice *choice, const Readings *findings, int room);

// Shows the screen of the finding's resource, with its likeliest culprit selected.
void follow_finding(Dashboard *dashboard, const Reading *finding);
