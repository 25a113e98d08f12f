#include "ui/options/filter_tokens.h"

#include <strings.h>

#define BLANKS " \t\r\n"

typedef struct Spelling {
    const char *text;
    TokenKind kind;
    FilterOperator comparison;
} Spelling;

#define RELATES(relations)       \
    TOKEN_COMPARISON,            \
    {                            \
        FILTER_NUMBER, relations \
    }

// Longer signs come before those that they start with.
static const Spelling signs[] = {
    {"==", RELATES(RELATION_EQUAL)},
    {"<=", RELATES(RELATION_BELOW | RELATION_EQUAL)},
    {"=<", RELATES(RELATION_BELOW | RELATION_EQUAL)},
    {">=", RELATES(RELATION_ABOVE | RELATION_EQUAL)},
    {"=>", RELATES(RELATION_ABOVE | RELATION_EQUAL)},
    {"!=", TOKEN_COMPARISON, {FILTER_NUMBER, RELATION_EQUAL, true}},
    {"<>", TOKEN_COMPARISON, {FILTER_NUMBER, RELATION_EQUAL, true}},
    {"=~", TOKEN_COMPARISON, {FILTER_PATTERN}},
    {"!~", TOKEN_COMPARISON, {FILTER_PATTERN, .is_negated = true}},
    {"~", TOKEN_COMPARISON, {FILTER_PATTERN}},
    {"=", RELATES(RELATION_EQUAL)},
    {"<", RELATES(RELATION_BELOW)},
    {">", RELATES(RELATION_ABOVE)},
    {"&&", TOKEN_AND},
    {"&", TOKEN_AND},
    {"||", TOKEN_OR},
    {"|", TOKEN_OR},
    {"!", TOKEN_NOT},
    {"(", TOKEN_OPEN},
    {")", TOKEN_CLOSE},
};

static const Spelling keywords[] = {
    {"and", TOKEN_AND},
    {"or", TOKEN_OR},
    {"not", TOKEN_NOT},
    {"contains", TOKEN_COMPARISON, {FILTER_CONTAINS}},
    {"matches", TOKEN_COMPARISON, {FILTER_PATTERN}},
};

// The curly ones come with text that is pasted from a document.
static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static Token plain_token(TokenKind kind, const char *text, size_t length)
{
    return (Token){kind, {text, length}, {text, length}};
}

static Token quoted_token(const char *text, const char *opening, const char *closing)
{
    const char *start = text + strlen(opening);
    const char *end = start;
    while (*end != '\0' && !starts_with(end, closing)) {
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    }
    if (*end == '\0') {
        return plain_token(TOKEN_UNCLOSED, text, strlen(text));
    }
    return (Token){TOKEN_QUOTED,
                   {text, (size_t)(end - text) + strlen(closing)},
                   {start, (size_t)(end - start)}};
}

static Token word_token(const char *text)
{
    // A program's option, such as --type=renderer, is one word.
    const size_t length = strcspn(text, *text == '-' ? BLANKS "()&|" : BLANKS "()&|!=<>~");
    Token token = plain_token(length > 0 ? TOKEN_WORD : TOKEN_END, text, length);
    for (size_t index = 0; index < LENGTH_OF(keywords); index++) {
        if (strlen(keywords[index].text) == length &&
            strncasecmp(text, keywords[index].text, length) == 0) {
            token.kind = keywords[index].kind;
            token.comparison = keywords[index].comparison;
        }
    }
    return token;
}

Token token_at(const char *text)
{
    text += strspn(text, BLANKS);
    for (size_t index = 0; index < LENGTH_OF(quotes); index++) {
        if (starts_with(text, quotes[index][0])) {
            return quoted_token(text, quotes[index][0], quotes[index][1]);
        }
    }
    for (size_t index = 0; index < LENGTH_OF(signs); index++) {
        if (starts_with(text, signs[index].text)) {
            Token token = plain_token(signs[index].kind, text, strlen(signs[index].text));
            token.comparison = signs[index].comparison;
            return token;
        }
    }
    return word_token(text);
}

Token token_after(Token token)
{
    return token_at(token.span.bytes + token.span.length);
}

Token pattern_token_after(Token token)
{
    const Token next = token_after(token);
    if (next.kind == TOKEN_QUOTED || next.kind == TOKEN_UNCLOSED || next.kind == TOKEN_END) {
        return next;
    }
    // It runs to the next blank, or to a parenthesis that it did not open.
    const char *text = next.span.bytes;
    const size_t most = strcspn(text, BLANKS);
    size_t length = 0;
    for (int depth = 0; length < most && (depth > 0 || text[length] != ')'); length++) {
        depth += (text[length] == '(') - (text[length] == ')');
        length += text[length] == '\\' && length + 1 < most;
    }
    return length > 0 ? plain_token(TOKEN_WORD, text, length) : next;
}

char *token_text(Token token)
{
    Buffer text = {};
    const char *end = token.content.bytes + token.content.length;
    for (const char *byte = token.content.bytes; byte < end; byte++) {
        byte += token.kind == TOKEN_QUOTED && byte[0] == '\\' && byte[1] == *end;
        buffer_append_byte(&text, *byte);
    }
    buffer_append_byte(&text, '\0');
    return text.bytes;
}
