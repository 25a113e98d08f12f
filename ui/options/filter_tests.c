#include "ui/options/filter_tests.h"

#include "tables/socket.h"
#include "tables/task.h"
#include "ui/options/filter_states.h"
#include "ui/options/filter_values.h"

#include <stdlib.h>

Filter *new_filter(Filter content)
{
    Filter *filter = NEW(Filter);
    *filter = content;
    return filter;
}

Filter *equality(const Field *field, double number)
{
    return new_filter(
        (Filter){FILTER_NUMBER, .field = field, .relations = RELATION_EQUAL, .number = number});
}

static Filter *text_test(FilterKind kind, const Field *field, Span text)
{
    return new_filter((Filter){kind, .field = field,
                               .text = format_string("%.*s", (int)text.length, text.bytes)});
}

static Filter *either(Filter *first, Filter *second)
{
    Filter *any = new_filter((Filter){FILTER_ANY});
    ARRAY_PUSH(&any->parts, first);
    ARRAY_PUSH(&any->parts, second);
    return any;
}

static bool is_whole_number(Span text)
{
    uint64_t number = 0;
    return span_take_unsigned(&text, &number) && text.length == 0;
}

static Filter *pattern_test(const Field *field, const char *text, Error *error)
{
    if (strpbrk(text, "\\^$.[]|()*+?{}") == NULL) {
        return text_test(FILTER_CONTAINS, field, span_of(text));
    }
    regex_t *pattern = parse_pattern(text, error);
    return pattern != NULL
               ? new_filter((Filter){FILTER_PATTERN, .field = field, .pattern = pattern})
               : NULL;
}

// The kernel keeps only the start of a program's name.
static Filter *same_text_test(const Field *field, const char *text)
{
    enum { KEPT_NAME_BYTES = 15 };
    Filter *test = text_test(FILTER_SAME_TEXT, field, span_of(text));
    const bool is_cut =
        (field == &task_name || field == &task_program) && strlen(text) > KEPT_NAME_BYTES;
    return is_cut ? either(test, text_test(FILTER_SAME_TEXT, field, (Span){text, KEPT_NAME_BYTES}))
                  : test;
}

static Filter *test_of_text(const Field *field, FilterKind kind, const char *text, bool is_literal,
                            Error *error)
{
    const char *state = state_called(field, text);
    if (kind == FILTER_NUMBER && !is_literal && strchr(text, '*') != NULL) {
        return text_test(FILTER_WILDCARDS, field, span_of(text));
    }
    if (state != NULL && (kind == FILTER_NUMBER || (field == &task_state && text[1] != '\0'))) {
        return same_text_test(field, state);
    }
    if (kind == FILTER_PATTERN) {
        return pattern_test(field, text, error);
    }
    if (kind == FILTER_CONTAINS) {
        return text_test(kind, field, span_of(text));
    }
    if (field == &task_state || field == &socket_state) {
        fail_unknown_state(field, text, error);
        return NULL;
    }
    return same_text_test(field, text);
}

static Filter *test_of_amount(const Field *field, unsigned relations, const char *text,
                              Error *error)
{
    Filter test = {FILTER_NUMBER, .field = field, .relations = relations};
    return parse_amount(text, field, &test.number, error) ? new_filter(test) : NULL;
}

Filter *test_of_value(const Field *field, FilterOperator comparison, Token value, Error *error)
{
    if (field == &task_user && comparison.kind == FILTER_NUMBER && is_whole_number(value.content)) {
        field = &task_uid;
    }
    char *text = token_text(value);
    Filter *test = field_is_number(field) ? test_of_amount(field, comparison.relations, text, error)
                                          : test_of_text(field, comparison.kind, text,
                                                         value.kind != TOKEN_WORD, error);
    free(text);
    return test;
}

bool field_takes_lists(const Field *field)
{
    return !field_is_number(field) || field->unit == UNIT_ID;
}

// Wildcards stand for whole words, or for the last part of a path: "python*" finds
// /usr/bin/python3, and not ipython. NULL where the text is no pattern of any kind.
static char *pattern_for_search(const char *text)
{
    if (text[0] == '^' || span_ends_with(span_of(text), "$") || strstr(text, ".*") != NULL) {
        return copy_string(text);
    }
    if (strpbrk(text, "*?") == NULL) {
        return NULL;
    }
    Buffer pattern = {};
    buffer_append_string(&pattern, "(^|[ /])");
    for (const char *letter = text; *letter != '\0'; letter++) {
        const bool is_special = strchr("\\^$.[|()+{", *letter) != NULL;
        buffer_append(&pattern, "\\", is_special);
        buffer_append(&pattern, ".", *letter == '*');
        buffer_append_byte(&pattern, *letter == '?' ? '.' : *letter);
    }
    buffer_append(&pattern, "($| )", sizeof "($| )");
    return pattern.bytes;
}

Filter *search_of_field(const Field *field, const char *text, bool is_literal)
{
    Filter *as_typed = text_test(FILTER_CONTAINS, field, span_of(text));
    char *pattern = is_literal ? NULL : pattern_for_search(text);
    Filter *as_pattern = pattern != NULL ? pattern_test(field, pattern, &(Error){}) : NULL;
    free(pattern);
    return as_pattern != NULL ? either(as_typed, as_pattern) : as_typed;
}

Filter *search_of_tasks(const char *text, bool is_literal)
{
    static const Field *const fields[] = {&task_name, &task_command, &task_user, &task_container,
                                          &task_pod};
    Filter *any = new_filter((Filter){FILTER_ANY, .unknown_fails = true});
    for (size_t index = 0; index < LENGTH_OF(fields); index++) {
        ARRAY_PUSH(&any->parts, search_of_field(fields[index], text, is_literal));
    }
    if (is_whole_number(span_of(text))) {
        ARRAY_PUSH(&any->parts, equality(&task_pid, strtod(text, NULL)));
        ARRAY_PUSH(&any->parts, equality(&task_tid, strtod(text, NULL)));
    }
    return any;
}
