#include "diagnose/inquiry.h"

#include "base/clock.h"

#include <ctype.h>

bool reaches(const Inquiry *inquiry, Kind kind, double figure, double threshold)
{
    const bool stands = standing_has(inquiry->standing, kind);
    return figure >= threshold * (stands ? inquiry->limit->release_pct / 100 : 1);
}

static double number_now(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    return row != NULL ? reading_number(row, field) : sample_number(inquiry->latest, field);
}

bool persists(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold)
{
    if (!reaches(inquiry, kind, number_now(inquiry, row, field), threshold)) {
        return false;
    }
    Series series = recent_series(inquiry, row, field);
    const size_t count = series.buckets.count;
    size_t reached = 0;
    for (size_t index = 0; index < count; index++) {
        reached += reaches(inquiry, kind, bucket_mean(series.buckets.items[index]), threshold);
    }
    series_free(&series);
    return 2 * reached > count;
}

bool averages(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold)
{
    return reaches(inquiry, kind, number_now(inquiry, row, field), threshold) &&
           reaches(inquiry, kind, bucket_mean(recent_values(inquiry, row, field)), threshold);
}

const Sample *last_period(const Inquiry *inquiry, double seconds)
{
    const size_t intervals = window_count_within(inquiry->window, seconds);
    if (intervals <= 1) {
        return inquiry->latest;
    }
    for (size_t index = 0; index < inquiry->periods->count; index++) {
        if (inquiry->periods->items[index].intervals == intervals) {
            return inquiry->periods->items[index].sum;
        }
    }
    Sample *sum = window_period(inquiry->window, seconds);
    ARRAY_PUSH(inquiry->periods, (SummedPeriod){intervals, sum});
    return sum;
}

const Sample *recent_period(const Inquiry *inquiry)
{
    return last_period(inquiry, inquiry->limit->recent_seconds);
}

Series recent_series(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    return window_series(inquiry->window, row, field,
                         window_count_within(inquiry->window, inquiry->limit->recent_seconds));
}

Bucket recent_values(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    Series series = recent_series(inquiry, row, field);
    const Bucket values = series_whole(&series);
    series_free(&series);
    return values;
}

const Reading *recent_reading(const Inquiry *inquiry, const Reading *reading)
{
    const Reading *found =
        sample_find(recent_period(inquiry), reading->now->type, reading->now->key);
    return found != NULL ? found : reading;
}

Finding finding_begin(Kind kind, Severity severity, const char *subject)
{
    Finding finding = {kind, severity, .culprits = table_new(&culprit_table)};
    buffer_append_string(&finding.subject, subject != NULL ? subject : "?");
    return finding;
}

void finding_accuse(Finding *finding, int32_t pid, const char *name)
{
    if (!culprits_include(finding->culprits, pid)) {
        Row *culprit = table_append(finding->culprits);
        row_set_signed(culprit, CULPRIT_PID, pid);
        row_set_string(culprit, CULPRIT_NAME, name);
    }
}

void finding_acquit(Finding *finding)
{
    table_release(finding->culprits);
    finding->culprits = table_new(&culprit_table);
    finding->living_pid = 0;
}

void finding_cite_text(Finding *finding, const char *label, const char *text)
{
    if (text != NULL) {
        buffer_printf(&finding->evidence, "%s%s %s", finding->evidence.length > 0 ? ", " : "",
                      label, text);
    }
}

void finding_cite_number(Finding *finding, const char *label, Unit unit, double number)
{
    finding_cite_text(finding, label, isnan(number) ? NULL : QUANTITY(unit, number));
}

void finding_cite(Finding *finding, const char *label, const Reading *reading, const Field *field)
{
    finding_cite_number(finding, label, field->unit, reading_number(reading, field));
}

void finding_count_others(Finding *finding, size_t count, const char *noun)
{
    if (count > 1) {
        buffer_printf(&finding->summary, " The same goes for %zu more %s%s.", count - 1, noun,
                      count > 2 ? "s" : "");
    }
}

void finding_advise(Finding *finding, const char *advice)
{
    static const char placeholder[] = "PID";
    if (strstr(advice, placeholder) != NULL && finding->living_pid == 0) {
        return;
    }
    buffer_append_repeated(&finding->next, ' ', finding->next.length > 0);
    for (const char *found; (found = strstr(advice, placeholder)) != NULL;) {
        buffer_printf(&finding->next, "%.*s%d", (int)(found - advice), advice,
                      (int)finding->living_pid);
        advice = found + strlen(placeholder);
    }
    buffer_append_string(&finding->next, advice);
}

static void move_text(Row *row, ColumnId column, Buffer *text)
{
    row_set_string(row, column, buffer_string(text));
    buffer_free(text);
}

// A sentence may begin with "the machine", but a name such as "vda" keeps its case.
static void capitalise(Buffer *sentence)
{
    static const char *const words[] = {"the ", "this ", "cgroup "};
    for (size_t index = 0; index < LENGTH_OF(words); index++) {
        if (span_starts_with(buffer_span(sentence), words[index])) {
            sentence->bytes[0] = (char)toupper(sentence->bytes[0]);
        }
    }
}

void finding_report(const Inquiry *inquiry, Finding *finding)
{
    const int64_t now = sample_moment(inquiry->latest)->uptime_nanoseconds;
    capitalise(&finding->summary);
    Row *row = row_new(&finding_table, (Key){});
    row_set_string(row, FINDING_ID, finding_kinds[finding->kind].id);
    row_set(row, FINDING_SEVERITY, finding->severity);
    move_text(row, FINDING_SUBJECT, &finding->subject);
    move_text(row, FINDING_SUMMARY, &finding->summary);
    move_text(row, FINDING_EVIDENCE, &finding->evidence);
    move_text(row, FINDING_NEXT, &finding->next);
    row_set_children(row, FINDING_CULPRITS, finding->culprits);
    row_set_real(row, FINDING_MAGNITUDE, known_or_zero(finding->magnitude));
    row_set(row, FINDING_IS_LOGGED, finding->is_logged);
    row_set(row, FINDING_IS_TENTATIVE, finding->is_tentative);
    row_set_signed(row, FINDING_BEGAN,
                   now - nanoseconds_from_seconds(sample_seconds(inquiry->latest)));
    row_set_signed(row, FINDING_SEEN, now);
    standing_offer(inquiry->standing, row);
    row_release(row);
}
