#include "collectors/reading/named_values.h"

static bool fits(const char *pattern, Span name)
{
    size_t same = 0;
    while (same < name.length && pattern[same] != '\0' && pattern[same] == name.bytes[same]) {
        same++;
    }
    return pattern[same] == '*' || (pattern[same] == '\0' && same == name.length);
}

// Most names are not wanted, so their numbers are never scanned.
static void store(Row *row, NamedValues wanted, Span name, Span digits)
{
    for (const NamedValue *value = wanted.items; value < wanted.items + wanted.count; value++) {
        if (fits(value->name, name)) {
            uint64_t number = 0;
            if (value->column != IGNORED_VALUE && span_take_unsigned(&digits, &number)) {
                row_add(row, value->column, number);
            }
            return;
        }
    }
}

void read_named_lines(Row *row, NamedValues wanted, Span text)
{
    for (Span line; span_take_line(&text, &line);) {
        // A long number can touch its colon.
        const size_t length = strcspn(line.bytes, ": \t\n");
        if (length < line.length) {
            store(row, wanted, (Span){line.bytes, length},
                  (Span){line.bytes + length + 1, line.length - length - 1});
        }
    }
}

void read_named_pairs(Row *row, NamedValues wanted, Span line)
{
    for (Span name, digits; span_take_word(&line, &name) && span_take_word(&line, &digits);) {
        store(row, wanted, name, digits);
    }
}

void read_named_columns(Row *row, NamedValues wanted, Span text, const char *heading)
{
    Span names;
    Span numbers;
    while (span_take_line(&text, &names)) {
        if (span_take_prefix(&names, heading) && span_find_line(text, heading, &numbers)) {
            for (Span name, digits;
                 span_take_word(&names, &name) && span_take_word(&numbers, &digits);) {
                store(row, wanted, name, digits);
            }
            return;
        }
    }
}
