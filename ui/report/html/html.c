// Gathers the samples of a whole period, and writes one page at its end.
#include "analysis/checklist.h"
#include "tables/checklist.h"
#include "tables/irq.h"
#include "tables/task.h"
#include "ui/report/formats.h"
#include "ui/report/html/page.h"

#include <stdlib.h>

static TableSet page_tables(const Options *)
{
    return usual_tables() & ~(table_bit(&thread_table) | table_bit(&irq_cpu_table));
}

static bool check_options(const Options *options, Error *error)
{
    bool shapes_rows = options->tables.count + options->fields.count > 0 || chooses_tasks(options);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        shapes_rows |= options->filters[id] != NULL || options->orders[id].field != NULL;
    }
    return !shapes_rows ||
           fail(error, "an html page always shows the whole machine, so it takes no "
                       "option that chooses tables, fields or rows");
}

static void *open_page(Report *)
{
    HtmlPage *page = NEW(HtmlPage);
    page->digest = digest_new();
    charts_open(&page->charts);
    return page;
}

static void note_blind_spots(HtmlPage *page, const Sample *sample)
{
    table_release(page->blind_spots);
    // A check's conclusion has more of them than its figures show.
    const Readings *given = sample_table(sample, &blind_spot_table);
    Table *spots = given->is_present ? table_new(&blind_spot_table) : blind_spots_of(sample);
    for (size_t index = 0; index < given->count; index++) {
        ARRAY_PUSH(&spots->rows, row_retain(given->items[index].now));
    }
    page->blind_spots = spots;
}

static void add_sample(HtmlPage *page, const Sample *sample)
{
    digest_add(&page->digest, sample);
    charts_add(&page->charts, sample);
}

static void observe_sample(Report *report, const Sample *sample)
{
    HtmlPage *page = report->state;
    page->awaits_conclusion = true;
    add_sample(page, sample);
}

static void end_page(Report *report, const Sample *conclusion)
{
    HtmlPage *page = report->state;
    page->coverage = report->coverage;
    if (page->digest.samples > 0) {
        page_append(&report->output.buffer, page, conclusion);
    } else {
        fail(&report->failure, "there is nothing to draw: a page takes two snapshots in a row");
    }
}

static void write_sample(Report *report, const Sample *sample)
{
    HtmlPage *page = report->state;
    note_blind_spots(page, sample);
    if (page->awaits_conclusion) {
        end_page(report, sample);
    } else {
        add_sample(page, sample);
    }
}

static void close_page(Report *report)
{
    HtmlPage *page = report->state;
    if (!page->awaits_conclusion && report->written > 0) {
        end_page(report, NULL);
    }
    table_release(page->blind_spots);
    digest_free(&page->digest);
    charts_close(&page->charts);
    free(page);
}

const Format html_format = {
    "html",
    .usual_tables = page_tables,
    .check_options = check_options,
    .open = open_page,
    .observe = observe_sample,
    .write = write_sample,
    .close = close_page,
};
