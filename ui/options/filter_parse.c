// any  = all {"or" all}
// all  = term {"and" term}
// term = {"not"} ("(" any ")" | FIELD COMPARISON list | FIELD ["not"] "in" "(" list ")" |
//                 YES-OR-NO FIELD | TEXT)
// list = VALUE {"," VALUE}
#include "ui/options/filter_parse.h"

#include "base/safe_text.h"
#include "tables/socket.h"
#include "tables/task.h"
#include "ui/options/everyday_names.h"
#include "ui/options/filter_tests.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef struct FilterParser {
    Token token;            // the next one, and after a failure the one at fault
    const TableType *table; // NULL until a term has settled it
    int depth;
    bool is_condition;
    bool has_comparison;
    Error *error;
} FilterParser;

static Filter *expected(FilterParser *parser, const char *what)
{
    if (parser->token.kind == TOKEN_UNCLOSED) {
        fail(parser->error, "the quotation is not closed");
    } else if (parser->token.kind == TOKEN_END) {
        fail(parser->error, "%s is missing", what);
    } else {
        fail(parser->error, "expected %s, not '%.*s'", what, SHOWN(parser->token.span));
    }
    return NULL;
}

static const TableType *table_so_far(const FilterParser *parser)
{
    return parser->table != NULL ? parser->table : &process_table;
}

// A condition can be about threads, and may bring in any table of a single row.
static const TableType *table_with(const FilterParser *parser, const Field *field,
                                   const TableType *named)
{
    const TableType *table = all_tables[field->table->id];
    if (!parser->is_condition) {
        return table;
    }
    const bool keeps_table = parser->table != NULL && (table->shape == TABLE_OF_ONE ||
                                                       field_belongs_to(field, parser->table));
    if (named == &thread_table) {
        return named;
    }
    return keeps_table ? parser->table : table;
}

static bool can_turn_to(const FilterParser *parser, const TableType *table)
{
    return parser->table == NULL || parser->table->fields == table->fields ||
           parser->table->shape == TABLE_OF_ONE;
}

// The token and the words that follow it, as one.
static Token with_next_words(Token token, size_t most)
{
    for (Token next = token_after(token); token.kind == TOKEN_WORD && next.kind == TOKEN_WORD &&
                                          token_after(next).kind != TOKEN_COMPARISON && most-- > 0;
         next = token_after(next)) {
        token.span.length = (size_t)(next.span.bytes - token.span.bytes) + next.span.length;
        token.content = token.span;
    }
    return token;
}

// The "(" of "in (" or "not in (", if the token starts one of those; otherwise the token itself.
static Token skip_in(Token token)
{
    const Token word = token.kind == TOKEN_NOT ? token_after(token) : token;
    const bool is_in = word.kind == TOKEN_WORD && word.span.length == strlen("in") &&
                       strncasecmp(word.span.bytes, "in", word.span.length) == 0;
    return is_in && token_after(word).kind == TOKEN_OPEN ? token_after(word) : token;
}

static bool starts_in(Token token)
{
    return skip_in(token).span.bytes != token.span.bytes;
}

// The table that a word such as "disk.busy" names, which is then taken from it. NULL if unknown.
static const TableType *take_table_prefix(Span *name, const TableType *usual)
{
    Span prefix;
    const bool has_one = memchr(name->bytes, '.', name->length) != NULL;
    return has_one && span_take_until(name, '.', &prefix) ? table_named(prefix) : usual;
}

// Looks ahead at the value, which tells whether "mem" is a size or a share.
static const Field *everyday_field(Token word, const TableType *usual, const TableType **named)
{
    Span name = word.span;
    const TableType *table = take_table_prefix(&name, usual);
    *named = name.length < word.span.length ? table : NULL;
    if (table == NULL || table->is_child || table->from_probe) {
        return NULL;
    }
    const Token sign = token_after(word);
    char *value =
        sign.kind == TOKEN_COMPARISON ? token_text(with_next_words(token_after(sign), 1)) : NULL;
    const Field *field = field_meant_by(table, name, value);
    free(value);
    return field;
}

