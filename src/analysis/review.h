// A whole period in review, fed one diagnosed sample at a time, live or from a recording.
#pragma once

#include "model/sample.h"
#include "tables/catalog.h"

typedef struct Review Review;

// Of the conclusion, only the checklist and the tables that will be `listed` are sure to be whole.
Review *review_new(TableSet listed);
void review_free(Review *review);

// Takes in the sample's figures.
void review_add(Review *review, const Sample *sample);
// Takes in its findings too.
void review_add_findings(Review *review, const Sample *sample);

// The period as one sample, with all that was found at any time in it, the checklist and the blind
// spots. It lives as long as the review, which takes no more after this. NULL if nothing was added.
// `last` is the sample that was added last. `gaps` tells of time without samples, or is NULL.
const Sample *review_conclude(Review *review, const Sample *last, const char *gaps);
