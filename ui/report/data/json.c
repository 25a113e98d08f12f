// One object for each sample and line.
#include "ui/report/data/json.h"

#include "ui/report/data/row_writer.h"
#include "ui/report/formats.h"
#include "ui/report/plain.h"

static void append_special(Buffer *out, Span *rest)
{
    const char *start = rest->bytes;
    const uint32_t character = plain_take_character(rest);
    if (character == '"' || character == '\\') {
        buffer_append(out, (char[]){'\\', *start}, 2);
    } else if (character == REPLACEMENT_CHARACTER || plain_is_control(character) ||
               character == 0x2028 || character == 0x2029) { // Some readers end lines at these.
        buffer_printf(out, "\\u%04x", character);
    } else {
        buffer_append(out, start, (size_t)(rest->bytes - start));
    }
}

void json_append_string(Buffer *out, const char *text)
{
    if (text == NULL) {
        buffer_append_string(out, "null");
        return;
    }
    buffer_append_byte(out, '"');
    for (Span rest = span_of(text); rest.length > 0;) {
        plain_copy_ordinary(out, &rest);
        if (rest.length > 0) {
            append_special(out, &rest);
        }
    }
    buffer_append_byte(out, '"');
}

void json_append_number(Buffer *out, Unit unit, double number)
{
    if (isnan(number)) {
        buffer_append_string(out, "null");
    } else {
        plain_append_value(out, unit, number);
    }
}

static void append_key(Buffer *out, const Field *field, size_t place)
{
    buffer_append_string(out, place == 0 ? "\"" : ",\"");
    buffer_append_string(out, field->name);
    buffer_append_string(out, "\":");
}

static void append_children(Buffer *out, const Reading *reading, const Field *field)
{
    buffer_append_byte(out, '[');
    for (size_t index = 0; index < reading_child_count(reading, field); index++) {
        const Reading child = reading_child(reading, field, index);
        buffer_append_string(out, index == 0 ? "{" : ",{");
        for (size_t each = 0; each < child.now->type->field_count; each++) {
            append_key(out, child.now->type->fields[each], each);
            json_append_value(out, &child, child.now->type->fields[each]);
        }
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

void json_append_value(Buffer *out, const Reading *reading, const Field *field)
{
    if (field->unit == UNIT_ROWS) {
        append_children(out, reading, field);
    } else if (field_is_number(field)) {
        json_append_number(out, field->unit, reading_number(reading, field));
    } else {
        json_append_string(out, reading_text(reading, field));
    }
}

static void append_row(Buffer *out, RowWriter *writer, const Reading *reading)
{
    buffer_append_byte(out, '{');
    row_writer_append(writer, out, reading);
    buffer_append_byte(out, '}');
}

static void write_section(Report *report, const Section *section, const Sample *sample)
{
    Buffer *out = &report->output.buffer;
    const TableType *table = section->query.table;
    static const Notation notation = {append_key, "null", json_append_value};
    RowWriter *writer = row_writer_new(&notation, table, &section->fields);
    buffer_printf(out, ",\"%s\":", table->name);
    if (table->shape == TABLE_OF_ONE) {
        append_row(out, writer, sample_only(sample, table));
    } else {
        const Selection *selection = report_rows(report, section, sample);
        buffer_append_byte(out, '[');
        for (size_t index = 0; index < selection->rows.count; index++) {
            buffer_append(out, ",", index > 0);
            append_row(out, writer, selection->rows.items[index]);
            output_flush_if_full(&report->output);
        }
        buffer_append_byte(out, ']');
    }
    row_writer_free(writer);
}

static void write_sample(Report *report, const Sample *sample)
{
    Buffer *out = &report->output.buffer;
    buffer_append_string(out, "{\"time\":\"");
    plain_append_time(out, sample_moment(sample)->wall_nanoseconds);
    buffer_append_string(out, "\",\"interval_seconds\":");
    json_append_number(out, UNIT_SECONDS,
                       sample_has_interval(sample) ? sample_seconds(sample) : NAN);
    for (size_t index = 0; index < report->sections.count; index++) {
        write_section(report, &report->sections.items[index], sample);
    }
    buffer_append_string(out, "}\n");
}

const Format json_format = {"json", .write = write_sample};