static const Field *take_field(FilterParser *parser)
{
    const TableType *named = NULL;
    const TableType *so_far = table_so_far(parser);
    const Field *field = everyday_field(parser->token, so_far, &named);
    const bool turns_to_tasks = so_far->shape == TABLE_OF_ONE && field == NULL;
    const TableSet meant = table_bit(so_far) | (turns_to_tasks ? table_bit(&process_table) : 0);
    field = turns_to_tasks ? everyday_field(parser->token, &process_table, &named) : field;
    field = field != NULL ? field : parse_field(parser->token.span, meant, &named, parser->error);
    if (field == NULL) {
        return NULL;
    }
    const TableType *table = table_with(parser, field, named);
    if (!can_turn_to(parser, table)) {
        fail(parser->error, "a %s is about one table, so not both %s and %s",
             parser->is_condition ? "condition" : "filter", parser->table->name, table->name);
    } else if (table->shape == TABLE_OF_ONE && !parser->is_condition) {
        fail(parser->error, "%s has a single row, so there is nothing to filter", table->name);
    } else if (table->shape == TABLE_OF_FINISHED && parser->is_condition) {
        fail(parser->error, "%s is made from the findings, so no condition can test it",
             table->name);
    } else if (field->unit == UNIT_ROWS) {
        fail(parser->error, "%s holds rows, which cannot be compared", field->name);
    } else if (field == &task_members) {
        fail(parser->error, "a filter picks tasks before they are grouped, so it has no members");
    } else {
        parser->table = table;
        parser->has_comparison = true;
        parser->token = token_after(parser->token);
        return field;
    }
    return NULL;
}

static Filter *take_value(FilterParser *parser, const Field *field, FilterOperator comparison,
                          Token value)
{
    if (value.kind != TOKEN_WORD && value.kind != TOKEN_QUOTED) {
        return expected(parser, "a value");
    }
    Filter *test = test_of_value(field, comparison, value, parser->error);
    parser->token = test != NULL ? token_after(value) : parser->token;
    return test;
}

static Token up_to_comma(Token token)
{
    const char *comma = memchr(token.span.bytes, ',', token.span.length);
    if (token.kind == TOKEN_WORD && comma != NULL) {
        token.span.length = token.content.length = (size_t)(comma - token.span.bytes);
        token.kind = token.span.length > 0 ? TOKEN_WORD : TOKEN_END;
    }
    return token;
}

// A command or a path can have a comma of its own, so the whole word stays among the values.
static bool may_hold_comma(const Field *field, Token value)
{
    return field->unit == UNIT_TEXT && field != &task_user && field != &socket_state &&
           up_to_comma(value).span.length < value.span.length;
}

static Filter *take_list(FilterParser *parser, const Field *field, FilterOperator comparison)
{
    Filter *any = new_filter((Filter){FILTER_ANY});
    Token value = up_to_comma(parser->token);
    if (may_hold_comma(field, parser->token)) {
        ARRAY_PUSH(&any->parts, test_of_value(field, comparison, parser->token, parser->error));
    }
    for (Filter *test; (test = take_value(parser, field, comparison, value)) != NULL;) {
        ARRAY_PUSH(&any->parts, test);
        if (parser->token.span.bytes[0] != ',') {
            return any;
        }
        parser->token = token_at(parser->token.span.bytes + 1);
        value = up_to_comma(parser->token);
    }
    filter_free(any);
    return NULL;
}

static Filter *take_values(FilterParser *parser, const Field *field, FilterOperator comparison)
{
    const bool is_equality =
        comparison.kind == FILTER_NUMBER && comparison.relations == RELATION_EQUAL;
    // A unit may stand apart from its number.
    Filter *test = is_equality && field_takes_lists(field)
                       ? take_list(parser, field, comparison)
                       : take_value(parser, field, comparison,
                                    with_next_words(parser->token, field_is_number(field) ? 1 : 0));
    if (test != NULL) {
        test->is_negated = comparison.is_negated;
    }
    return test;
}

