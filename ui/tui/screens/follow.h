// The ways on from a finding: to the processes that it names, and to its next step.
#pragma once

#include "ui/tui/view/action.h"
#include "ui/views/screens.h"

// "pg_dump (8812)", for a culprit or a victim.
void append_party(Buffer *out, const Reading *party);

const Screen *screen_of_finding(const Reading *finding);
// Shows the screen of the finding's resource. Its likeliest culprit is selected, or else a victim.
void follow_finding(const Input *input, const Reading *finding);
const char *follow_hint(const Reading *finding);

// Opens the probe or the screen that the finding suggests, or says why it cannot.
void take_next_step(const Input *input, const Reading *finding);
// Whether that step is a probe, and one that can be run.
bool can_probe_next(const Reading *finding, const Scene *scene);

typedef struct NextStepHint {
    char text[48];
} NextStepHint;

// Empty where the step cannot be taken.
NextStepHint next_step_hint(const Reading *finding, const Scene *scene);
// At the right of the line, if it fits.
void put_next_step_hint(Area *line, const Reading *finding, const Scene *scene);
