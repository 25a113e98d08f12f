// inih reads one line at a time here, since it reports only the first bad line of a file.
#include "ui/settings/ini_file.h"

#include "base/replace_file.h"
#include "history/recognition.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_FILE_BYTES = 1 << 20,
    // What is sure to fit in inih's buffer.
    MAX_PARSED_BYTES = INI_MAX_LINE - 3,
};

static const char byte_order_mark[] = "\xEF\xBB\xBF";
static const char no_break_space[] = "\xC2\xA0";

static char *copy_span(Span span)
{
    return format_string("%.*s", (int)span.length, span.bytes);
}

// Where a comment begins, or else the line ends.
static size_t comment_offset(const char *text)
{
    size_t offset = strcspn(text, ";#\r\n");
    while (offset > 0 && isblank((unsigned char)text[offset - 1])) {
        offset--;
    }
    return offset;
}

static char *copy_value(const char *text)
{
    Span value = span_trim((Span){text, comment_offset(text)});
    if (value.length >= 2 && strchr("\"'", value.bytes[0]) != NULL &&
        value.bytes[value.length - 1] == value.bytes[0]) {
        value = span_trim((Span){value.bytes + 1, value.length - 2});
    }
    return copy_span(value);
}

static char *copy_name(const char *text)
{
    char *name = copy_value(text);
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)(*letter == '-' || *letter == ' ' ? '_' : tolower((unsigned char)*letter));
    }
    return name;
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    IniLine *line = context;
    if (line->kind == INI_SECTION) {
        line->section = copy_name(section);
    } else {
        line->kind = INI_ENTRY;
        line->key = copy_name(key);
        line->value = copy_value(value);
    }
    return true;
}

// inih tells of a section only along with an entry, so a heading is given one.
static void parse_line(IniLine *line, Span content)
{
    const bool is_heading = span_starts_with(content, "[");
    const int length = (int)(content.length < MAX_PARSED_BYTES ? content.length : MAX_PARSED_BYTES);
    char *text = format_string("%.*s\n%s", length, content.bytes, is_heading ? "key=\n" : "");
    line->kind = is_heading ? INI_SECTION : INI_REMARK;
    if (ini_parse_string(text, take_entry, line) != 0) {
        free(line->section);
        line->section = NULL;
        line->kind = INI_FAULTY;
    } else if (line->kind == INI_ENTRY && content.length > MAX_PARSED_BYTES) {
        free(line->value);
        line->value = copy_value(content.bytes + strcspn(content.bytes, "=:") + 1);
    }
    free(text);
}

// Where the reading has come to.
typedef struct Reader {
    IniFile *file;
    const char *section;
    size_t open_entry; // the line of a list that goes on, or SIZE_MAX
    Buffer open_value;
} Reader;

static void close_entry(Reader *reader)
{
    if (reader->open_entry != SIZE_MAX) {
        IniLine *entry = &reader->file->items[reader->open_entry];
        free(entry->value);
        entry->value = copy_string(buffer_string(&reader->open_value));
    }
    reader->open_entry = SIZE_MAX;
    reader->open_value.length = 0;
}

// Text that is pasted from a web page has no-break spaces.
static char *copy_with_plain_spaces(Span text)
{
    char *plain = copy_span(text);
    for (char *space = plain; *space != '\0'; space++) {
        if (strncmp(space, no_break_space, strlen(no_break_space)) == 0) {
            memset(space, ' ', strlen(no_break_space));
        }
    }
    return plain;
}

static void add_line(Reader *reader, Span text)
{
    IniLine line = {.text = copy_span(text)};
    char *plain = copy_with_plain_spaces(text);
    Span content = span_of(plain);
    span_take_prefix(&content, byte_order_mark);
    content = span_trim(content);
    parse_line(&line, content);
    if (span_starts_with(content, "[")) {
        reader->section = line.section;
        close_entry(reader);
    } else {
        line.section = reader->section != NULL ? copy_string(reader->section) : NULL;
    }
    if (line.kind == INI_ENTRY) {
        close_entry(reader);
        reader->open_entry = reader->file->count;
        buffer_append_string(&reader->open_value, line.value);
    } else if (line.kind == INI_FAULTY && span_ends_with(buffer_span(&reader->open_value), ",")) {
        line.kind = INI_CONTINUATION;
        buffer_append(&reader->open_value, content.bytes, comment_offset(content.bytes));
    }
    ARRAY_PUSH(reader->file, line);
    free(plain);
}

