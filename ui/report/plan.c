// From the options to a report's tables and fields.
#include "tables/task.h"
#include "ui/options/names.h"
#include "ui/options/values.h"
#include "ui/report/formats.h"

static Section *section_for(Report *report, const TableType *table)
{
    if (table == &process_table &&
        (report->format->is_for_people || report->format->has_one_table)) {
        table = listed_task_table(report->options);
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        if (report->sections.items[index].query.table == table) {
            return &report->sections.items[index];
        }
    }
    const Field *order = is_task_table(table) ? &task_cpu_pct : NULL;
    ARRAY_PUSH(&report->sections, (Section){rows_query(report->options, table, order)});
    return &report->sections.items[report->sections.count - 1];
}

static void add_tables(Report *report, TableSet tables)
{
    for (size_t id = 0; id < all_tables_count; id++) {
        if ((tables & table_bit(all_tables[id])) != 0 && !all_tables[id]->is_child) {
            section_for(report, all_tables[id]);
        }
    }
}

static void choose_tables(Report *report, TableSet usual)
{
    const Options *options = report->options;
    for (size_t index = 0; index < options->tables.count; index++) {
        section_for(report, options->tables.items[index]);
    }
    if (options->tables.count == 0) {
        add_tables(report, usual != 0 ? usual : usual_tables() & ~table_bit(&thread_table));
    }
    if (options->shows_threads) {
        section_for(report, &thread_table);
    }
}

bool report_plan(Report *report, const Options *options, TableSet usual, Error *error)
{
    (void)error;
    *report = (Report){options, options->format != NULL ? options->format : all_formats[0]};
    choose_tables(report, usual);
    for (size_t index = 0; index < report->sections.count; index++) {
        Section *section = &report->sections.items[index];
        for (size_t each = 0; each < section->query.table->field_count; each++) {
            ARRAY_PUSH(&section->fields, section->query.table->fields[each]);
        }
    }
    return true;
}
