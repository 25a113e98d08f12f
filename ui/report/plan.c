// From the options to a report's tables and fields.
#include "tables/cpu.h"
#include "tables/finding.h"
#include "tables/flow.h"
#include "tables/io.h"
#include "tables/irq.h"
#include "tables/task.h"
#include "ui/options/names.h"
#include "ui/options/values.h"
#include "ui/report/formats.h"
#include "ui/views/arranged.h"
#include "ui/views/screens.h"

static const Screen *chosen_screen(const Options *options)
{
    return options->screen != NULL ? options->screen : all_screens[0];
}

static const TableType *task_table_of(const Options *options)
{
    return chosen_screen(options)->lists_threads ? &thread_table : listed_task_table(options);
}

// JSON has room for both task tables; elsewhere -H puts threads in the place of processes.
static bool holds_every_table(const Format *format)
{
    return !format->is_for_people && !format->has_one_table;
}

static const Field *usual_order(const Report *report, const TableType *table)
{
    if (is_task_table(table)) {
        const Field *order = chosen_screen(report->options)->task_order;
        return order != NULL ? order : &task_cpu_pct;
    }
    static const Field *const busiest_first[] = {&irq_count_per_s, &io_bytes_per_s,
                                                 &flow_bytes_per_s};
    for (size_t index = 0; report->format->is_for_people && index < LENGTH_OF(busiest_first);
         index++) {
        if (busiest_first[index]->table == table) {
            return busiest_first[index];
        }
    }
    return NULL;
}

static Section *section_for(Report *report, const TableType *table)
{
    if (table == &process_table &&
        (!holds_every_table(report->format) || report->options->group_by != NULL)) {
        table = listed_task_table(report->options);
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        if (report->sections.items[index].query.table == table) {
            return &report->sections.items[index];
        }
    }
    const Query query = rows_query(report->options, table, usual_order(report, table));
    ARRAY_PUSH(&report->sections, (Section){query});
    return &report->sections.items[report->sections.count - 1];
}

static void add_tables(Report *report, TableSet tables)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if ((tables & table_bit(all_tables[id])) != 0 && !all_tables[id]->is_child) {
            section_for(report, all_tables[id]);
        }
    }
}

static bool is_listed_by_screen(const Reading *task, const void *options)
{
    return chosen_screen(options)->lists_task(task) && task_is_chosen(task, options);
}

static void add_screen(Report *report, const Screen *screen)
{
    report->screen = screen;
    section_for(report, &finding_table);
    for (size_t index = 0; index < MAX_SCREEN_TABLES && screen->tables[index] != NULL; index++) {
        section_for(report, screen->tables[index]);
    }
    if (report->options->shows_each_cpu) {
        section_for(report, &cpu_table);
    }
    if (screen->task_order == NULL) {
        return;
    }
    Query *tasks = &section_for(report, task_table_of(report->options))->query;
    if (screen->lists_task != NULL) {
        tasks->keeps = is_listed_by_screen;
        tasks->context = report->options;
    }
}

// A filter that names a table asks for it.
static void add_filtered_tables(Report *report)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (report->options->filters[id] != NULL && !is_task_table(all_tables[id])) {
            section_for(report, all_tables[id]);
        }
    }
}

static bool names_tables_or_fields(const Options *options)
{
    return options->tables.count + options->fields.count > 0;
}

// The tables that hold where the options name none: the command's, or else the format's.
static TableSet tables_by_default(const Report *report, TableSet of_command)
{
    const Options *options = report->options;
    const Format *format = report->format;
    if (format->usual_tables != NULL && !names_tables_or_fields(options)) {
        return of_command | format->usual_tables(options);
    }
    const bool is_named =
        options->tables.count > 0 || (options->fields.count > 0 && options->screen == NULL);
    if (format->usual_table != NULL && of_command == 0 && !is_named) {
        return table_bit(format->usual_table(options));
    }
    return of_command;
}

static bool prints_screen(const Report *report)
{
    const Options *options = report->options;
    return report->format->is_for_people && !report->format->has_one_table &&
           (options->screen != NULL || !names_tables_or_fields(options));
}

// Where only --fields is given, it brings its own tables.
static void choose_tables(Report *report, TableSet of_command)
{
    const Options *options = report->options;
    const TableSet usual = tables_by_default(report, of_command);
    if (usual == 0 && prints_screen(report)) {
        add_screen(report, chosen_screen(options));
    } else if (options->shows_each_cpu &&
               (report->format->has_one_table || names_tables_or_fields(options))) {
        section_for(report, &cpu_table);
    }
    for (size_t index = 0; index < options->tables.count; index++) {
        section_for(report, options->tables.items[index]);
    }
    const bool is_open_ended = !names_tables_or_fields(options);
    if (is_open_ended && report->format->has_one_table) {
        add_filtered_tables(report);
    }
    if (report->sections.count == 0 && usual != 0) {
        add_tables(report, usual);
    } else if (report->sections.count == 0 && options->fields.count == 0) {
        add_tables(report, report->format->has_one_table
                               ? table_bit(task_table_of(options))
                               : usual_tables() & ~table_bit(&thread_table));
    }
    if (is_open_ended) {
        add_filtered_tables(report);
    }
    if (usual == 0 && report->sections.count > 0 && holds_every_table(report->format) &&
        task_table_of(options) == &thread_table) {
        section_for(report, &thread_table);
    }
}

