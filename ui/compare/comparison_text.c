#include "base/safe_text.h"
#include "model/format.h"
#include "tables/finding.h"
#include "ui/compare/comparison.h"
#include "ui/report/text/text.h"
#include "ui/views/paragraph.h"
#include "ui/views/shortlist.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    FIGURE_COLUMNS = 11,
    LEAST_NAME_COLUMNS = 20,
};

// Prints what `text` has gathered, and empties it.
static void end_paragraph(Buffer *out, const char *label, Buffer *text, size_t width)
{
    text_append_labelled(out, label, buffer_string(text), width);
    text->length = 0;
}

static void append_side(Buffer *out, const Side *side, size_t width)
{
    const Digest *digest = &side->digest;
    Buffer text = {};
    append_period(&text, digest->period);
    buffer_append_string(&text, "; ");
    digest_append_coverage(&text, digest);
    end_paragraph(out, side->label, &text, width);
    buffer_printf(&text, "%s: ", digest->hostname != NULL ? digest->hostname : side->path);
    digest_append_machine(&text, digest);
    end_paragraph(out, "", &text, width);
    buffer_free(&text);
}

static void name_change(Buffer *name, const MeasureChange *change)
{
    name->length = 0;
    if (change->subject != NULL) {
        buffer_printf(name, "%s: ", change->subject);
    }
    buffer_append_string(name, change->measure->label);
}

static NumberText describe_change(const MeasureChange *change)
{
    const Unit unit = change->measure->field->unit;
    const double rise = change->means[1] - change->means[0];
    NumberText result = {"same"};
    if (!change->is_present[0] || !change->is_present[1]) {
        result = change->is_present[1] ? (NumberText){"new"} : (NumberText){"gone"};
    } else if (rise != 0) {
        snprintf(result.text, sizeof result.text, "%c%.24s", rise > 0 ? '+' : '-',
                 format_quantity(unit, fabs(rise)).text);
    }
    return result;
}

static void append_figures(Buffer *out, const MeasureChange *change, const double values[2])
{
    for (size_t side = 0; side < 2; side++) {
        const NumberText text = format_quantity(change->measure->field->unit, values[side]);
        buffer_printf(out, " %*s", FIGURE_COLUMNS - 1, change->is_present[side] ? text.text : "");
    }
}

// The end of a long name is cut, and never what is measured.
static void append_name(Buffer *out, const MeasureChange *change, size_t columns)
{
    const char *label = change->measure->label;
    size_t used = strlen(label);
    if (change->subject != NULL) {
        const Span subject = span_of(change->subject);
        const size_t room = MAX(columns, used + 6) - used - 2;
        const bool is_cut = safe_text_columns(subject) > room;
        used += safe_text_append(out, subject, room - is_cut) + is_cut + 2;
        buffer_append_string(out, is_cut ? "+: " : ": ");
    }
    buffer_append_string(out, label);
    buffer_append_repeated(out, ' ', MAX(columns, used) - used);
}

typedef struct ComparisonLayout {
    size_t limit;
    size_t name_columns;
    bool shows_peaks;
} ComparisonLayout;

static ComparisonLayout lay_out(const Comparison *comparison, size_t limit, size_t width)
{
    const Changes *lists[] = {&comparison->resources, &comparison->programs};
    size_t longest = LEAST_NAME_COLUMNS;
    Buffer name = {};
    for (size_t list = 0; list < LENGTH_OF(lists); list++) {
        for (size_t index = 0; index < MIN(lists[list]->count, limit); index++) {
            name_change(&name, &lists[list]->items[index]);
            longest = MAX(longest, safe_text_columns(buffer_span(&name)));
        }
    }
    buffer_free(&name);
    const size_t mean_columns = 3 * FIGURE_COLUMNS + 1;
    const size_t peak_columns = 2 * (size_t)FIGURE_COLUMNS;
    const size_t room = MAX(width, mean_columns + LEAST_NAME_COLUMNS) - mean_columns;
    return (ComparisonLayout){limit, MIN(longest, room), longest + peak_columns <= room};
}

static void append_changes(Buffer *out, const char *title, const Changes *changes,
                           ComparisonLayout layout)
{
    if (changes->count == 0) {
        return;
    }
    buffer_printf(out, "\n%-*s%*s%*s %*s", (int)layout.name_columns, title, FIGURE_COLUMNS, "A",
                  FIGURE_COLUMNS, "B", FIGURE_COLUMNS, "CHANGE");
    if (layout.shows_peaks) {
        buffer_printf(out, "%*s%*s", FIGURE_COLUMNS, "PEAK A", FIGURE_COLUMNS, "PEAK B");
    }
    buffer_append_byte(out, '\n');
    for (size_t index = 0; index < MIN(changes->count, layout.limit); index++) {
        const MeasureChange *change = &changes->items[index];
        append_name(out, change, layout.name_columns);
        append_figures(out, change, change->means);
        buffer_printf(out, " %*s", FIGURE_COLUMNS, describe_change(change).text);
        if (layout.shows_peaks) {
            append_figures(out, change, change->peaks);
        }
        end_line(out);
    }
    if (changes->count > layout.limit) {
        buffer_printf(out, "and %zu more; --top shows them\n", changes->count - layout.limit);
    }
}

