#include "ui/report/html/page.h"

#include "analysis/checklist.h"
#include "base/clock.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/checklist.h"
#include "tables/finding.h"
#include "tables/task.h"
#include "ui/report/html/drawing.h"
#include "ui/report/html/style.h"
#include "ui/report/plain.h"
#include "ui/views/rows.h"
#include "ui/views/shortlist.h"

#include <stdlib.h>
#include <sys/param.h>

// The table of programs holds the first few by each of their fields.
enum { LEADERS_A_FIELD = 6 };

// Prints what `text` has gathered, and empties it.
static void append_gathered(Buffer *out, const char *before, Buffer *text)
{
    buffer_append_string(out, before);
    plain_append_markup(out, buffer_string(text));
    text->length = 0;
}

static void append_field(Buffer *out, const char *before, const Reading *row, const Field *field)
{
    if (reading_knows(row, field)) {
        buffer_append_string(out, before);
        plain_append_markup(out, reading_text(row, field));
    }
}

static void append_head(Buffer *out, const Digest *digest)
{
    const char *host = digest->hostname != NULL ? digest->hostname : "usetop";
    buffer_append_string(out, "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
                              "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
                              "<meta http-equiv=Content-Security-Policy "
                              "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    Buffer text = {};
    buffer_printf(&text, "%s, ", host);
    append_period(&text, digest->period);
    append_gathered(out, "<title>", &text);
    buffer_append_string(out, "</title>\n<style>\n");
    for (const char *const *piece = page_style; *piece != NULL; piece++) {
        buffer_append_string(out, *piece);
    }
    buffer_append_string(&text, host);
    append_gathered(out, "</style>\n<header><h1>", &text);
    append_period(&text, digest->period);
    buffer_printf(&text, " %s; ", zone_text(digest->period.last_nanoseconds).text);
    digest_append_coverage(&text, digest);
    append_gathered(out, "</h1><p>", &text);
    digest_append_machine(&text, digest);
    append_gathered(out, "<p>", &text);
    buffer_append_string(out, "</header>\n");
    buffer_free(&text);
}

static void append_verdict(Buffer *out, const HtmlPage *page, const Readings *findings,
                           const Sample *conclusion)
{
    const Reading *vital = conclusion != NULL ? vital_blind_spot(conclusion) : NULL;
    if (findings->count > 0) {
        buffer_printf(out, "<p class='verdict %s'>%zu finding%s</p>\n",
                      reading_text(&findings->items[0], &finding_severity), findings->count,
                      findings->count > 1 ? "s, the most important first" : "");
    } else if (vital != NULL) {
        append_field(out, "<p class='verdict unknown'>No verdict on ", vital, &blind_spot_subject);
        append_field(out, ": ", vital, &blind_spot_reason);
        buffer_append_string(out, "</p>\n");
    } else if (page->charts.knows_the_basics && coverage_has_gaps(&page->coverage)) {
        buffer_append_string(
            out, "<p class='verdict unknown'>Nothing was found to be wrong in what is ");
        coverage_append(out, &page->coverage);
        buffer_append_string(out, "</p>\n");
    } else if (page->charts.knows_the_basics) {
        buffer_append_string(out, "<p class='verdict ok'>Nothing was found to be wrong</p>\n");
    } else {
        buffer_append_string(out, "<p class='verdict unknown'>No verdict: the use of CPU or memory "
                                  "is unknown</p>\n");
    }
}

static void append_parties(Buffer *out, const char *lead, const Reading *finding, const Field *list)
{
    for (size_t index = 0; index < reading_child_count(finding, list); index++) {
        const Reading party = reading_child(finding, list, index);
        append_field(out, index == 0 ? lead : ", ", &party, &culprit_name);
        buffer_printf(out, " (%.0f)", reading_number(&party, &culprit_pid));
    }
}

static void append_finding(Buffer *out, const Axis *axis, const FindingMark *mark)
{
    const Reading *finding = mark->finding;
    const char *severity = reading_text(finding, &finding_severity);
    buffer_printf(
        out, "<article id=finding%zu class=%s><p class=number>%zu<p><span class=badge>%s</span>",
        mark->number, severity, mark->number, severity);
    append_field(out, " <small>", finding, &finding_id);
    append_field(out, ", a symptom of ", finding, &finding_cause);
    buffer_append_string(out, "; ");
    append_finding_times(out, finding);
    buffer_append_string(out, "</small>");
    append_field(out, "<p class=summary>", finding, &finding_summary);
    buffer_append_string(out, "<dl>");
    append_parties(out, "<dt>Culprits<dd>", finding, &finding_culprits);
    if (basis_to_tell(finding) != NULL) {
        append_field(out, "<dt>Basis<dd>", finding, &finding_basis);
    }
    append_parties(out, "<dt>Victims<dd>", finding, &finding_victims);
    append_field(out, "<dt>Evidence<dd>", finding, &finding_evidence);
    append_field(out, "<dt>Next<dd>", finding, &finding_next);
    buffer_append_string(out, "</dl>");
    draw_lane(out, axis, mark);
    buffer_append_string(out, "</article>\n");
}

typedef struct TopProgram {
    const Subject *program;
    double amount;
} TopProgram;

static int compare_leaders(const void *left_item, const void *right_item)
{
    const TopProgram *left = left_item;
    const TopProgram *right = right_item;
    return left->amount != right->amount ? COMPARE(right->amount, left->amount)
                                         : strcmp(left->program->name, right->program->name);
}

static const Field *const program_fields[] = {&task_cpu_pct, &task_res_bytes, &task_io_bytes_per_s};

static void append_program(Buffer *out, const Rollup *programs, const Subject *program)
{
    buffer_append_string(out, "<tr><td>");
    plain_append_markup(out, program->name);
    buffer_printf(out, "<td>%s",
                  format_quantity(UNIT_SECONDS, program->fields[0].bucket.seconds).text);
    for (size_t index = 0; index < LENGTH_OF(program_fields); index++) {
        const Field *field = program_fields[index];
        buffer_printf(out, "<td>%s<td>%s",
                      format_quantity(field->unit, rollup_mean(programs, program, field)).text,
                      format_quantity(field->unit, rollup_peak(programs, program, field)).text);
    }
}

static void append_programs(Buffer *out, const Rollup *programs)
{
    buffer_append_string(out,
                         "<div class=wide><table class='rows figures'><tr><th>over the whole "
                         "period<th>there for<th>CPU<th>peak<th>memory<th>peak<th>disk<th>peak");
    KeyMap listed = {};
    ARRAY_OF(TopProgram) leaders = {};
    for (size_t index = 0; index < LENGTH_OF(program_fields); index++) {
        leaders.count = 0;
        size_t cursor = 0;
        for (const Subject *program; (program = rollup_next(programs, &cursor)) != NULL;) {
            const double mean = rollup_mean(programs, program, program_fields[index]);
            if (mean > 0) {
                ARRAY_PUSH(&leaders, (TopProgram){program, mean});
            }
        }
        ARRAY_SORT(&leaders, compare_leaders);
        for (size_t rank = 0; rank < MIN(leaders.count, LEADERS_A_FIELD); rank++) {
            const Subject *program = leaders.items[rank].program;
            if (key_map_get(&listed, program->key) == NULL) {
                key_map_put(&listed, program->key, (void *)program);
                append_program(out, programs, program);
            }
        }
    }
    buffer_append_string(out, "</table></div>\n");
    free(leaders.items);
    key_map_free(&listed, NULL);
}

static bool is_of_programs(const Chart *chart)
{
    return chart->plan->leaders_by != NULL && is_task_table(chart->plan->leaders_by->table);
}

// Those of the programs, or all the others.
static void append_charts(Buffer *out, Charts *charts, const Marks *marks, bool of_programs)
{
    for (Chart *chart = charts->all; chart < charts->all + CHART_COUNT; chart++) {
        if (is_of_programs(chart) != of_programs ||
            (chart->plan->is_optional && isnan(line_peak(&chart->lines[0])))) {
            continue;
        }
        if (chart->plan->heading != NULL) {
            buffer_printf(out, "<h2>%s</h2>\n", chart->plan->heading);
        }
        draw_chart(out, &charts->axis, chart, marks);
    }
}

static void append_checklist(Buffer *out, const Sample *conclusion)
{
    const Readings *steps = sample_table(conclusion, &step_table);
    buffer_append_string(out, "<h2>Checklist</h2><table class=rows>");
    for (const Reading *step = steps->items; step < steps->items + steps->count; step++) {
        const char *verdict = reading_text(step, &step_verdict);
        buffer_printf(out, "<tr><td class='badge %s'>%s", verdict, verdict);
        append_field(out, "<td class=name>", step, &step_name);
        append_field(out, "<td>", step, &step_figures);
    }
    buffer_append_string(out, "</table>\n");
}

static void append_blind_spots(Buffer *out, const Table *spots)
{
    buffer_append_string(out, table_count(spots) > 0 ? "<h2>Not checked</h2>" : "");
    for (size_t index = 0; index < table_count(spots); index++) {
        const Reading spot = {.now = spots->rows.items[index]};
        append_field(out, "<p class=empty><b>", &spot, &blind_spot_subject);
        buffer_append_string(out, "</b>");
        append_field(out, " ", &spot, &blind_spot_reason);
        append_field(out, "; ", &spot, &blind_spot_advice);
        buffer_append_string(out, "</p>\n");
    }
}

static void append_foot(Buffer *out, const HtmlPage *page)
{
    const double bucket_seconds = page->charts.axis.bucket_nanoseconds / NANOSECONDS_PER_SECOND;
    buffer_append_string(out, "<footer>");
    if (bucket_seconds * (double)page->digest.samples > page->digest.seconds) {
        buffer_printf(out, "A line is the mean of each %s, and the shade behind it their peak. ",
                      format_quantity(UNIT_SECONDS, bucket_seconds).text);
    }
    buffer_append_string(out,
                         "A bar above a chart is a finding, and a grey stretch has no samples. A "
                         "program is all processes of one name, and a legend's mean covers the "
                         "time for which its line is drawn. Made by usetop " PACKAGE_VERSION
                         ".</footer>\n</html>\n");
}

void page_append(Buffer *out, HtmlPage *page, const Sample *conclusion)
{
    Charts *charts = &page->charts;
    digest_finish(&page->digest);
    const Readings *findings = conclusion != NULL ? sample_table(conclusion, &finding_table)
                                                  : digest_findings(&page->digest);
    Marks marks = {};
    Shortlist shortlist = {};
    for (size_t index = 0; index < findings->count; index++) {
        const Reading *finding = &findings->items[index];
        if (shortlist_takes(&shortlist, finding)) {
            const FindingMark mark = {finding, marks.count + 1};
            ARRAY_PUSH(&marks, mark);
        }
    }
    append_head(out, &page->digest);
    draw_shared_shapes(out, charts, &marks);
    append_verdict(out, page, findings, conclusion);
    for (size_t index = 0; index < marks.count; index++) {
        append_finding(out, &charts->axis, &marks.items[index]);
    }
    if (marks.count < findings->count) {
        buffer_append_string(out, "<p>Not listed: ");
        shortlist_append_rest(out, &shortlist);
    }
    append_charts(out, charts, &marks, true);
    if (rollup_seconds(charts->programs) > 0) {
        append_programs(out, charts->programs);
    }
    if (conclusion != NULL) {
        append_checklist(out, conclusion);
    }
    append_charts(out, charts, &marks, false);
    append_blind_spots(out, page->blind_spots);
    append_foot(out, page);
    free(marks.items);
}