static void name_field(Section *section, const Field *field)
{
    section->has_named_fields = true;
    if (shown_find(&section->fields, field) == NULL) {
        ARRAY_PUSH(&section->fields, (ShownField){field});
    }
}

// A bare name means the field of each table so far that has it, and otherwise of the tasks.
// On a screen it always means the tasks.
static bool name_bare_field(Report *report, Span word)
{
    bool is_found = false;
    for (size_t index = 0; index < report->sections.count; index++) {
        Section *section = &report->sections.items[index];
        const Field *field = field_called(section->query.table, word);
        if (field != NULL && (report->screen == NULL || is_task_table(section->query.table))) {
            name_field(section, field);
            is_found = true;
        }
    }
    return is_found;
}

static bool name_one_field(Report *report, Span word, bool may_add_tasks, Error *error)
{
    if (name_bare_field(report, word)) {
        return true;
    }
    TableSet meant = may_add_tasks ? table_bit(&process_table) : 0;
    for (size_t index = 0; report->screen == NULL && index < report->sections.count; index++) {
        meant |= table_bit(report->sections.items[index].query.table);
    }
    const TableType *table = NULL;
    const Field *field = parse_field(word, meant, &table, error);
    if (field != NULL) {
        name_field(section_for(report, table != NULL ? table : task_table_of(report->options)),
                   field);
    }
    return field != NULL;
}

static bool name_fields(Report *report, Error *error)
{
    const bool may_add_tasks =
        report->sections.count == 0 || report->screen != NULL || report->options->shows_each_cpu;
    for (size_t index = 0; index < report->options->fields.count; index++) {
        Span rest = span_of(report->options->fields.items[index]);
        for (Span word; take_list_item(&rest, &word);) {
            Error cause;
            if (!name_one_field(report, word, may_add_tasks, &cause)) {
                return fail(error, "--fields: %s", cause.message);
            }
        }
    }
    return true;
}

static void add_usual_fields(const Report *report, Section *section)
{
    const Options *options = report->options;
    const TableType *table = section->query.table;
    if (report->format->add_usual_fields != NULL &&
        report->format->add_usual_fields(options, table, &section->fields)) {
        return;
    }
    if (!report->format->is_for_people) {
        for (size_t index = 0; index < table->field_count; index++) {
            ARRAY_PUSH(&section->fields, (ShownField){table->fields[index]});
        }
        return;
    }
    if (is_task_table(table)) {
        const Screen *screen = chosen_screen(options);
        const bool has_columns = screen->task_order != NULL;
        screen_add_task_columns(&section->fields, has_columns ? screen : &overview_screen, table,
                                options->shows_command_line);
    } else {
        shown_add_usual(&section->fields, table);
    }
    // Another table's usual order is by a column that it shows anyway, or by the sum of two.
    if (is_task_table(table) || options->orders[table->id].field != NULL) {
        shown_insist(&section->fields, section->query.order.field);
    }
}

static bool check_one_table(const Report *report, Error *error)
{
    const Section *sections = report->sections.items;
    return !report->format->has_one_table || report->sections.count == 1 ||
           fail(error, "%s holds one table, so not both %s and %s: choose one with --tables",
                report->format->name, sections[0].query.table->name, sections[1].query.table->name);
}

static bool check_focus(const Report *report, Error *error)
{
    for (size_t index = 0; index < report->sections.count; index++) {
        const TableType *table = report->sections.items[index].query.table;
        if (options_lack_focus(report->options, table)) {
            return fail(error, "the table %s needs -p with 1 to %d processes", table->name,
                        MAX_FOCUSED_TASKS);
        }
    }
    return true;
}

bool report_plan(Report *report, const Options *options, TableSet usual, Error *error)
{
    *report = (Report){options, options->format != NULL ? options->format : all_formats[0]};
    if (report->format->check_options != NULL && !report->format->check_options(options, error)) {
        return false;
    }
    choose_tables(report, usual);
    if (!name_fields(report, error) || !check_one_table(report, error) ||
        !check_focus(report, error)) {
        report_close(report, error);
        return false;
    }
    for (size_t index = 0; index < report->sections.count; index++) {
        Section *section = &report->sections.items[index];
        if (!section->has_named_fields) {
            add_usual_fields(report, section);
            arrange_columns(&section->fields, &section->query);
        }
    }
    return true;
}
