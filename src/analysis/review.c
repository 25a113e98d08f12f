#include "analysis/review.h"

#include "analysis/checklist.h"
#include "diagnose/rank.h"
#include "tables/checklist.h"
#include "tables/task.h"
#include "time/period.h"

#include <stdlib.h>

struct Review {
    Period *samples;
    Series trends[STEP_COUNT];
    Episodes findings;
    Sample *conclusion;
};

Review *review_new(TableSet listed)
{
    const TableSet tasks = table_bit(&process_table) | table_bit(&thread_table);
    Review *review = NEW(Review);
    review->samples = period_new((PeriodSettings){
        .latest_only = bulky_tables() & ~listed,
        .pools_brief_processes = (listed & tasks) == 0,
    });
    return review;
}

void review_free(Review *review)
{
    sample_free(review->conclusion);
    period_free(review->samples);
    checklist_free_trends(review->trends);
    episodes_clear(&review->findings);
    free(review);
}

void review_add(Review *review, const Sample *sample)
{
    period_add(review->samples, sample);
    episodes_watch(&review->findings, sample);
    if (sample_has_interval(sample)) {
        checklist_extend_trends(review->trends, sample);
    }
}

void review_add_findings(Review *review, const Sample *sample)
{
    episodes_add(&review->findings, sample);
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
        Row *row = table_append(spots);
        row_set_string(row, BLIND_SPOT_SUBJECT, "part of the period");
        row_set_string(row, BLIND_SPOT_REASON, gaps);
    }
    sample_attach(period, spots);
    review->conclusion = period;
    return period;
}
