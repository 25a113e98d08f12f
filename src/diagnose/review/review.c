#include "diagnose/review/review.h"

#include "diagnose/review/checklist.h"
#include "diagnose/standing.h"
#include "model/periods/stretch.h"
#include "tables/checklist.h"
#include "tables/filesystem.h"
#include "tables/irq.h"
#include "tables/socket.h"
#include "tables/task.h"
#include "tables/tcp_traffic.h"

#include <stdlib.h>

struct Review {
    Stretch *samples;
    Course courses[STEP_COUNT];
    Standing findings;
    Sample *conclusion;
};

// The checklist reads none of these, whose rows are many or come and go.
static TableSet bulky_tables(void)
{
    return table_bit(&thread_table) | table_bit(&socket_table) | table_bit(&tcp_traffic_table) |
           table_bit(&open_file_table) | table_bit(&irq_cpu_table);
}

Review *review_new(TableSet listed)
{
    const TableSet tasks = table_bit(&process_table) | table_bit(&thread_table);
    Review *review = NEW(Review);
    review->samples = stretch_new((Economies){
        .latest_only = bulky_tables() & ~listed,
        .pools_brief_processes = (listed & tasks) == 0,
    });
    return review;
}

void review_free(Review *review)
{
    sample_free(review->conclusion);
    stretch_free(review->samples);
    standing_clear(&review->findings);
    free(review);
}

void review_add(Review *review, const Sample *sample)
{
    stretch_add(review->samples, sample);
    if (sample_has_interval(sample)) {
        checklist_extend_courses(review->courses, sample);
    }
}

void review_add_findings(Review *review, const Sample *sample)
{
    standing_offer_all(&review->findings, sample);
}

const Sample *review_conclude(Review *review, const Sample *last, const char *gaps)
{
    if (stretch_count(review->samples) == 0) {
        return NULL;
    }
    Sample *period = stretch_finish(review->samples, last);
    sample_attach(period, standing_rank(&review->findings));
    sample_attach(period, checklist_steps(review->courses, period, period));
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
