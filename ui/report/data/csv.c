// One table, under one header. Each row starts with its sample's time.
#include "ui/report/data/json.h"
#include "ui/report/data/row_writer.h"
#include "ui/report/formats.h"
#include "ui/report/plain.h"

// A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
static bool looks_like_formula(const char *text)
{
    text += strspn(text, " \t\r\n");
    return *text != '\0' && strchr("=+-@", *text) != NULL;
}

static void append_character(Buffer *out, Span *rest)
{
    const char *start = rest->bytes;
    const uint32_t character = plain_take_character(rest);
    if (character == '"') {
        buffer_append_string(out, "\"\"");
    } else if (character == REPLACEMENT_CHARACTER ||
               (plain_is_control(character) && character != '\n' && character != '\t')) {
        buffer_append_string(out, "\xef\xbf\xbd");
    } else {
        buffer_append(out, start, (size_t)(rest->bytes - start));
    }
}

static void append_text(Buffer *out, const char *text)
{
    // Where a comma is the decimal sign, spreadsheets split cells at a semicolon.
    const bool is_quoted = *text == '\0' || strpbrk(text, ",;\"\n\t") != NULL;
    buffer_append(out, "\"", is_quoted);
    buffer_append(out, "'", looks_like_formula(text));
    for (Span rest = span_of(text); rest.length > 0;) {
        plain_copy_ordinary(out, &rest);
        if (rest.length > 0) {
            append_character(out, &rest);
        }
    }
    buffer_append(out, "\"", is_quoted);
}

static void append_children(Buffer *out, const Reading *reading, const Field *field)
{
    Buffer json = {};
    json_append_value(&json, reading, field);
    append_text(out, buffer_string(&json));
    buffer_free(&json);
}

static void append_comma(Buffer *out, const Field *, [[maybe_unused]] size_t place)
{
    buffer_append_byte(out, ',');
}

static void append_other(Buffer *out, const Reading *reading, const Field *field)
{
    if (field->unit == UNIT_ROWS) {
        append_children(out, reading, field);
        return;
    }
    const char *text = reading_text(reading, field);
    if (text != NULL) {
        append_text(out, text);
    }
}

static void *write_header(Report *report)
{
    const ShownFields *fields = &report->sections.items[0].fields;
    buffer_append_string(&report->output.buffer, "time");
    for (size_t index = 0; index < fields->count; index++) {
        buffer_printf(&report->output.buffer, ",%s", fields->items[index].field->name);
    }
    buffer_append_byte(&report->output.buffer, '\n');
    return NULL;
}

static void write_sample(Report *report, const Sample *sample)
{
    Buffer *out = &report->output.buffer;
    Buffer time = {};
    plain_append_time(&time, sample_moment(sample)->wall_nanoseconds);
    const Section *section = &report->sections.items[0];
    const Selection *selection = report_rows(report, section, sample);
    static const Notation notation = {append_comma, "", append_other};
    RowWriter *writer = row_writer_new(&notation, section->query.table, &section->fields);
    for (size_t row = 0; row < selection->rows.count; row++) {
        buffer_append(out, time.bytes, time.length);
        row_writer_append(writer, out, selection->rows.items[row]);
        buffer_append_byte(out, '\n');
        output_flush_if_full(&report->output);
    }
    row_writer_free(writer);
    buffer_free(&time);
}

const Format csv_format = {"csv", .has_one_table = true, .open = write_header,
                           .write = write_sample};
