// Rows that have parents, in the order of a tree whose branches fold.
//
// A row whose parent is gone, unknown or not among the rows is a root. Tasks are ordered by the
// totals of their subtrees, so that a busy child lifts its ancestors.
#pragma once

#include "model/sample.h"

typedef struct Query Query;
typedef struct Selection Selection;

// Which branches are folded. It starts zeroed, with none.
typedef struct Folds {
    bool folds_all;    // but the roots
    KeyMap exceptions; // by the key of their row
} Folds;

void folds_toggle(Folds *folds, Key key);
void folds_toggle_all(Folds *folds);
// Opens the branches above that row of the selection.
void folds_reveal(Folds *folds, const Selection *selection, Key key);
void folds_free(Folds *folds);

typedef struct TreeShape {
    // A row of the same table, or NULL. Without this function there is no tree.
    const Reading *(*parent_of)(const Reading *row);
    const Folds *folds; // may be NULL
    bool shows_totals;  // every task stands for its subtree, as a folded one always does
} TreeShape;

typedef struct Branch Branch;

struct Branch {
    const Reading *row;
    Branch *parent;
    Branch *first_child;
    Branch *next_sibling;
    uint32_t depth;
    bool is_folded;
};

// The one below it in the tree, or NULL. Its own children count only if it `descends`.
Branch *branch_next(const Branch *branch, bool descends);

// A process's parent. Threads hang from their main thread, and that from the parent's. The task
// must be one of its sample's own readings, and no sum.
const Reading *task_parent(const Reading *task);

// For query_run: fills the selection's rows and branches.
void list_as_tree(const Query *query, const Sample *sample, Selection *selection);
