#include "ui/probes/page.h"

#include "base/safe_text.h"
#include "model/format.h"
#include "tables/probes/note.h"
#include "ui/report/text/text.h"
#include "ui/views/paragraph.h"

#include <sys/param.h>

// A file or pipe has none, so names there stay whole.
static bool has_edge(const ProbePage *page)
{
    return page->report->options->width != 0 || output_columns(&page->report->output) != 0;
}

void page_finish_line(ProbePage *page, size_t used_columns, Span text)
{
    const size_t room = has_edge(page) ? page->width - MIN(page->width, used_columns) : SIZE_MAX;
    safe_text_append(page->out, text, room);
    buffer_append_byte(page->out, '\n');
}

static void append_line(ProbePage *page, const Layout *layout, size_t row)
{
    layout_append_line(page->out, layout, row);
    buffer_append_byte(page->out, '\n');
    output_flush_if_full(&page->report->output);
}

static const Section *section_of(const Report *report, const TableType *table)
{
    for (size_t index = 0; index < report->sections.count; index++) {
        if (report->sections.items[index].query.table == table) {
            return &report->sections.items[index];
        }
    }
    return NULL;
}

void page_append_table_with(ProbePage *page, const TableType *table,
                            void (*after_row)(ProbePage *, const Layout *, const Reading *row))
{
    const Section *section = section_of(page->report, table);
    if (section == NULL || sample_table(page->sample, table)->count == 0) {
        return;
    }
    const Selection *selection = report_rows(page->report, section, page->sample);
    if (selection->rows.count == 0) {
        return;
    }
    Layout layout = {};
    layout_fit(&layout,
               &(LayoutRequest){section->fields.items, section->fields.count, selection->rows.items,
                                selection->rows.count, page->width});
    if (!has_edge(page)) {
        LayoutColumn *last = &layout.columns.items[layout.columns.count - 1];
        last->width = MAX(last->width, last->widest);
    }
    buffer_append_byte(page->out, '\n');
    append_line(page, &layout, TITLE_ROW);
    for (size_t index = 0; index < selection->rows.count; index++) {
        append_line(page, &layout, index);
        if (after_row != NULL) {
            after_row(page, &layout, selection->rows.items[index]);
        }
    }
    if (selection->matched > selection->rows.count) {
        const double hidden = (double)(selection->matched - selection->rows.count);
        buffer_printf(page->out, "(%s more; --top N shows them)\n",
                      format_quantity(UNIT_COUNT, hidden).text);
    }
    layout_free(&layout);
}

void page_append_table(ProbePage *page, const TableType *table)
{
    page_append_table_with(page, table, NULL);
}

void page_append_summary(ProbePage *page, void (*append_words)(Buffer *, const Sample *))
{
    Buffer words = {};
    append_words(&words, page->sample);
    if (words.length > 0) {
        paragraph_append(page->out, buffer_string(&words), 0, page->width);
    }
    buffer_free(&words);
}

static void append_every_table(ProbePage *page)
{
    for (size_t index = 0; index < page->report->sections.count; index++) {
        const TableType *table = page->report->sections.items[index].query.table;
        if (table != &note_table) {
            page_append_table(page, table);
        }
    }
}

void page_write(Report *report, const Sample *sample, const char *heading,
                void (*write_lead)(ProbePage *), void (*write_body)(ProbePage *))
{
    ProbePage page = {report, sample, &report->output.buffer,
                      text_width(report->options, &report->output)};
    if (write_lead != NULL) {
        write_lead(&page);
    }
    paragraph_append(page.out, heading, 0, page.width);
    (write_body != NULL ? write_body : append_every_table)(&page);
    const Readings *notes = sample_table(sample, &note_table);
    buffer_append(page.out, "\n", notes->count > 0);
    for (size_t index = 0; index < notes->count; index++) {
        paragraph_append(page.out, reading_text(&notes->items[index], &note_text), 0, page.width);
    }
}

void page_drop_unknown_lines(ProbePage *page)
{
    for (size_t index = 0; index < page->report->sections.count; index++) {
        shown_remove_unknown_lines(&page->report->sections.items[index].fields, page->sample);
    }
}

void page_drop_last_column(ProbePage *page, const Field *stack)
{
    for (size_t index = 0; index < page->report->sections.count; index++) {
        ShownFields *shown = &page->report->sections.items[index].fields;
        if (shown->count > 0 && shown->items[shown->count - 1].field == stack) {
            shown->count--;
        }
    }
}

void page_append_stack(ProbePage *page, const Layout *layout, const char *stack)
{
    const size_t indent = layout->columns.items[0].start + layout->columns.items[0].width;
    buffer_printf(page->out, "%*s  in ", (int)indent, "");
    page_finish_line(page, indent + strlen("  in "), span_of(stack));
}
