// Putting rows in order, or finding the first few without ordering the rest.
#pragma once

#include "model/sample.h"

typedef struct Order {
    const Field *field; // NULL for the order of the keys
    bool ascending;     // unknown values come last either way
} Order;

typedef ARRAY_OF(const Reading *) RowList;

// Texts and ids rise, amounts fall.
Order natural_order(const Field *field);

// Rows that tie stay in the order of their addresses.
void rows_sort(RowList *rows, Order order, Order tie_break);

typedef struct Candidate Candidate;

// While there is a limit, the candidates are a heap with the worst at its top.
typedef struct Ranking {
    Order orders[2];
    bool is_text[2];
    bool follows_activity[2];
    size_t limit;
    ARRAY_OF(Candidate) candidates;
} Ranking;

// It keeps the first `limit` rows, or with 0 all.
Ranking ranking_new(Order order, Order tie_break, size_t limit);
void ranking_offer(Ranking *ranking, const Reading *reading);
// Whether every place is taken by a row that beats all rows at rest from `first` on in its table.
bool ranking_beats_rows_at_rest(const Ranking *ranking, const Reading *first);
// Replaces the rows with those that it kept, in order, and frees it.
void ranking_finish(Ranking *ranking, RowList *rows);
