// The parts of the manual page that come from the declarations.
#include "model/format.h"
#include "ui/cli/help.h"
#include "ui/tui/keys.h"
#include "ui/views/paragraph.h"

// mandoc's limit for a line of text, less the guard that one may need.
enum { SOURCE_COLUMNS = 78 };

static void append_escaped(Buffer *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '\\') {
            buffer_append_string(out, "\\e");
        } else if (*text == '-') {
            buffer_append_string(out, "\\-");
        } else {
            buffer_append_byte(out, *text);
        }
    }
}

// Ends the line.
static void append_roff(Buffer *out, const char *text)
{
    append_escaped(out, text);
    buffer_append_byte(out, '\n');
}

// The same for a text that was built for it, which is freed.
static void append_built(Buffer *out, Buffer *text)
{
    append_roff(out, buffer_string(text));
    buffer_free(text);
}

// Running text, in short lines of which none reads as a request.
static void append_prose(Buffer *out, const char *text)
{
    Buffer escaped = {};
    Buffer wrapped = {};
    append_escaped(&escaped, text);
    paragraph_append(&wrapped, buffer_string(&escaped), 0, SOURCE_COLUMNS);
    Span rest = buffer_span(&wrapped);
    for (Span line; span_take_line(&rest, &line);) {
        const bool needs_guard = span_starts_with(line, ".") || span_starts_with(line, "'");
        buffer_printf(out, "%s%.*s\n", needs_guard ? "\\&" : "", (int)line.length, line.bytes);
    }
    buffer_free(&escaped);
    buffer_free(&wrapped);
}

static void append_built_prose(Buffer *out, Buffer *text)
{
    append_prose(out, buffer_string(text));
    buffer_free(text);
}

static void write_usage(Buffer *out, const Command *command)
{
    Buffer usage = {};
    help_append_usage(&usage, command);
    append_built(out, &usage);
}

static void write_synopsis(Buffer *out)
{
    buffer_append_string(out, ".nf\n");
    for (size_t index = 0; index < all_commands_count; index++) {
        if (!all_commands[index]->is_hidden) {
            write_usage(out, all_commands[index]);
        }
    }
    buffer_append_string(out, ".fi\n");
}

static void write_option(Buffer *out, const Option *option)
{
    Buffer text = {};
    if (option->letter != 0) {
        buffer_printf(&text, "-%c, ", option->letter);
    }
    buffer_printf(&text, "--%s", option->name);
    help_append_argument(&text, &option->argument);
    buffer_append_string(out, ".TP\n.B ");
    append_built(out, &text);
    help_append_description(&text, option);
    append_built_prose(out, &text);
}

static void write_group(Buffer *out, const OptionGroup *group)
{
    for (size_t index = 0; index < group->count; index++) {
        write_option(out, &group->options[index]);
    }
}

static void write_options(Buffer *out)
{
    const GroupList groups = command_groups(all_commands[0]);
    for (const OptionGroup *const *group = groups.items; *group != NULL; group++) {
        buffer_printf(out, ".SS %s\n", (*group)->title);
        write_group(out, *group);
    }
}

static bool is_under_options(const OptionGroup *wanted)
{
    const GroupList groups = command_groups(all_commands[0]);
    for (const OptionGroup *const *group = groups.items; *group != NULL; group++) {
        if (*group == wanted) {
            return true;
        }
    }
    return false;
}

static void write_command(Buffer *out, const Command *command)
{
    buffer_append_string(out, ".SS ");
    write_usage(out, command);
    append_prose(out, command->summary);
    if (command->details != NULL) {
        append_prose(out, command->details);
    }
    Buffer shared = {};
    const GroupList groups = command_groups(command);
    for (const OptionGroup *const *group = groups.items; *group != &help_options; group++) {
        if (is_under_options(*group)) {
            buffer_printf(&shared, shared.length > 0 ? ", %s" : "%s", (*group)->title);
        } else {
            write_group(out, *group);
        }
    }
    if (shared.length > 0) {
        buffer_append_string(out, ".PP\nIt also takes the options under\n");
        buffer_append_byte(&shared, '.');
        append_prose(out, buffer_string(&shared));
    }
    buffer_free(&shared);
}

static void write_commands(Buffer *out)
{
    for (size_t index = 1; index < all_commands_count; index++) {
        if (!all_commands[index]->is_hidden) {
            write_command(out, all_commands[index]);
        }
    }
}

static void write_keys(Buffer *out)
{
    const ActionGroup *group = NULL;
    for (size_t place = 0; (group = action_group_at(place)) != NULL; place++) {
        buffer_printf(out, ".SS %s\n", group->title);
        for (size_t index = 0; index < group->count; index++) {
            buffer_append_string(out, ".TP 16\n.B ");
            append_roff(out, group->actions[index].keys);
            append_prose(out, group->actions[index].help);
        }
    }
}

static void write_table(Buffer *out, const TableType *table)
{
    Buffer text = {};
    buffer_printf(out, ".SS %s\n", table->name);
    buffer_printf(&text, "%s From %s.", table->help, table->source);
    append_built_prose(out, &text);
    if (table->owner != NULL) {
        buffer_printf(out, "It has the fields of\n.BR %s .\n", table->owner->name);
        return;
    }
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        buffer_printf(out, ".TP\n\\fB%s\\fR ", field->name);
        buffer_printf(&text, "(%s, %s)", field->title, unit_name(field->unit));
        append_built(out, &text);
        append_prose(out, field->help);
    }
}

static void write_fields(Buffer *out)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        write_table(out, all_tables[id]);
    }
}

bool manual_write_part(Buffer *out, Span part)
{
    static const struct {
        const char *name;
        void (*write)(Buffer *out);
    } parts[] = {
        {"synopsis", write_synopsis}, {"options", write_options}, {"commands", write_commands},
        {"keys", write_keys},         {"fields", write_fields},
    };
    for (size_t index = 0; index < LENGTH_OF(parts); index++) {
        if (span_equals(part, parts[index].name)) {
            parts[index].write(out);
            return true;
        }
    }
    return false;
}
