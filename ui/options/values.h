// The arguments of options: numbers, times and names. A wrong name is answered with the nearest
// valid one.
#pragma once

#include "ui/options/option.h"

// For "%.*s": a typed word, cut where it would crowd out the rest of a message.
#define SHOWN(span) shown_bytes(span), (span).bytes
int shown_bytes(Span word);

bool parse_integer(Span word, uint64_t lowest, uint64_t highest, uint64_t *number, Error *error);
// Digits with a point or a comma. NAN where there are none.
double take_decimal(Span *rest);
// "2", "0.5" and "0,5" are seconds; "250ms", "5m", "1h" and "7d" say their unit.
bool parse_seconds(const char *word, double lowest, double highest, double *seconds, Error *error);
// "500M", "2G", "1.5GiB"; 1K is 1,024 bytes.
bool parse_bytes(const char *word, uint64_t *bytes, Error *error);
// "yes", "true", "on" or "1", and their opposites, in any letter case.
bool parse_yes_or_no(const char *word, bool *is_yes, Error *error);
// "0,5" is a half, but "1,000" may as well be a thousand.
bool check_comma(const char *word, Error *error);

// `what` names the kind: "screen".
bool parse_choice(Span word, const char *what, Choices choices, size_t *index, Error *error);

// Takes the next item of a list between commas, without the blanks round it.
bool take_list_item(Span *rest, Span *item);

// The search for the valid word that a wrong one is most like.
typedef struct Nearest {
    Span word;
    size_t distance;
    char suggestion[96];
} Nearest;

Nearest nearest_to(Span word);
// Should `candidate` be the nearest, the suggestion is what the format gives.
void nearest_offer(Nearest *nearest, const char *candidate, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool fail_unknown(Error *error, const char *what, Span word, const Nearest *nearest);
