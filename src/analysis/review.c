#include "analysis/review.h"

#include "analysis/checklist.h"
#include "analysis/unanswered.h"
#include "diagnose/rank.h"
#include "tables/checklist.h"
#include "tables/collector.h"
#include "tables/task.h"
#include "time/period.h"

#include <stdlib.h>

struct Review {
    Period *samples;
    Series trends[STEP_COUNT];
    Episodes findings;
    Unanswered *unanswered;
    Sample *conclusion;
};

Review *review_new(TableSet listed, const Alerting *alerting)
{
    const TableSet tasks = table_bit(&process_table) | table_bit(&thread_table);
    Review *review = NEW(Review);
    review->samples = period_new((PeriodSettings){
        .latest_only = (bulky_tables() | table_bit(&collector_table)) & ~listed,
        .pools_brief_processes = (listed & tasks) == 0,
    });
    review->unanswered = unanswered_new(alerting);
    return review;
}

void review_free(Review *review)
{
    sample_free(review->conclusion);
    period_free(review->samples);
    checklist_free_trends(review->trends);
    episodes_clear(&review->findings);
    unanswered_free(review->unanswered);
    free(review);
}

void review_add(Review *review, const Sample *sample)
{
    period_add(review->samples, sample);
    unanswered_add(review->unanswered, sample);
    episodes_watch(&review->findings, sample);
    if (sample_has_interval(sample)) {
        checklist_extend_trends(review->trends, sample);
    }
}

void review_add_findings(Review *review, const Sample *sample)
{
    episodes_add(&review->findings, sample);
}

int32_t review_missing_id(const Review *review)
{
    return unanswered_missing_id(review->unanswered);
}

size_t review_count_left_out(const Review *review)
{
    return episodes_count_left_out(&review->findings);
}

const Sample *review_conclude(Review *review, const Sample *last, const char *gaps)
{
    if (period_count(review->samples) == 0) {
        return NULL;
    }
    Sample *period = period_finish(review->samples, last);
    sample_attach(period, rank_for_period(&review->findings));
    sample_attach(period, checklist_steps(review->trends, period, period));
    Table *spots = blind_spots_of(period);
    if (gaps != NULL) {
        blind_spots_add(spots, "part of the period", gaps, NULL);
    }
    unanswered_append(review->unanswered, spots);
    sample_attach(period, spots);
    review->conclusion = period;
    return period;
}
