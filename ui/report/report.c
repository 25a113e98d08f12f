#include "ui/report/report.h"

#include "tables/checklist.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "ui/report/formats.h"
#include "ui/views/rows.h"
#include "ui/views/screens.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>

// Only -p makes a report watch tasks. Any other table may count tasks, or be made from them.
static bool is_only_about_chosen_tasks(const Wants *wants)
{
    const TableSet own = table_bit(&process_table) | table_bit(&thread_table) |
                         table_bit(&memory_table) | table_bit(&collector_table);
    return wants->watched_count > 0 && (wants->tables & ~own) == 0 &&
           !wants_detail(wants, DETAIL_TASK_TRAFFIC);
}

// JSON and CSV list every field, and there the expensive ones beyond the usual columns have to be
// named. What a recording holds is paid for already.
static bool is_worth_its_cost(const Report *report, const Section *section, const Field *field)
{
    return field->needs == DETAIL_NONE || field->priority > 0 || section->has_named_fields ||
           report->format->is_for_people || report->options->replay.path != NULL;
}

Wants report_wants(const Report *report)
{
    Wants wants = {};
    if (report->format->is_for_people) {
        wants_add_table(&wants, &collector_table);
    }
    if (report->screen != NULL) {
        wants_add_table(&wants, &system_table);
    }
    if (report->options->memory_scale != 0) {
        wants_add_table(&wants, &memory_table);
    }
    if (report->screen == &checklist_screen) {
        wants_add_table(&wants, &step_table);
    }
    if (report->screen != NULL && report->screen->shows_use_summary) {
        use_summary_want(&wants);
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        const Section *section = &report->sections.items[index];
        rows_want(report->options, &section->query, &wants);
        for (size_t each = 0; each < section->fields.count; each++) {
            const Field *field = section->fields.items[each].field;
            if (is_worth_its_cost(report, section, field)) {
                rows_want_field(report->options, field, &wants);
            }
        }
    }
    // Alone, it would list only idle collectors.
    if (wants.tables == table_bit(&collector_table)) {
        wants.tables = usual_tables();
    }
    wants.only_watched =
        lists_only_named_tasks(report->options) && is_only_about_chosen_tasks(&wants);
    wants.samples = report->options->count;
    return wants;
}

bool report_needs_diagnosis(const Report *report)
{
    for (size_t index = 0; index < report->sections.count; index++) {
        const TableType *table = report->sections.items[index].query.table;
        if (table == &finding_table || table == &step_table || table == &blind_spot_table) {
            return true;
        }
    }
    return false;
}

bool report_open(Report *report, Error *error)
{
    const Options *options = report->options;
    const bool is_left_to_format =
        report->format->opens_output_itself != NULL && report->format->opens_output_itself(options);
    report->is_open =
        output_open(&report->output, is_left_to_format ? NULL : options->output_path, error);
    if (report->is_open && report->format->open != NULL) {
        report->state = report->format->open(report);
    }
    return report->is_open;
}

void report_observe(Report *report, const Sample *sample)
{
    if (report->format->observe != NULL) {
        report->format->observe(report, sample);
    }
}

bool report_write(Report *report, const Sample *sample, const Window *window)
{
    report->window = window;
    report->format->write(report, sample);
    report->window = NULL;
    report->written++;
    if (report->is_buffered) {
        output_flush_if_full(&report->output);
    } else {
        output_flush(&report->output);
    }
    return report->output.error_number == 0 && !report_has_failed(report);
}

bool report_close(Report *report, Error *error)
{
    if (report->is_open && report->format->close != NULL) {
        report->format->close(report);
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        free(report->sections.items[index].fields.items);
    }
    free(report->sections.items);
    selection_free(&report->selection);
    const bool is_written = !report->is_open || output_close(&report->output, error);
    return report_has_failed(report) ? fail(error, "%s", report->failure.message) : is_written;
}

const Selection *report_rows(Report *report, const Section *section, const Sample *sample)
{
    query_run(&section->query, sample, &report->selection);
    return &report->selection;
}
