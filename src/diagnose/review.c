#include "diagnose/review.h"

#include "diagnose/checklist.h"
#include "diagnose/standing.h"
#include "model/merge.h"
#include "tables/finding.h"

#include <stdlib.h>

struct Review {
    // Oldest first. Each covers a power of two of samples, as the bits of `merged_count` say, so
    // that a long period folds each row only a few times. The latest sample is kept whole.
    ARRAY_OF(Sample *) parts;
    uint64_t merged_count;
    Sample *latest;
    Standing findings;
    Sample *conclusion;
};

Review *review_new(void)
{
    return NEW(Review);
}

void review_free(Review *review)
{
    sample_free(review->conclusion);
    sample_free(review->latest);
    for (size_t index = 0; index < review->parts.count; index++) {
        sample_free(review->parts.items[index]);
    }
    free(review->parts.items);
    standing_clear(&review->findings);
    free(review);
}

static Sample *merged_copy(const Sample *const parts[], size_t count)
{
    Sample *merged = sample_merge(parts, count);
    sample_detach(merged);
    return merged;
}

static void shelve_latest(Review *review)
{
    Sample *part = sample_extract_moved(review->latest);
    sample_free(review->latest);
    for (uint64_t carry = review->merged_count++; carry % 2 == 1; carry /= 2) {
        Sample *earlier = review->parts.items[--review->parts.count];
        Sample *later = part;
        part = merged_copy((const Sample *[]){earlier, later}, 2);
        sample_free(earlier);
        sample_free(later);
    }
    ARRAY_PUSH(&review->parts, part);
}

void review_add(Review *review, const Sample *sample)
{
    if (review->latest != NULL) {
        shelve_latest(review);
    }
    review->latest = merged_copy(&sample, 1);
}

void review_add_findings(Review *review, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        standing_offer(&review->findings, findings->items[index].now);
    }
}

const Sample *review_conclude(Review *review, const Window *window)
{
    if (review->latest == NULL) {
        return NULL;
    }
    ARRAY_PUSH(&review->parts, review->latest);
    review->latest = NULL;
    Sample *period = sample_merge((const Sample *const *)review->parts.items, review->parts.count);
    sample_detach(period);
    sample_attach(period, standing_rank(&review->findings));
    sample_attach(period, checklist_steps(window, period, period));
    sample_attach(period, blind_spots_of(period));
    review->conclusion = period;
    return period;
}
