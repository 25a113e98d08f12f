// How groups and trees look, in batch text as on the dashboard.
#pragma once

#include "query/query.h"
#include "ui/views/columns.h"

enum { TREE_LINE_COLUMNS = 3, MAX_TREE_LINES = 40 };

// Turns the columns of tasks into those of the query's groups or tree, if it has any. Groups have
// their value, their size and what adds up; a tree ends in the text that carries its branches.
void arrange_columns(ShownFields *shown, const Query *query);

// What is drawn at one level of a tree, left of a row.
typedef enum TreeLine {
    TREE_LINE_NONE,
    TREE_LINE_TRUNK, // an ancestor has more siblings below
    TREE_LINE_FORK,
    TREE_LINE_LAST,
} TreeLine;

// From left to right; returns how many. A deeper row loses its outer levels.
size_t branch_tree_lines(const Branch *branch, size_t most, TreeLine tree_lines[MAX_TREE_LINES]);

// Gives the usual columns of tasks a container and pod, and takes those from groups, as far as the
// machine has any.
void fit_container_columns(ShownFields *shown, const Query *query, const Sample *sample);
