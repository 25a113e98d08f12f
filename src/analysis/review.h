// A whole period in review, fed one diagnosed sample at a time, live or from a recording.
#pragma once

#include "diagnose/alerting.h"
#include "model/sample.h"
#include "tables/catalog.h"

typedef struct Review Review;

// Of the conclusion, only the checklist and the tables that will be `listed` are sure to be whole.
Review *review_new(TableSet listed, const Alerting *alerting);
void review_free(Review *review);

// Takes in the sample's figures.
void review_add(Review *review, const Sample *sample);
// Takes in its findings too.
void review_add_findings(Review *review, const Sample *sample);

// An id of the scope that no sample has had so far, or 0.
int32_t review_missing_id(const Review *review);
// The findings that are ignored, or outside the scope.
size_t review_count_left_out(const Review *review);

// The period as one sample, with all that was found at any time in it, the checklist and the blind
// spots. It lives as long as the review, which takes no more after this. NULL if nothing was added.
// `last` is the sample that was added last. `gaps` tells of time without samples, or is NULL.
const Sample *review_conclude(Review *review, const Sample *last, const char *gaps);
