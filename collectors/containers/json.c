#include "collectors/containers/json.h"

#include <ctype.h>

enum { ESCAPE_DIGITS = 4, LAST_ASCII = 0x7f };

static Span take(Span *rest, size_t length)
{
    const Span taken = {rest->bytes, length};
    *rest = (Span){rest->bytes + length, rest->length - length};
    return taken;
}

static void skip_space(Span *rest)
{
    while (rest->length > 0 && isspace((unsigned char)rest->bytes[0])) {
        take(rest, 1);
    }
}

static bool take_mark(Span *rest, const char *mark)
{
    skip_space(rest);
    return span_take_prefix(rest, mark);
}

// These give 0 where the text ends first.
static size_t string_length(Span text)
{
    for (size_t index = 1; index < text.length; index += text.bytes[index] == '\\' ? 2 : 1) {
        if (text.bytes[index] == '"') {
            return index + 1;
        }
    }
    return 0;
}

static size_t value_length(Span text)
{
    size_t depth = 0;
    for (size_t index = 0; index < text.length; index++) {
        const char byte = text.bytes[index];
        const bool is_closing = byte == '}' || byte == ']';
        if (byte == '"') {
            const size_t length = string_length((Span){text.bytes + index, text.length - index});
            if (length == 0 || depth == 0) {
                return index == 0 ? length : 0;
            }
            index += length - 1;
        } else if (byte == '{' || byte == '[') {
            depth++;
        } else if (depth == 0 && (is_closing || byte == ',')) {
            return index;
        } else if (is_closing && --depth == 0) {
            return index + 1;
        }
    }
    return 0;
}

static bool take_value(Span *rest, Span *value)
{
    skip_space(rest);
    *value = take(rest, value_length(*rest));
    return value->length > 0;
}

Span json_member(Span object, const char *key)
{
    for (bool has_more = take_mark(&object, "{"); has_more; has_more = take_mark(&object, ",")) {
        Span name;
        Span value;
        if (!take_value(&object, &name) || !take_mark(&object, ":") ||
            !take_value(&object, &value)) {
            break;
        }
        if (span_take_prefix(&name, "\"") && span_take_prefix(&name, key) && name.length == 1) {
            return value;
        }
    }
    return span_of("");
}

bool json_take_item(Span *rest, Span *item)
{
    return (take_mark(rest, "[") || take_mark(rest, ",")) && take_value(rest, item);
}

// What follows a backslash, or 0. The runtimes write all but some ASCII as it is.
static char take_escape(Span *rest)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char letter = take(rest, 1).bytes[0];
    const char *known = strchr(letters, letter);
    if (known != NULL) {
        return meanings[known - letters];
    }
    if (letter != 'u' || rest->length < ESCAPE_DIGITS) {
        return 0;
    }
    Span digits = take(rest, ESCAPE_DIGITS);
    uint64_t code = 0;
    if (!span_take_hex(&digits, &code) || digits.length > 0) {
        return 0;
    }
    return code <= LAST_ASCII ? (char)code : '?';
}

bool json_copy_string(Span value, char *text, size_t capacity)
{
    size_t length = 0;
    bool is_sound = span_take_prefix(&value, "\"");
    while (is_sound && value.length > 1) {
        const char byte = take(&value, 1).bytes[0];
        text[length] = byte == '\\' ? take_escape(&value) : byte;
        is_sound = text[length] != '\0' && ++length < capacity;
    }
    text[is_sound ? length : 0] = '\0';
    return text[0] != '\0';
}
