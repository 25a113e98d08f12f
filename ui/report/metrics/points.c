#include "ui/report/metrics/points.h"

#include "diagnose/kinds.h"
#include "model/format.h"
#include "tables/finding.h"

#include <stdlib.h>

// A time that fell by more than this began anew.
static const double most_jitter_seconds = 3;

typedef struct RowLabels {
    Buffer text;
    uint64_t hash;
} RowLabels;

typedef struct MonotonicCounter {
    double given;
    double wrapped; // what the counter has lost by wrapping, which is added to it
} MonotonicCounter;

struct Points {
    const Families *families;
    PointSink sink;
    ARRAY_OF(RowLabels) rows; // their buffers are used again
    Buffer scratch;
    // By series: one for each counter that can fall, in this sample and the one before.
    KeyMap counters;
    KeyMap counters_before;
};

Points *points_new(const Families *families, PointSink sink)
{
    Points *points = NEW(Points);
    *points = (Points){families, sink};
    return points;
}

void points_free(Points *points)
{
    for (size_t index = 0; index < points->rows.count; index++) {
        buffer_free(&points->rows.items[index].text);
    }
    free(points->rows.items);
    buffer_free(&points->scratch);
    key_map_free(&points->counters, free);
    free(points);
}

static void add_labels(Buffer *labels, const Reading *row, const FieldList *fields)
{
    for (size_t index = 0; index < fields->count; index++) {
        const Field *field = fields->items[index];
        NumberText storage;
        if (reading_knows(row, field)) {
            labels_add(labels, field->name, format_field(row, field, &storage));
        }
    }
}

static RowLabels *begin_labels(Points *points, size_t index)
{
    if (index == points->rows.count) {
        ARRAY_PUSH(&points->rows, (RowLabels){});
    }
    points->rows.items[index].text.length = 0;
    return &points->rows.items[index];
}

// Two rows can have one name, and a series that comes twice spoils a whole scrape.
// `counts` holds how often each list of labels has come, in place of a pointer.
static void end_labels(RowLabels *labels, KeyMap *counts)
{
    const Key key = {span_hash(buffer_span(&labels->text))};
    const uintptr_t count = (uintptr_t)key_map_get(counts, key) + 1;
    key_map_put(counts, key, (void *)count); // NOLINT(performance-no-int-to-ptr)
    labels->hash = key.major;
    if (count > 1) {
        labels_add(&labels->text, "duplicate", format_number(UNIT_ID, (double)count).text);
        labels->hash = span_hash(buffer_span(&labels->text));
    }
}

static void give(const Points *points, size_t family, RowLabels *labels, double value)
{
    if (!isnan(value)) {
        const Point point = {family, buffer_span(&labels->text), labels->hash, value};
        points->sink.take(points->sink.context, &point);
    }
}

static void give_scratch(Points *points, size_t family, double value)
{
    const Span labels = buffer_span(&points->scratch);
    points->sink.take(points->sink.context, &(Point){family, labels, span_hash(labels), value});
    points->scratch.length = 0;
}

// A CPU's idle and iowait times can fall a little.
static double without_jitter(const MonotonicCounter *last, const Reading *row, double now)
{
    const bool is_jitter =
        row->before != NULL && last->given > now && last->given - now <= most_jitter_seconds;
    return is_jitter ? last->given : now;
}

// The evaluator tells a wrap, which has a rise, from a reset.
static double without_wraps(MonotonicCounter *last, const Reading *row, ColumnId column, double now)
{
    if (now + last->wrapped < last->given) {
        const double rise = row->before != NULL ? reading_delta(row, column) : NAN;
        last->wrapped = isnan(rise) ? 0 : last->given + rise - now;
    }
    return now + last->wrapped;
}

// Prometheus takes any fall for a restart from zero, and then gets that interval's rate wrong.
static double steady_counter(Points *points, Key series, const Reading *row, ColumnId column)
{
    const double now = reading_current(row, column);
    const bool can_wrap = row->now->type->columns[column].kind == COUNTER32;
    if (!can_wrap && row->now->type->columns[column].unit != RAW_TICKS) {
        return now;
    }
    MonotonicCounter *last = key_map_remove(&points->counters_before, series);
    last = last != NULL ? last : NEW(MonotonicCounter);
    key_map_put(&points->counters, series, last);
    last->given = can_wrap ? without_wraps(last, row, column, now) : without_jitter(last, row, now);
    return last->given;
}

