// usetop fields: every field with its unit, meaning and source.
#include "model/format.h"
#include "ui/options/command.h"
#include "ui/options/names.h"
#include "ui/options/values.h"
#include "ui/report/data/json.h"
#include "ui/report/formats.h"
#include "ui/report/output.h"
#include "ui/report/output_options.h"
#include "ui/views/paragraph.h"

#include <sys/param.h>

enum { TITLE_COLUMNS = 12, UNIT_COLUMNS = 16, LEAST_MEANING_COLUMNS = 40, OWN_LINE_INDENT = 6 };

static void append_meaning(Buffer *out, const Field *field, size_t indent, size_t width)
{
    Buffer meaning = {};
    buffer_append_string(&meaning, field->help);
    if (field->alias != NULL) {
        buffer_printf(&meaning, " Also called %s.", field->alias);
    }
    if (strcmp(field_source(field), field->table->source) != 0) {
        buffer_printf(&meaning, " From %s.", field_source(field));
    }
    paragraph_append(out, buffer_string(&meaning), indent, width);
    buffer_free(&meaning);
}

static void append_table_text(Buffer *out, const TableType *table, size_t width)
{
    Buffer heading = {};
    buffer_printf(&heading, "%s: %s From %s.%s", table->name, table->help, table->source,
                  table->expensive && !table->from_probe ? " Read only when --tables names it."
                                                         : "");
    paragraph_append(out, buffer_string(&heading), 0, width);
    buffer_free(&heading);

    size_t name_columns = 0;
    for (size_t index = 0; index < table->field_count; index++) {
        name_columns = MAX(name_columns, strlen(table->fields[index]->name));
    }
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        const size_t start = out->length;
        buffer_printf(out, "  %-*s  %-*s  ", (int)name_columns, field->name, TITLE_COLUMNS,
                      field->title);
        if (out->length - start + UNIT_COLUMNS + LEAST_MEANING_COLUMNS < width) {
            buffer_printf(out, "%-*s  ", UNIT_COLUMNS, unit_name(field->unit));
            append_meaning(out, field, out->length - start, width);
        } else {
            buffer_printf(out, "%s\n%*s", unit_name(field->unit), OWN_LINE_INDENT, "");
            append_meaning(out, field, OWN_LINE_INDENT, width);
        }
    }
}

static void append_field_json(Buffer *out, const TableType *table, const Field *field)
{
    static const char *const roles[] = {
        [USE_UTILIZATION] = "utilization",
        [USE_SATURATION] = "saturation",
        [USE_ERRORS] = "errors",
    };
    const char *const members[][2] = {
        {"table", table->name},           {"name", field->name},    {"title", field->title},
        {"unit", unit_name(field->unit)}, {"meaning", field->help}, {"source", field_source(field)},
        {"role", roles[field->role]},     {"alias", field->alias},
    };
    for (size_t index = 0; index < LENGTH_OF(members); index++) {
        buffer_printf(out, "%c\"%s\":", index == 0 ? '{' : ',', members[index][0]);
        json_append_string(out, members[index][1]);
    }
    buffer_append_string(out, "}\n");
}

static void append_table(Output *output, const TableType *table, bool prints_json)
{
    if (prints_json) {
        for (size_t index = 0; index < table->field_count; index++) {
            append_field_json(&output->buffer, table, table->fields[index]);
        }
        return;
    }
    // In a pipe each field keeps to one line, for grep.
    const size_t columns = output_columns(output);
    buffer_append(&output->buffer, "\n", output->buffer.length > 0);
    append_table_text(&output->buffer, table, columns != 0 ? columns : SIZE_MAX);
}

static int run(const Options *options, Error *error)
{
    TableSet chosen = 0;
    for (size_t index = 0; index < options->operands.count; index++) {
        Span rest = span_of(options->operands.items[index]);
        for (Span name; take_list_item(&rest, &name);) {
            const TableType *table = table_named(name);
            if (table == NULL && (table = parse_table(name, error)) == NULL) {
                return COMMAND_FAILED;
            }
            chosen |= table_bit(table);
        }
    }
    Output output;
    output_open(&output, NULL, error);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (chosen == 0 || (chosen & table_bit(all_tables[id])) != 0) {
            append_table(&output, all_tables[id], options->format == &json_format);
        }
    }
    return output_close(&output, error) ? 0 : COMMAND_FAILED;
}

// clang-format off
static const Option formats[] = {
    {0, "format", {"FORMAT", .choices = text_or_json_choice, .lists_choices = true},
     "How to print; JSON has an object for each field and line.", option_text_or_json},
};
// clang-format on

static const OptionGroup list_options = {"Output", OPTIONS(formats)};

const Command fields_command = {
    .name = "fields",
    .usage = "[--format FORMAT] [TABLE...]",
    .summary = "List every field with its unit, meaning and source.",
    .groups = {&list_options},
    .operand = {"TABLE", .choices = table_choice},
    .max_operands = SIZE_MAX,
    .run = run,
};
