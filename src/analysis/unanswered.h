// Where a period had no answer to what a check was asked: a condition on a value that is unknown,
// or a scope without a task.
#pragma once

#include "diagnose/alerting.h"

typedef struct Unanswered Unanswered;

Unanswered *unanswered_new(const Alerting *alerting);
void unanswered_free(Unanswered *unanswered);

void unanswered_add(Unanswered *unanswered, const Sample *sample);
// An id of the scope that no sample has had so far, or 0.
int32_t unanswered_missing_id(const Unanswered *unanswered);
// Adds rows to the blind_spot table.
void unanswered_append(const Unanswered *unanswered, Table *blind_spots);