// Takes over `inner`, which may be NULL.
static Filter *take_closing(FilterParser *parser, Filter *inner)
{
    if (inner != NULL && parser->token.kind != TOKEN_CLOSE) {
        filter_free(inner);
        return expected(parser, "')'");
    }
    parser->token = inner != NULL ? token_after(parser->token) : parser->token;
    return inner;
}

static Filter *take_in(FilterParser *parser, const Field *field)
{
    const FilterOperator comparison = {FILTER_NUMBER, RELATION_EQUAL,
                                       parser->token.kind == TOKEN_NOT};
    parser->token = token_after(skip_in(parser->token));
    return take_closing(parser, take_values(parser, field, comparison));
}

static Filter *take_comparison(FilterParser *parser)
{
    if (isdigit((unsigned char)parser->token.span.bytes[0])) {
        return expected(parser, "a field's name before the comparison");
    }
    const Field *field = take_field(parser);
    if (field == NULL) {
        return NULL;
    }
    if (starts_in(parser->token)) {
        return take_in(parser, field);
    }
    if (parser->token.kind != TOKEN_COMPARISON) {
        return field->unit == UNIT_BOOLEAN ? equality(field, 1)
                                           : expected(parser, "a comparison such as > or ==");
    }
    const Token sign = parser->token;
    const FilterOperator comparison = sign.comparison;
    if (field_is_number(field) ? comparison.kind != FILTER_NUMBER
                               : (comparison.relations & ~(unsigned)RELATION_EQUAL) != 0) {
        return expected(parser, field_is_number(field) ? "==, !=, <, <=, > or >= after a number"
                                                       : "==, !=, ~ or contains after a text");
    }
    parser->token =
        comparison.kind == FILTER_PATTERN ? pattern_token_after(sign) : token_after(sign);
    return take_values(parser, field, comparison);
}

static Filter *take_text(FilterParser *parser)
{
    const TableType *table = table_so_far(parser);
    const Field *name = field_named(table, span_of("name"));
    if (name == NULL) {
        return expected(parser, "a comparison");
    }
    const Token words = with_next_words(parser->token, SIZE_MAX);
    parser->table = table;
    parser->token = token_after(words);
    char *text = token_text(words);
    const bool is_literal = words.kind == TOKEN_QUOTED;
    Filter *search = field_belongs_to(&task_pid, table) ? search_of_tasks(text, is_literal)
                                                        : search_of_field(name, text, is_literal);
    free(text);
    return search;
}

// "user" or "time" may well be sought as a text, but nobody means that by "cpu_pct".
static bool starts_comparison(const TableType *table, Token token)
{
    if (token.kind != TOKEN_WORD) {
        return false;
    }
    Span name = token.span;
    table = take_table_prefix(&name, table);
    const Field *field = table != NULL ? field_named(table, name) : NULL;
    return token_after(token).kind == TOKEN_COMPARISON ||
           (table != NULL && starts_in(token_after(token)) &&
            field_meant_by(table, name, NULL) != NULL) ||
           (field != NULL && (field->unit == UNIT_BOOLEAN || strchr(field->name, '_') != NULL));
}

static Filter *take_series(FilterParser *parser, FilterKind kind);

static Filter *take_parentheses(FilterParser *parser)
{
    if (parser->depth == MAX_FILTER_DEPTH) {
        fail(parser->error, "parentheses go at most %d deep", MAX_FILTER_DEPTH);
        return NULL;
    }
    parser->token = token_after(parser->token);
    parser->depth++;
    Filter *inner = take_series(parser, FILTER_ANY);
    parser->depth--;
    return take_closing(parser, inner);
}

static Filter *take_term(FilterParser *parser)
{
    bool is_negated = false;
    for (; parser->token.kind == TOKEN_NOT; parser->token = token_after(parser->token)) {
        is_negated = !is_negated;
    }
    Filter *term = NULL;
    if (parser->token.kind == TOKEN_OPEN) {
        term = take_parentheses(parser);
    } else if (starts_comparison(table_so_far(parser), parser->token)) {
        term = take_comparison(parser);
    } else if (parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_QUOTED) {
        term = take_text(parser);
    } else {
        return expected(parser, "a condition");
    }
    if (term != NULL) {
        term->is_negated ^= is_negated;
    }
    return term;
}

