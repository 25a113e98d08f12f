// How groups and trees look, in batch text as on the dashboard.
#pragma once

#include "query/query.h"
#include "ui/views/columns.h"

enum { TWIG_COLUMNS = 3, MAX_TWIGS = 40 };

// Turns the columns of tasks into those of the query's groups or tree, if it has any. Groups have
// their value, their size and what adds up; a tree ends in the text that carries its branches.
void arrange_columns(ShownFields *shown, const Query *query);

// What is drawn at one level of a tree, left of a row.
typedef enum Twig {
    TWIG_NONE,
    TWIG_TRUNK, // an ancestor has more siblings below
    TWIG_FORK,
    TWIG_LAST,
} Twig;

// From left to right; returns how many. A deeper row loses its outer levels.
size_t branch_twigs(const Branch *branch, size_t most, Twig twigs[MAX_TWIGS]);
