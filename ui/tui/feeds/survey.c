#include "ui/tui/feeds/survey.h"

#include "base/clock.h"
#include "diagnose/episodes.h"
#include "history/groups.h"
#include "tables/system.h"
#include "ui/views/digest.h"

#include <stdlib.h>

// Reached only where the interval or the clock changed within the period.
enum { MAX_MARKS = 100000 };

static void close_monitor(Survey *survey)
{
    if (survey->monitor != NULL) {
        monitor_close(survey->monitor);
        survey->monitor = NULL;
    }
}

void survey_begin(Survey *survey, TimeRange period)
{
    close_monitor(survey);
    survey->period = period;
    survey->marks.count = 0;
    survey->knows_standing = false;
    Place place;
    if (store_find(survey->store, period.first_nanoseconds, &place)) {
        survey->monitor = monitor_of_store(survey->store);
        // The sample before tells which findings are new.
        store_find_before(survey->store, place, &place);
        monitor_go(survey->monitor, place);
    }
}

void survey_free(Survey *survey)
{
    close_monitor(survey);
    free(survey->marks.items);
    free(survey->standing.items);
}

static bool was_standing(const Survey *survey, const Row *finding)
{
    for (size_t index = 0; index < survey->standing.count; index++) {
        if (key_equals(survey->standing.items[index], finding_identity(finding))) {
            return true;
        }
    }
    return !survey->knows_standing;
}

static void add_mark(Survey *survey, const Sample *sample)
{

    const Readings *findings = sample_table(sample, &finding_table);
    Mark mark = {
        .place = monitor_place(survey->monitor),
        .interval = sample_period(sample),
        .busy_percent = (float)sample_number(sample, &system_busy_pct),
    };
    for (size_t index = 0; index < findings->count; index++) {
        const Row *finding = findings->items[index].now;
        const Severity severity = (Severity)row_number(finding, FINDING_SEVERITY);
        mark.severity = severity > mark.severity ? severity : mark.severity;
        mark.has_new_finding |= !was_standing(survey, finding);
    }
    survey->standing.count = 0;
    for (size_t index = 0; index < findings->count; index++) {
        ARRAY_PUSH(&survey->standing, finding_identity(findings->items[index].now));
    }
    ARRAY_PUSH(&survey->marks, mark);
}

static bool is_complete(const Survey *survey)
{
    const size_t count = survey->marks.count;
    return survey->monitor == NULL || count == MAX_MARKS ||
           (count > 0 && survey->marks.items[count - 1].interval.last_nanoseconds >
                             survey->period.last_nanoseconds);
}

bool survey_work(Survey *survey, int64_t deadline_nanoseconds)
{
    for (const Sample *sample;
         !is_complete(survey) && (sample = monitor_advance(survey->monitor)) != NULL;) {
        if (sample_has_interval(sample)) {
            add_mark(survey, sample);
        } else {
            survey->standing.count = 0;
        }
        survey->knows_standing = true;
        if (clock_monotonic_nanoseconds() >= deadline_nanoseconds) {
            return true;
        }
    }
    return false;
}