static double gauge_value(const FamilyGroup *group, const Reading *row, const Field *field)
{
    // Without its earlier row, a formula that needs an interval gives nothing.
    const Reading alone = {row->sample, row->now};
    const double value = reading_number(group->gives_rates ? row : &alone, field);
    return field->unit == UNIT_PERCENT ? value / 100 : value;
}

static void give_family(Points *points, const FamilyGroup *group, size_t id, const RowList *rows)
{
    const Family *family = &points->families->all.items[id];
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = rows->items[index];
        RowLabels *labels = &points->rows.items[index];
        if (family->source == FAMILY_OF_COUNTER) {
            const Key series = {labels->hash, id};
            give(points, id, labels, steady_counter(points, series, row, family->column));
        } else if (family->source == FAMILY_OF_FIELD) {
            give(points, id, labels, gauge_value(group, row, family->field));
        } else {
            buffer_append(&points->scratch, labels->text.bytes, labels->text.length);
            add_labels(&points->scratch, row, &group->texts);
            give_scratch(points, id, 1);
        }
    }
}

static void give_table(Points *points, const FamilyGroup *group, const RowList *rows)
{
    KeyMap counts = {};
    for (size_t index = 0; index < rows->count; index++) {
        RowLabels *labels = begin_labels(points, index);
        add_labels(&labels->text, rows->items[index], &group->labels);
        end_labels(labels, &counts);
    }
    key_map_free(&counts, NULL);
    for (size_t id = group->first; id < group->first + group->count; id++) {
        give_family(points, group, id, rows);
    }
}

// Every kind has a series at all times, so that an alert ends when its finding does.
static void give_severities(Points *points, size_t family, const RowList *findings)
{
    double severities[KIND_COUNT + 1] = {};
    for (size_t index = 0; index < findings->count; index++) {
        const Row *finding = findings->items[index]->now;
        double *severity = &severities[kind_with_id(row_text(finding, FINDING_ID))];
        *severity = fmax(*severity, (double)row_number(finding, FINDING_SEVERITY) + 1);
    }
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        labels_add(&points->scratch, "id", finding_kinds[kind].id);
        give_scratch(points, family, severities[kind]);
    }
}

static void give_findings(Points *points, size_t family, const RowList *findings)
{
    const Field *fields[] = {&finding_id, &finding_severity, &finding_subject};
    KeyMap counts = {};
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = findings->items[index];
        RowLabels *labels = begin_labels(points, 0);
        add_labels(&labels->text, finding, &(FieldList){fields, LENGTH_OF(fields)});
        if (reading_child_count(finding, &finding_culprits) > 0) {
            const Reading culprit = reading_child(finding, &finding_culprits, 0);
            labels_add(&labels->text, "culprit", reading_text(&culprit, &culprit_name));
            labels_add(&labels->text, "container", reading_text(&culprit, &culprit_container));
            labels_add(&labels->text, "pod", reading_text(&culprit, &culprit_pod));
        }
        end_labels(labels, &counts);
        give(points, family, labels, 1);
    }
    key_map_free(&counts, NULL);
}

void points_of_sample(Points *points, Report *report, const Sample *sample)
{
    points->counters_before = points->counters;
    points->counters = (KeyMap){};
    for (size_t index = 0; index < points->families->groups.count; index++) {
        const FamilyGroup *group = &points->families->groups.items[index];
        const RowList *rows = &report_rows(report, group->section, sample)->rows;
        if (group->section->query.table != &finding_table) {
            give_table(points, group, rows);
        } else if (sample_has_interval(sample)) {
            give_severities(points, group->first + FAMILY_OF_SEVERITIES, rows);
            give_findings(points, group->first + FAMILY_OF_FINDINGS, rows);
        }
    }
    key_map_free(&points->counters_before, free);
}
