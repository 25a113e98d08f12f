// inih parses the file. It is handed the lines without their indentation, which it would take for
// a continuation, and without comments, of which it knows only some. It names only the first bad
// line, so any line of which it reports nothing counts as one.
#include "ui/settings/ini_file.h"

#include "base/replace_file.h"
#include "history/recognition.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_FILE_BYTES = 1 << 20 };

// A byte-order mark, and the no-break space of text that is pasted from a web page.
static const char *const invisibles[] = {"\xEF\xBB\xBF", "\xC2\xA0"};

typedef struct IniStream {
    IniFile *file;
    const char *unread;
    char *plain;      // the last line, with spaces for what counts as one
    size_t shown_end; // how far inih has been shown it
    bool has_bad_heading;
    bool follows_heading;
} IniStream;

static char *copy_span(Span span)
{
    return format_string("%.*s", (int)span.length, span.bytes);
}

static char *copy_unquoted(Span text)
{
    text = span_trim(text);
    if (text.length >= 2 && strchr("\"'", text.bytes[0]) != NULL &&
        memchr(text.bytes + 1, text.bytes[0], text.length - 1) == &text.bytes[text.length - 1]) {
        text = span_trim((Span){text.bytes + 1, text.length - 2});
    }
    return copy_span(text);
}

static char *copy_name(const char *text)
{
    char *name = copy_unquoted(span_of(text));
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)(*letter == '-' || *letter == ' ' ? '_' : tolower((unsigned char)*letter));
    }
    return name;
}

// Keeps the length, so that places in the copy are places in the line.
static char *copy_with_plain_spaces(const char *text)
{
    char *plain = copy_string(text);
    for (char *place = plain; *place != '\0'; place++) {
        for (size_t index = 0; index < LENGTH_OF(invisibles); index++) {
            if (strncmp(place, invisibles[index], strlen(invisibles[index])) == 0) {
                memset(place, ' ', strlen(invisibles[index]));
            }
        }
    }
    return plain;
}

static Span value_of(const IniLine *line, const char *plain)
{
    return (Span){plain + line->value_start, line->value_end - line->value_start};
}

// None begins between a pair of quotes that starts a word.
static size_t comment_start(const char *line)
{
    size_t place = 0;
    for (; line[place] != '\0' && strchr(";#", line[place]) == NULL; place++) {
        const bool opens = strchr("\"'", line[place]) != NULL &&
                           (place == 0 || !isalnum((unsigned char)line[place - 1]));
        const char *closing = opens ? strchr(line + place + 1, line[place]) : NULL;
        place = closing != NULL ? (size_t)(closing - line) : place;
    }
    return place;
}

// Returns the line without its comment and the space around it.
static Span add_line(IniStream *stream)
{
    size_t length = strcspn(stream->unread, "\r\n");
    length += stream->unread[length] == '\r';
    length += stream->unread[length] == '\n';
    IniLine line = {.text = copy_span((Span){stream->unread, length})};
    stream->unread += length;
    free(stream->plain);
    stream->plain = copy_with_plain_spaces(line.text);
    const Span content = span_trim((Span){stream->plain, comment_start(stream->plain)});
    line.value_start = (size_t)(content.bytes - stream->plain);
    line.value_end = line.value_start + content.length;
    line.kind = content.length > 0 ? INI_FAULTY : INI_REMARK;
    line.is_heading = span_starts_with(content, "[");
    ARRAY_PUSH(stream->file, line);
    return content;
}

// A list can go on with "fs.full:/srv", which inih would take for a key and its value.
static bool is_list_item(const char *line)
{
    const size_t key_length = strcspn(line, "=:");
    return line[key_length] == ':' && strcspn(line, ".*") < key_length;
}

// inih tells of a section only along with an entry, so each heading is followed by an empty one.
static char *supply_line(char *buffer, int capacity, void *context)
{
    IniStream *stream = context;
    Span shown = span_of("=");
    if (stream->follows_heading) {
        stream->follows_heading = false;
    } else if (*stream->unread == '\0') {
        return NULL;
    } else {
        const Span content = add_line(stream);
        shown =
            span_trim((Span){content.bytes, MIN(content.length, (size_t)capacity - sizeof "\r\n")});
        stream->shown_end = (size_t)(shown.bytes - stream->plain) + shown.length;
        if (span_starts_with(shown, "[")) {
            stream->follows_heading = memchr(shown.bytes, ']', shown.length) != NULL;
            stream->has_bad_heading = !stream->follows_heading;
        } else if (shown.length > 0 && is_list_item(shown.bytes)) {
            shown = span_of("item");
        }
    }
    snprintf(buffer, (size_t)capacity, "%.*s\n", (int)shown.length, shown.bytes);
    // inih would take a quoted semicolon for a comment. Only the length of its value is used.
    for (char *sign = buffer; (sign = strchr(sign, ';')) != NULL;) {
        *sign = '_';
    }
    return buffer;
}

// Each no-break space becomes a single plain one.
static char *copy_value(const IniLine *line, const char *plain)
{
    Buffer value = {};
    for (size_t place = line->value_start; place < line->value_end; place++) {
        const bool is_filler = plain[place] == ' ' && (line->text[place] & 0xC0) == 0x80;
        buffer_append(&value, &plain[place], !is_filler);
    }
    char *copy = copy_unquoted(span_of(buffer_string(&value)));
    buffer_free(&value);
    return copy;
}

// A value ends what inih was shown, and goes on to the line's end where that did not fit.
static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    IniStream *stream = context;
    IniLine *line = &stream->file->items[stream->file->count - 1];
    line->section = stream->has_bad_heading ? NULL : copy_name(section);
    line->kind = line->is_heading ? INI_SECTION : INI_ENTRY;
    if (line->kind == INI_ENTRY) {
        line->key = copy_name(key);
        line->value_start = stream->shown_end - strlen(value);
        line->value = copy_value(line, stream->plain);
    }
    return true;
}

// Lines that are nothing else go on with a list that ends in a comma.
static void continue_list(IniLine *entry, const IniLine *end)
{
    Buffer list = {};
    buffer_append_string(&list, entry->value);
    for (IniLine *line = entry + 1; line < end && line->kind != INI_ENTRY && !line->is_heading;
         line++) {
        if (line->kind == INI_FAULTY && span_ends_with(buffer_span(&list), ",")) {
            char *plain = copy_with_plain_spaces(line->text);
            const Span more = value_of(line, plain);
            buffer_append(&list, more.bytes, more.length);
            free(plain);
            line->kind = INI_CONTINUATION;
            line->section = entry->section != NULL ? copy_string(entry->section) : NULL;
        }
    }
    free(entry->value);
    entry->value = copy_string(buffer_string(&list));
    buffer_free(&list);
}

static void add_lines(IniFile *file, const char *text)
{
    IniStream stream = {file, text};
    ini_parse_stream(supply_line, &stream, take_entry, &stream);
    free(stream.plain);
    for (size_t index = 0; index < file->count; index++) {
        if (file->items[index].kind == INI_ENTRY) {
            continue_list(&file->items[index], file->items + file->count);
        }
    }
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
    const Span head = {line->text, line->value_start};
    const char *space = span_ends_with(head, " ") || span_ends_with(head, "\t") ? "" : " ";
    set_text(line, format_string("%.*s%s%s%s", (int)head.length, head.bytes, space, value,
                                 line->text + line->value_end));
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
