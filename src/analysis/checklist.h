// The 60-second checklist: ten steps, each standing for a classic command.
#pragma once

#include "diagnose/kinds.h"
#include "time/window.h"

enum { CHECKLIST_SECONDS = 60 };

// Adds one interval to the series of each step's trend. They start zeroed.
void checklist_extend_trends(Series trends[STEP_COUNT], const Sample *sample);
void checklist_free_trends(Series trends[STEP_COUNT]);
// The step table, which the caller releases: figures over `period`, and verdicts from the finding
// table of `judged`.
Table *checklist_steps(const Series trends[STEP_COUNT], const Sample *period, const Sample *judged);
// The same over the window's last minute, with the findings that stand now.
Table *checklist_of_last_minute(const Window *window);

// Takes the next of a step's figures, with its comma, so that lines can break between them.
bool take_figure(Span *rest, Span *figure);

// The field of a TABLE_OF_ONE whose past goes with a step. NULL for none.
const Field *step_trend_source(Step step);

// The blind_spot table, which the caller releases.
Table *blind_spots_of(const Sample *sample);
// `advice` may be NULL.
Row *blind_spots_add(Table *spots, const char *subject, const char *reason, const char *advice);
// The first in the sample's table that rules out a verdict of health, or NULL.
const Reading *vital_blind_spot(const Sample *sample);
