// The words and signs of a filter.
#pragma once

#include "query/filter.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED,
    TOKEN_UNCLOSED, // a quotation that never ends
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_NOT,
    TOKEN_COMPARISON,
} TokenKind;

typedef struct FilterOperator {
    FilterKind kind; // FILTER_NUMBER stands for equality of texts too
    unsigned relations;
    bool is_negated;
} FilterOperator;

typedef struct Token {
    TokenKind kind;
    Span span;    // as typed
    Span content; // without its quotes
    FilterOperator comparison;
} Token;

// The first token of `text`, and the one that follows `token`. The text ends in a NUL.
Token token_at(const char *text);
Token token_after(Token token);
// The same where a regular expression is due, which has signs of its own.
Token pattern_token_after(Token token);

// Its content, in which a backslash before the quote is dropped. Release it with free().
char *token_text(Token token);
