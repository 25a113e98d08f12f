#include "diagnose/review.h"

#include "diagnose/checklist.h"
#include "diagnose/standing.h"
#include "model/merge.h"
#include "model/stretch.h"

#include <stdlib.h>

struct Review {
    Stretch *earlier;
    Sample *latest; // only its rows that moved
    Standing findings;
    Sample *conclusion;
};

Review *review_new(void)
{
    Review *review = NEW(Review);
    review->earlier = stretch_new();
    return review;
}

void review_free(Review *review)
{
    sample_free(review->conclusion);
    sample_free(review->latest);
    stretch_free(review->earlier);
    standing_clear(&review->findings);
    free(review);
}

void review_add(Review *review, const Sample *sample)
{
    if (review->latest != NULL) {
        stretch_add(review->earlier, review->latest);
        sample_free(review->latest);
    }
    review->latest = sample_extract_moved(sample);
}

void review_add_findings(Review *review, const Sample *sample)
{
    standing_offer_all(&review->findings, sample);
}

const Sample *review_conclude(Review *review, const Window *window)
{
    if (review->latest == NULL) {
        return NULL;
    }
    Sample *period = stretch_finish(review->earlier, window_latest(window));
    sample_attach(period, standing_rank(&review->findings));
    sample_attach(period, checklist_steps(window, period, period));
    sample_attach(period, blind_spots_of(period));
    review->conclusion = period;
    return period;
}
