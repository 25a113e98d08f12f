// Batch text: a screen or some tables, for people.
#include "ui/report/text/text.h"

#include "base/safe_text.h"
#include "model/format.h"
#include "tables/finding.h"
#include "ui/report/formats.h"
#include "ui/report/text/checklist.h"
#include "ui/report/text/reasons.h"
#include "ui/views/arranged.h"
#include "ui/views/layout.h"
#include "ui/views/memory_lines.h"
#include "ui/views/screens.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>
#include <sys/param.h>

enum { PAGE_COLUMNS = 120, GRID_VALUE_COLUMNS = 5, GRID_GAP = 4 };

typedef struct TextPage {
    Layout *layouts; // one for each section
    KeyMap told_reasons;
    size_t width;
    Gaps gaps; // in this sample
} TextPage;

size_t text_width(const Options *options, const Output *output)
{
    const size_t width = options->width != 0 ? options->width : output_columns(output);
    return width != 0 ? width : PAGE_COLUMNS;
}

static void note_gaps(TextPage *page, const Layout *layout, const TableType *table)
{
    for (size_t index = 0; index < layout->columns.count; index++) {
        const LayoutColumn *column = &layout->columns.items[index];
        if (column->has_unknown) {
            const Field *over = column->field->over;
            page->gaps.tables |= table_bit(over != NULL ? over->table : table);
            page->gaps.has_delays |= field_is_delay(column->field);
        }
    }
}

static void write_line(Report *report, const Layout *layout, size_t row, Span lead)
{
    layout_append_led_line(&report->output.buffer, layout, row, lead);
    buffer_append_byte(&report->output.buffer, '\n');
    output_flush_if_full(&report->output);
}

// In ASCII, as ps draws them. Deep rows lose their outer levels.
static Span branches_text(const Branch *branch, size_t most_levels, Buffer *storage)
{
    static const char *const texts[] = {[TREE_LINE_NONE] = "   ",
                                        [TREE_LINE_TRUNK] = "|  ",
                                        [TREE_LINE_FORK] = "|- ",
                                        [TREE_LINE_LAST] = "`- "};
    TreeLine tree_lines[MAX_TREE_LINES];
    const size_t count = branch_tree_lines(branch, most_levels, tree_lines);
    storage->length = 0;
    for (size_t index = 0; index < count; index++) {
        buffer_append_string(storage, texts[tree_lines[index]]);
    }
    return buffer_span(storage);
}

static void write_lines(Report *report, const Layout *layout, const LayoutRequest *request)
{
    const Selection *selection = &report->selection;
    const size_t room = layout->columns.items[layout->columns.count - 1].width;
    Buffer storage = {};
    write_line(report, layout, TITLE_ROW, (Span){});
    for (size_t index = 0; index < request->row_count; index++) {
        const Span lead = selection->branches.count > 0
                              ? branches_text(selection->branches.items[index],
                                              room * 2 / 3 / TREE_LINE_COLUMNS, &storage)
                              : (Span){};
        write_line(report, layout, index, lead);
    }
    buffer_free(&storage);
}

// Titles and values side by side, in cells of one size.
static void write_grid(Buffer *out, Layout *layout, const Reading *row, size_t width)
{
    size_t title_width = 0;
    size_t value_width = 0;
    for (size_t index = 0; index < layout->columns.count; index++) {
        const LayoutColumn *column = &layout->columns.items[index];
        title_width = MAX(title_width, strlen(column->field->title) + 1);
        value_width = MAX(value_width,
                          safe_text_columns(span_of(layout_cell_text(layout, row, column->field))));
    }
    value_width = MAX(value_width, GRID_VALUE_COLUMNS);
    const size_t across = MAX((width + GRID_GAP) / (title_width + value_width + GRID_GAP), 1);
    for (size_t index = 0; index < layout->columns.count; index++) {
        const Field *field = layout->columns.items[index].field;
        const Span value = span_of(layout_cell_text(layout, row, field));
        buffer_printf(out, "%-*s", (int)title_width, field->title);
        buffer_append_repeated(out, ' ', value_width - safe_text_columns(value));
        safe_text_append(out, value, SIZE_MAX);
        const bool ends_line = (index + 1) % across == 0 || index + 1 == layout->columns.count;
        buffer_append_repeated(out, ends_line ? '\n' : ' ', ends_line ? 1 : GRID_GAP);
    }
}

// A lone row loses no column to a narrow page: it becomes a grid.
static void write_only_row(Report *report, const Section *section, Layout *layout)
{
    TextPage *page = report->state;
    const LayoutRequest request = {section->fields.items, section->fields.count,
                                   report->selection.rows.items, 1, SIZE_MAX};
    layout_fit(layout, &request);
    note_gaps(page, layout, section->query.table);
    const LayoutColumn *last = &layout->columns.items[layout->columns.count - 1];
    if (last->start + last->width <= page->width) {
        write_lines(report, layout, &request);
    } else {
        write_grid(&report->output.buffer, layout, request.rows[0], page->width);
    }
}