static Filter *take_series(FilterParser *parser, FilterKind kind)
{
    Filter *series = new_filter((Filter){kind});
    for (;; parser->token = token_after(parser->token)) {
        Filter *part = kind == FILTER_ANY ? take_series(parser, FILTER_ALL) : take_term(parser);
        if (part == NULL) {
            filter_free(series);
            return NULL;
        }
        ARRAY_PUSH(&series->parts, part);
        if (parser->token.kind != (kind == FILTER_ANY ? TOKEN_OR : TOKEN_AND)) {
            return series;
        }
    }
}

static bool is_expression(const char *text)
{
    Token token = token_at(text);
    if (token.kind == TOKEN_QUOTED || token.kind == TOKEN_NOT) {
        return true;
    }
    for (; token.kind != TOKEN_END; token = token_after(token)) {
        if (token.kind == TOKEN_AND || token.kind == TOKEN_OR ||
            starts_comparison(&process_table, token)) {
            return true;
        }
    }
    return false;
}

static Filter *as_whole(Filter *filter, const TableType *table, Span source)
{
    filter->table = table;
    filter->source = format_string("%.*s", (int)source.length, source.bytes);
    return filter;
}

Filter *filter_for_text(const char *text)
{
    return as_whole(search_of_tasks(text, false), &process_table, span_of(text));
}

static bool check_length(const char *text, size_t *fault_offset, Error *error)
{
    *fault_offset = strnlen(text, MAX_FILTER_BYTES);
    return text[*fault_offset] == '\0' ||
           fail(error, "a filter holds at most %d bytes", MAX_FILTER_BYTES);
}

static Filter *take_whole(FilterParser *parser, const char *text, size_t *fault_offset)
{
    parser->token = token_at(text);
    Filter *filter = take_series(parser, FILTER_ANY);
    if (filter != NULL && parser->token.kind != TOKEN_END) {
        filter_free(filter);
        filter = expected(parser, "'and' or 'or'");
    }
    *fault_offset = (size_t)(parser->token.span.bytes - text);
    return filter != NULL ? as_whole(filter, parser->table, span_trim(span_of(text))) : NULL;
}

Filter *parse_filter(const char *text, size_t *fault_offset, Error *error)
{
    if (!check_length(text, fault_offset, error)) {
        return NULL;
    }
    if (!is_expression(text)) {
        const Span source = span_trim(span_of(text));
        char *trimmed = format_string("%.*s", (int)source.length, source.bytes);
        Filter *search = filter_for_text(trimmed);
        free(trimmed);
        return search;
    }
    return take_whole(&(FilterParser){.error = error}, text, fault_offset);
}

// A mistyped condition that passed for a text to seek would never hold, and nobody would notice.
Filter *parse_condition(const char *text, size_t *fault_offset, Error *error)
{
    FilterParser parser = {.is_condition = true, .error = error};
    Filter *filter =
        check_length(text, fault_offset, error) ? take_whole(&parser, text, fault_offset) : NULL;
    if (filter == NULL || parser.has_comparison) {
        return filter;
    }
    filter_free(filter);
    *fault_offset = 0;
    fail(error, "'%.*s' compares nothing, as 'filesystem.used_pct > 80' does",
         SHOWN(span_trim(span_of(text))));
    return NULL;
}

bool fail_at_place(Error *error, const char *text, size_t fault_offset, const Error *cause)
{
    return text[fault_offset] == '\0'
               ? fail(error, "at the end: %s", cause->message)
               : fail(error, "at column %zu: %s", safe_text_columns((Span){text, fault_offset}) + 1,
                      cause->message);
}

Filter *filter_both(Filter *first, Filter *second)
{
    if (first == NULL) {
        return second;
    }
    Filter *both = new_filter((Filter){FILTER_ALL, .table = first->table});
    ARRAY_PUSH(&both->parts, first);
    ARRAY_PUSH(&both->parts, second);
    both->source = format_string("(%s) and (%s)", first->source, second->source);
    return both;
}
