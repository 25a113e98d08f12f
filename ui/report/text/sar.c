// One table as sar prints it: a line for each interval and row, and then the averages.
#include "base/clock.h"
#include "base/safe_text.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "time/rollup.h"
#include "ui/report/formats.h"
#include "ui/report/text/text.h"
#include "ui/views/layout.h"
#include "ui/views/paragraph.h"
#include "ui/views/screens.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    TIME_COLUMNS = sizeof "03:12:05" - 1 + LAYOUT_GAP,
};

// A row that was printed, and so gets a line of averages.
typedef struct ListedRow {
    const Subject *subject;
    char *texts[]; // the latest, of each field that has no average
} ListedRow;

typedef struct Sheet {
    Layout layout;
    ShownFields fields; // those that fitted the first sample
    Buffer titles;      // as last printed
    Rollup *rollup;     // of every row, also while it is idle and not shown
    ARRAY_OF(ListedRow *) listed;
    KeyMap listed_by_key;
    Moment last;
    bool last_had_many_rows;
} Sheet;

static const TableType *usual_table(const Options *options)
{
    const Screen *screen = options->screen;
    if (screen != NULL && screen->tables[0] != NULL) {
        return screen->tables[0];
    }
    if (screen != NULL && screen->lists_threads) {
        return &thread_table;
    }
    const bool means_tasks = options->shows_threads || options->pids.count > 0 ||
                             options->user.name != NULL || options->hides_idle_tasks;
    return means_tasks ? &process_table : &system_table;
}

// With nothing chosen, a line says how busy and how saturated each resource was.
static bool add_overview_fields(const Options *options, const TableType *table, ShownFields *fields)
{
    static const Field memory_used = {&system_table, .title = "MEM%", .unit = UNIT_PERCENT,
                                      PEAK_OF(memory_used_pct)};
    static const Field memory_pressure = {&system_table, .title = "MEMPSI%", .unit = UNIT_PERCENT,
                                          PEAK_OF(memory_pressure_pct)};
    static const ShownField overview[] = {
        {&system_busy_pct, 1},
        {&system_user_pct, 4},
        {&system_system_pct, 4},
        {&system_iowait_pct, 5},
        {&system_steal_pct, 5},
        {&system_load1, 3},
        {&system_cpu_pressure_pct, 2},
        {&memory_used, 1},
        {&memory_pressure, 2},
        {&system_busiest_disk_pct, 1},
        {&system_disk_read_bytes_per_s, 3},
        {&system_disk_write_bytes_per_s, 3},
        {&system_io_pressure_pct, 2},
        {&system_net_rx_bytes_per_s, 1},
        {&system_net_tx_bytes_per_s, 1},
    };
    const bool is_overview = table == &system_table && options->tables.count == 0 &&
                             (options->screen == NULL || options->screen->shows_use_summary);
    shown_add(fields, overview, is_overview ? LENGTH_OF(overview) : 0);
    return is_overview;
}

static void fit(Report *report, const ShownFields *fields, size_t width)
{
    Sheet *sheet = report->state;
    const LayoutRequest request = {fields->items, fields->count, report->selection.rows.items,
                                   report->selection.rows.count, width};
    layout_fit(&sheet->layout, &request);
}

static bool has_average(const Field *field)
{
    return field_is_number(field) && field->unit != UNIT_ID && field->unit != UNIT_BOOLEAN &&
           field->unit != UNIT_CPU_TIME;
}

// The columns are chosen once, so that each line and the average have the same.
static void choose_fields(Report *report, const Section *section)
{
    Sheet *sheet = report->state;
    const size_t width = text_width(report->options, &report->output);
    fit(report, &section->fields,
        section->has_named_fields ? SIZE_MAX : MAX(width, TIME_COLUMNS + 1) - TIME_COLUMNS);
    for (size_t index = 0; index < sheet->layout.columns.count; index++) {
        const Field *field = sheet->layout.columns.items[index].field;
        ARRAY_PUSH(&sheet->fields, (ShownField){field});
        if (has_average(field)) {
            rollup_follow(sheet->rollup, field);
        }
    }
}

static void write_heading(Report *report, const Sample *sample)
{
    Sheet *sheet = report->state;
    Buffer *out = &report->output.buffer;
    const Moment *moment = sample_moment(sample);

    const int64_t start =
        moment->uptime_nanoseconds - nanoseconds_from_seconds(sample_seconds(sample));
    const bool is_first = report->written == 0;
    const bool has_rebooted = !is_first && moment->boot_id != sheet->last.boot_id;
    const bool has_gap =
        !is_first && llabs(start - sheet->last.uptime_nanoseconds) > NANOSECONDS_PER_MILLISECOND;
    if (is_first || has_rebooted || has_gap ||
        !is_one_day((TimeRange){sheet->last.wall_nanoseconds, moment->wall_nanoseconds})) {
        const char *hostname = sample_text(sample, &system_hostname);
        buffer_printf(out, "%s%s", is_first ? "" : "\n", date_text(moment->wall_nanoseconds).text);
        if (hostname != NULL) {
            buffer_append_string(out, "  ");
            safe_text_append(out, span_of(hostname), SIZE_MAX);
        }
        buffer_printf(out, "%s\n",
                      has_rebooted ? "  (rebooted)"
                      : has_gap    ? "  (after a gap)"
                                   : "");
        sheet->titles.length = 0;
    }
    sheet->last = *moment;
}

