// any  = all {"or" all}
// all  = term {"and" term}
// term = {"not"} ("(" any ")" | FIELD COMPARISON VALUE | YES-OR-NO FIELD | TEXT)
#include "ui/options/filter_parse.h"

#include "base/safe_text.h"
#include "tables/task.h"
#include "ui/options/filter_tokens.h"
#include "ui/options/filter_values.h"
#include "ui/options/names.h"
#include "ui/options/values.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct FilterParser {
    Token token;            // the next one, and after a failure the one at fault
    const TableType *table; // NULL until a term has settled it
    int depth;
    bool is_condition;
    bool has_comparison;
    Error *error;
} FilterParser;

static Filter *new_filter(Filter content)
{
    Filter *filter = NEW(Filter);
    *filter = content;
    return filter;
}

static bool is_whole_number(Span text)
{
    uint64_t number = 0;
    return span_take_unsigned(&text, &number) && text.length == 0;
}

static Filter *equality(const Field *field, double number)
{
    return new_filter(
        (Filter){FILTER_NUMBER, .field = field, .relations = RELATION_EQUAL, .number = number});
}

static Filter *search_of_tasks(const char *text)
{
    static const Field *const fields[] = {&task_name, &task_command, &task_user, &task_container,
                                          &task_pod};
    Filter *any = new_filter((Filter){FILTER_ANY, .unknown_fails = true});
    for (size_t index = 0; index < LENGTH_OF(fields); index++) {
        const Filter part = {FILTER_CONTAINS, .field = fields[index], .text = copy_string(text)};
        ARRAY_PUSH(&any->parts, new_filter(part));
    }
    if (is_whole_number(span_of(text))) {
        ARRAY_PUSH(&any->parts, equality(&task_pid, strtod(text, NULL)));
        ARRAY_PUSH(&any->parts, equality(&task_tid, strtod(text, NULL)));
    }
    return any;
}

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

static const Field *take_field(FilterParser *parser)
{
    const TableType *named = NULL;
    const TableType *so_far = table_so_far(parser);
    const bool turns_to_tasks =
        so_far->shape == TABLE_OF_ONE && field_called(so_far, parser->token.span) == NULL;
    const TableSet meant = table_bit(so_far) | (turns_to_tasks ? table_bit(&process_table) : 0);
    const Field *field = parse_field(parser->token.span, meant, &named, parser->error);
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

static bool read_text_test(Filter *test, Token value, Error *error)
{
    if (test->kind == FILTER_NUMBER) {
        const bool has_wildcard = value.kind == TOKEN_WORD && strchr(test->text, '*') != NULL;
        test->kind = has_wildcard ? FILTER_WILDCARDS : FILTER_SAME_TEXT;
    } else if (test->kind == FILTER_PATTERN && strpbrk(test->text, "\\^$.[]|()*+?{}") == NULL) {
        test->kind = FILTER_CONTAINS;
    } else if (test->kind == FILTER_PATTERN) {
        test->pattern = parse_pattern(test->text, error);
        return test->pattern != NULL;
    }
    return true;
}

static Filter *take_value(FilterParser *parser, const Field *field, FilterOperator comparison)
{
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED) {
        return expected(parser, "a value");
    }
    if (field == &task_user && comparison.kind == FILTER_NUMBER &&
        is_whole_number(parser->token.content)) {
        field = &task_uid;
    }
    // A unit may stand apart from its number.
    const Token value = with_next_words(parser->token, field_is_number(field) ? 1 : 0);
    Filter *test =
        new_filter((Filter){comparison.kind, comparison.is_negated, .field = field,
                            .relations = comparison.relations, .text = token_text(value)});
    if (field_is_number(field) ? !parse_amount(test->text, field, &test->number, parser->error)
                               : !read_text_test(test, value, parser->error)) {
        filter_free(test);
        return NULL;
    }
    parser->token = token_after(value);
    return test;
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
    return take_value(parser, field, comparison);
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
    if (!field_belongs_to(&task_pid, table)) {
        return new_filter((Filter){FILTER_CONTAINS, .field = name, .text = text});
    }
    Filter *search = search_of_tasks(text);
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
    Span prefix;
    if (memchr(name.bytes, '.', name.length) != NULL && span_take_until(&name, '.', &prefix)) {
        table = table_named(prefix);
    }
    const Field *field = table != NULL ? field_named(table, name) : NULL;
    return token_after(token).kind == TOKEN_COMPARISON ||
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
    if (inner != NULL && parser->token.kind != TOKEN_CLOSE) {
        filter_free(inner);
        return expected(parser, "')'");
    }
    parser->token = inner != NULL ? token_after(parser->token) : parser->token;
    return inner;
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
    return as_whole(search_of_tasks(text), &process_table, span_of(text));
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