static void write_rows(Report *report, const Section *section, Layout *layout, const Sample *sample)
{
    TextPage *page = report->state;
    // A file or pipe has no edge, so nothing there is cut or dropped that was not asked to be.
    const bool has_edge = report->options->width != 0 || output_columns(&report->output) != 0;
    ShownFields fields = {};
    shown_add(&fields, section->fields.items, section->fields.count);
    if (!section->has_named_fields) {
        fit_container_columns(&fields, &section->query, sample);
    }
    const LayoutRequest request = {
        .fields = fields.items,
        .field_count = fields.count,
        .rows = report->selection.rows.items,
        .row_count = report->selection.rows.count,
        .width = has_edge ? page->width : SIZE_MAX,
        .has_long_text = query_is_arranged(&section->query),
    };
    layout_fit(layout, &request);
    LayoutColumn *last = &layout->columns.items[layout->columns.count - 1];
    if (!has_edge && report->selection.branches.count > 0 && last->is_left_aligned) {
        last->width = INT32_MAX;
    }
    note_gaps(page, layout, section->query.table);
    write_lines(report, layout, &request);
    free(fields.items);
}

// Leaves the rows in the report's selection, and returns how many idle devices it left out.
static size_t select_rows(Report *report, const Section *section, const Sample *sample)
{
    const Readings *readings = sample_table(sample, section->query.table);
    const bool hides_idle = is_device_table(section->query.table) && readings->seconds > 0 &&
                            !report->options->shows_idle_devices;
    Section shown = *section;
    shown.query.only_active |= hides_idle;
    const size_t matched = report_rows(report, &shown, sample)->matched;
    const bool is_whole = section->query.keeps == NULL && section->query.filter == NULL;
    return hides_idle && is_whole ? readings->count - matched : 0;
}

static void write_section(Report *report, const Section *section, Layout *layout,
                          const Sample *sample)
{
    TextPage *page = report->state;
    Buffer *out = &report->output.buffer;
    const TableType *table = section->query.table;
    if (report->screen != NULL && is_rare_table(table) && sample_table(sample, table)->count == 0) {
        return;
    }
    const size_t idle = select_rows(report, section, sample);
    const size_t count = report->selection.rows.count;
    // Tasks that are hidden leave no unknown cell to ask about, so their reasons are always given.
    if (sample_table(sample, table)->count == 0 || is_task_table(table)) {
        page->gaps.tables |= table_bit(table);
    }

    buffer_append_byte(out, '\n');
    if (idle > 0) {
        buffer_printf(out, "%s (%s idle not shown)\n", table->name,
                      format_quantity(UNIT_COUNT, (double)idle).text);
    } else if (count == 0) {
        buffer_printf(out, "%s (%s)\n", table->name,
                      sample_table(sample, table)->is_present ? "none" : "unknown");
    } else if (report->sections.count > 1 && !is_task_table(table)) {
        buffer_printf(out, "%s\n", table->name);
    }
    if (count > 0 && table->shape == TABLE_OF_ONE) {
        write_only_row(report, section, layout);
    } else if (count > 0) {
        write_rows(report, section, layout, sample);
    }
}

static bool is_prose(const Section *section)
{
    return section->query.table == &finding_table && !section->has_named_fields &&
           section->query.filter == NULL;
}

static void write_head(Report *report, const Sample *sample)
{
    TextPage *page = report->state;
    Buffer *out = &report->output.buffer;
    const Screen *screen = report->screen;
    buffer_append(out, "\n", report->written > 0);
    text_append_heading(out, sample, page->width);
    for (size_t line = 0; report->options->memory_scale != 0 && line < MEMORY_LINE_COUNT; line++) {
        append_memory_line(out, sample, report->options->memory_scale, line);
        buffer_append_byte(out, '\n');
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        if (is_prose(&report->sections.items[index])) {
            text_append_findings(out, sample, page->width, screen == NULL);
        }
    }
    if (screen != NULL && screen->shows_use_summary) {
        buffer_append_byte(out, '\n');
        text_append_use_summary(out, sample, page->width);
        page->gaps.tables |= use_summary_gaps(sample);
    }
    if (screen == &checklist_screen) {
        buffer_append_byte(out, '\n');
        text_append_last_minute(out, sample, report->window, page->width);
    }
}

static void write_sample(Report *report, const Sample *sample)
{
    TextPage *page = report->state;
    page->width = text_width(report->options, &report->output);
    page->gaps = (Gaps){};
    write_head(report, sample);
    for (size_t index = 0; index < report->sections.count; index++) {
        if (!is_prose(&report->sections.items[index])) {
            write_section(report, &report->sections.items[index], &page->layouts[index], sample);
        }
    }
    text_append_reasons(&report->output.buffer, sample, page->gaps, &page->told_reasons,
                        page->width);
}

static void *open_page(Report *report)
{
    TextPage *page = NEW(TextPage);
    page->layouts = allocate_zeroed(report->sections.count, sizeof *page->layouts);
    return page;
}

static void close_page(Report *report)
{
    TextPage *page = report->state;
    for (size_t index = 0; index < report->sections.count; index++) {
        layout_free(&page->layouts[index]);
    }
    free(page->layouts);
    key_map_free(&page->told_reasons, NULL);
    free(page);
}

const Format text_format = {"text", .is_for_people = true, .open = open_page, .write = write_sample,
                            .close = close_page};
