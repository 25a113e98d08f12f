// Rows that have parents, in the order of a tree, with branches that fold. A tree starts zeroed.
#pragma once

#include "model/query.h"
#include "ui/tui/canvas.h"

typedef struct TreeNode {
    const Reading *row;
    struct TreeNode *parent;
    struct TreeNode *first_child;
    struct TreeNode *next_sibling;
    int depth;
} TreeNode;

typedef struct Tree {
    ARRAY_OF(TreeNode) nodes;
    KeyMap node_of_key;
    KeyMap folded;
} Tree;

void tree_free(Tree *tree);

// Reorders the selection, and leaves out what is folded away. Siblings keep their order. A row
// whose parent is NULL or not among the rows is a root.
void tree_arrange(Tree *tree, Selection *selection, const Reading *(*parent_of)(const Reading *));

void tree_toggle_fold(Tree *tree, Key key);
// The lines that lead to a row, as last arranged.
void put_branches(Area *line, const Tree *tree, const Reading *row);