static void write_titles(Report *report, bool has_many_rows)
{
    Sheet *sheet = report->state;
    Buffer titles = {};
    layout_append_line(&titles, &sheet->layout, TITLE_ROW);
    if (has_many_rows || sheet->last_had_many_rows ||
        !span_equals(buffer_span(&titles), buffer_string(&sheet->titles))) {
        buffer_printf(&report->output.buffer, "\n%-*s%s\n", TIME_COLUMNS, "TIME",
                      buffer_string(&titles));
    }
    buffer_free(&sheet->titles);
    sheet->titles = titles;
    sheet->last_had_many_rows = has_many_rows;
}

static void list_row(Sheet *sheet, const Reading *row)
{
    const Subject *subject = rollup_find(sheet->rollup, row->now->key);
    if (subject == NULL) {
        return;
    }
    ListedRow *listed = key_map_get(&sheet->listed_by_key, subject->key);
    if (listed == NULL) {
        listed = allocate_zeroed(1, sizeof *listed + sheet->fields.count * sizeof(char *));
        listed->subject = subject;
        key_map_put(&sheet->listed_by_key, subject->key, listed);
        ARRAY_PUSH(&sheet->listed, listed);
    }
    for (size_t each = 0; each < sheet->fields.count; each++) {
        const Field *field = sheet->fields.items[each].field;
        if (!has_average(field) && field->unit != UNIT_ROWS) {
            free(listed->texts[each]);
            listed->texts[each] = copy_string(format_field(row, field, &(NumberText){}));
        }
    }
}

static void write_sample(Report *report, const Sample *sample)
{
    Sheet *sheet = report->state;
    Buffer *out = &report->output.buffer;
    Section section = report->sections.items[0];
    section.query.only_active |=
        is_device_table(section.query.table) && !report->options->shows_idle_devices;
    const Selection *selection = report_rows(report, &section, sample);
    if (report->written == 0) {
        choose_fields(report, &section);
    }
    const Readings groups = {selection->sums.items, selection->sums.count};
    rollup_add_rows(sheet->rollup,
                    section.query.group_by != NULL ? &groups
                                                   : sample_table(sample, section.query.table),
                    sample_seconds(sample));
    write_heading(report, sample);
    if (selection->rows.count == 0) {
        return;
    }
    fit(report, &sheet->fields, SIZE_MAX);
    write_titles(report, selection->rows.count > 1);
    const TimeText time = clock_text(sample_moment(sample)->wall_nanoseconds);
    for (size_t index = 0; index < selection->rows.count; index++) {
        buffer_append_string(out, time.text);
        buffer_append_repeated(out, ' ', LAYOUT_GAP);
        layout_append_line(out, &sheet->layout, index);
        buffer_append_byte(out, '\n');
        output_flush_if_full(&report->output);
        list_row(sheet, selection->rows.items[index]);
    }
}

static const char *average_text(const Sheet *sheet, const ListedRow *row, size_t column,
                                NumberText *storage)
{
    const Field *field = sheet->fields.items[column].field;
    *storage = format_number(
        field->unit, has_average(field) ? rollup_mean(sheet->rollup, row->subject, field) : NAN);
    return row->texts[column] != NULL ? row->texts[column] : storage->text;
}

static void widen_for_averages(Sheet *sheet)
{
    size_t start = 0;
    for (size_t each = 0; each < sheet->layout.columns.count; each++) {
        LayoutColumn *column = &sheet->layout.columns.items[each];
        for (size_t index = 0; index < sheet->listed.count; index++) {
            NumberText storage;
            const char *text = average_text(sheet, sheet->listed.items[index], each, &storage);
            column->width = MAX(column->width, safe_text_columns(span_of(text)));
        }
        column->start = start;
        start += column->width + LAYOUT_GAP;
    }
}

static void write_average(Buffer *out, const Sheet *sheet, const ListedRow *row)
{
    const Layout *layout = &sheet->layout;
    buffer_append_string(out, "Average:");
    for (size_t each = 0; each < layout->columns.count; each++) {
        const LayoutColumn *column = &layout->columns.items[each];
        NumberText storage;
        buffer_append_repeated(out, ' ', LAYOUT_GAP);
        layout_append_cell(out, column, average_text(sheet, row, each, &storage));
    }
    end_line(out);
}

static void *open_sheet(Report *)
{
    Sheet *sheet = NEW(Sheet);
    sheet->rollup = rollup_new(NULL);
    return sheet;
}

static void free_sheet(Sheet *sheet)
{
    for (size_t index = 0; index < sheet->listed.count; index++) {
        for (size_t each = 0; each < sheet->fields.count; each++) {
            free(sheet->listed.items[index]->texts[each]);
        }
    }
    key_map_free(&sheet->listed_by_key, free);
    free(sheet->listed.items);
    rollup_free(sheet->rollup);
    layout_free(&sheet->layout);
    buffer_free(&sheet->titles);
    free(sheet->fields.items);
    free(sheet);
}

static void close_sheet(Report *report)
{
    Sheet *sheet = report->state;
    const size_t count = sheet->listed.count;
    if (count > 0) {
        widen_for_averages(sheet);
        write_titles(report, count > 1);
    } else if (report->written > 0) {
        buffer_printf(&report->output.buffer, "\n%s (nothing to show)\n",
                      report->sections.items[0].query.table->name);
    }
    for (size_t index = 0; index < count; index++) {
        write_average(&report->output.buffer, sheet, sheet->listed.items[index]);
        output_flush_if_full(&report->output);
    }
    free_sheet(sheet);
}

const Format sar_format = {
    "sar",
    .is_for_people = true,
    .has_one_table = true,
    .usual_table = usual_table,
    .add_usual_fields = add_overview_fields,
    .open = open_sheet,
    .write = write_sample,
    .close = close_sheet,
};