// "disk sdb; programs backup, gzip and 3 more"
static void list_unmatched(Buffer *text, const UnmatchedSubjects *unmatched, size_t limit)
{
    for (size_t first = 0, end = 0; first < unmatched->count; first = end) {
        const Topic *topic = unmatched->items[first].topic;
        while (end < unmatched->count && unmatched->items[end].topic == topic) {
            end++;
        }
        const size_t count = end - first;
        buffer_printf(text, "%s%s%s", first > 0 ? "; " : "", topic->noun, count > 1 ? "s" : "");
        for (size_t index = 0; index < MIN(count, limit); index++) {
            buffer_printf(text, "%s %s", index > 0 ? "," : "",
                          unmatched->items[first + index].name);
        }
        if (count > limit) {
            buffer_printf(text, " and %zu more", count - limit);
        }
    }
}

static void list_steady(Buffer *text, const Changes *steady)
{
    for (size_t index = 0; index < steady->count; index++) {
        const MeasureChange *change = &steady->items[index];
        const Unit unit = change->measure->field->unit;
        buffer_printf(text, "%s%s %s and %s", index > 0 ? "; " : "", change->measure->label,
                      format_quantity(unit, change->means[0]).text,
                      format_quantity(unit, change->means[1]).text);
    }
}

static void list_unknown(Buffer *text, const Changes *unknown, size_t side)
{
    const Topic *previous = NULL;
    for (size_t index = 0; index < unknown->count; index++) {
        const MeasureChange *change = &unknown->items[index];
        if (change->is_present[side]) {
            continue;
        }
        const bool is_new_topic = change->topic != previous;
        buffer_append_string(text, previous == NULL ? "" : is_new_topic ? "; " : ", ");
        if (is_new_topic && change->topic->named_by != NULL) {
            buffer_printf(text, "of %ss: ", change->topic->noun);
        }
        buffer_append_string(text, change->measure->label);
        previous = change->topic;
    }
}

static void append_remarks(Buffer *out, const Comparison *comparison, size_t limit, size_t width)
{
    Buffer remarks = {};
    Buffer text = {};
    list_unmatched(&text, &comparison->appeared, limit);
    end_paragraph(&remarks, "Appeared", &text, width);
    list_unmatched(&text, &comparison->vanished, limit);
    end_paragraph(&remarks, "Vanished", &text, width);
    list_steady(&text, &comparison->steady);
    end_paragraph(&remarks, "Steady", &text, width);
    for (size_t side = 0; side < 2; side++) {
        list_unknown(&text, &comparison->unknown, side);
        end_paragraph(&remarks, side == 0 ? "Not in A" : "Not in B", &text, width);
    }
    buffer_append(out, "\n", remarks.length > 0);
    buffer_append(out, remarks.bytes, remarks.length);
    buffer_free(&text);
    buffer_free(&remarks);
}

static bool has_finding_like(const Readings *findings, const Reading *finding)
{
    const Key identity = finding_identity(finding->now);
    for (size_t index = 0; index < findings->count; index++) {
        if (key_equals(finding_identity(findings->items[index].now), identity)) {
            return true;
        }
    }
    return false;
}

static void append_findings(Buffer *out, const Side *side, const Side *other, size_t width)
{
    const Readings *findings = digest_findings(&side->digest);
    Shortlist shortlist = {};
    buffer_printf(out, "\n%s in %s\n", findings->count > 0 ? "Findings" : "No findings",
                  side->label);
    Buffer text = {};
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = &findings->items[index];
        if (!shortlist_takes(&shortlist, finding)) {
            continue;
        }
        text_append_labelled(out, text_severity_label(finding),
                             reading_text(finding, &finding_summary), width);
        const bool is_in_both = has_finding_like(digest_findings(&other->digest), finding);
        buffer_printf(&text, "%s, %s in %s; ", reading_text(finding, &finding_id),
                      is_in_both ? "also" : "not", other->label);
        append_finding_times(&text, finding);
        end_paragraph(out, "", &text, width);
    }
    shortlist_append_rest(&text, &shortlist);
    text_append_labelled(out, "Not listed", buffer_string(&text), width);
    buffer_free(&text);
}

void comparison_append_text(Buffer *out, const Comparison *comparison, size_t limit, size_t width)
{
    const Side *sides = comparison->sides;
    append_side(out, &sides[0], width);
    append_side(out, &sides[1], width);
    const ComparisonLayout layout = lay_out(comparison, limit, width);
    append_changes(out, "RESOURCES", &comparison->resources, layout);
    append_changes(out, "PROGRAMS", &comparison->programs, layout);
    if (comparison->resources.count + comparison->programs.count == 0) {
        buffer_append_string(out, "\nNothing that both periods know changed much.\n");
    }
    append_remarks(out, comparison, limit, width);
    append_findings(out, &sides[0], &sides[1], width);
    append_findings(out, &sides[1], &sides[0], width);
}