static void add_lines(IniFile *file, const char *text)
{
    Reader reader = {file, "", SIZE_MAX};
    while (*text != '\0') {
        size_t length = strcspn(text, "\r\n");
        length += text[length] == '\r';
        length += text[length] == '\n';
        add_line(&reader, (Span){text, length});
        text += length;
    }
    close_entry(&reader);
    buffer_free(&reader.open_value);
}

bool ini_file_read(IniFile *file, const char *path, Error *error)
{
    *file = (IniFile){};
    FILE *stream = fopen(path, "re");
    if (stream == NULL) {
        return fail(error, "cannot read %s: %m", path);
    }
    char *text = allocate(MAX_FILE_BYTES + 2);
    const size_t length = fread(text, 1, MAX_FILE_BYTES + 1, stream);
    text[length] = '\0';
    const bool is_read =
        (!ferror(stream) || fail(error, "cannot read %s: %m", path)) &&
        (length <= MAX_FILE_BYTES || fail(error, "%s is larger than 1 MiB", path)) &&
        (strlen(text) == length || fail(error, "%s is not text: save it as UTF-8", path));
    if (is_read) {
        add_lines(file, text);
    }
    free(text);
    fclose(stream);
    errno = EINVAL;
    return is_read;
}

void ini_file_free(IniFile *file)
{
    for (size_t index = 0; index < file->count; index++) {
        free(file->items[index].text);
        free(file->items[index].section);
        free(file->items[index].key);
        free(file->items[index].value);
    }
    free(file->items);
    *file = (IniFile){};
}

static const char *line_end(const IniFile *file)
{
    return file->count > 0 && strstr(file->items[0].text, "\r\n") != NULL ? "\r\n" : "\n";
}

static void set_text(IniLine *line, char *text)
{
    free(line->text);
    line->text = text;
}

// Takes over `text`.
static void insert_line(IniFile *file, size_t place, IniLineKind kind, const char *section,
                        char *text)
{
    IniLine *above = place > 0 ? &file->items[place - 1] : NULL;
    if (above != NULL && above->text[0] != '\0' && strpbrk(above->text, "\r\n") == NULL) {
        set_text(above, format_string("%s%s", above->text, line_end(file)));
    }
    ARRAY_PUSH(file, (IniLine){});
    memmove(&file->items[place + 1], &file->items[place],
            (file->count - 1 - place) * sizeof(IniLine));
    file->items[place] = (IniLine){kind, text, copy_string(section), copy_string("")};
}

// The key's spelling and a comment stay.
static void replace_value(IniFile *file, size_t place, const char *value)
{
    IniLine *line = &file->items[place];
    const int head = (int)strcspn(line->text, "=:") + 1;
    const char *tail = line->text + head + comment_offset(line->text + head);
    set_text(line, format_string("%.*s %s%s", head, line->text, value, tail));
    for (line++; line < file->items + file->count && line->kind != INI_ENTRY; line++) {
        if (line->kind == INI_CONTINUATION) {
            line->text[0] = '\0';
        }
    }
}

void ini_file_set(IniFile *file, const char *first_section, const char *section, const char *key,
                  const char *value)
{
    size_t section_end = 0;
    for (size_t place = file->count; place-- > 0;) {
        const IniLine *line = &file->items[place];
        if (line->kind == INI_REMARK || line->kind == INI_FAULTY || line->section == NULL ||
            strcmp(line->section[0] != '\0' ? line->section : first_section, section) != 0) {
            continue;
        }
        if (line->kind == INI_ENTRY && strcmp(line->key, key) == 0) {
            replace_value(file, place, value);
            return;
        }
        section_end = section_end > 0 ? section_end : place + 1;
    }
    const char *end = line_end(file);
    if (section_end == 0) {
        insert_line(file, file->count, INI_SECTION, section,
                    format_string("%s[%s]%s", file->count > 0 ? end : "", section, end));
        section_end = file->count;
    }
    insert_line(file, section_end, INI_ENTRY, section, format_string("%s = %s%s", key, value, end));
}

bool ini_file_write(const IniFile *file, const char *path, Error *error)
{
    Buffer text = {};
    for (size_t index = 0; index < file->count; index++) {
        buffer_append_string(&text, file->items[index].text);
    }
    const bool is_written =
        spares_recordings(path, error) && replace_file(path, buffer_span(&text), error);
    buffer_free(&text);
    return is_written;
}
