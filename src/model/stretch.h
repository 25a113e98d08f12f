// Any number of samples in a row as one. It keeps only the rows that moved, merged as it goes.
#pragma once

#include "model/sample.h"

typedef struct Stretch Stretch;

Stretch *stretch_new(void);
void stretch_free(Stretch *stretch);

void stretch_add(Stretch *stretch, const Sample *sample);
double stretch_seconds(const Stretch *stretch);

// What was added and then `last`, which supplies the rows at rest. The caller frees it; the
// stretch is empty again.
Sample *stretch_finish(Stretch *stretch, const Sample *last);
