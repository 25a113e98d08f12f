#include "ui/tui/widgets/tree.h"

#include <stdlib.h>

enum {
    LEVEL_COLUMNS = 2
};

void tree_free(Tree *tree)
{
    free(tree->nodes.items);
    key_map_free(&tree->node_of_key, NULL);
    key_map_free(&tree->folded, NULL);
}

static TreeNode *node_of(const Tree *tree, const Reading *row)
{
    return row != NULL ? key_map_get(&tree->node_of_key, row->now->key) : NULL;
}

static bool is_folded(const Tree *tree, const TreeNode *node)
{
    return node->first_child != NULL && key_map_get(&tree->folded, node->row->now->key) != NULL;
}

// Returns the first root.
static TreeNode *link_nodes(Tree *tree, const Selection *selection,
                            const Reading *(*parent_of)(const Reading *))
{
    const size_t count = selection->rows.count;
    ARRAY_RESERVE(&tree->nodes, count);
    key_map_free(&tree->node_of_key, NULL);
    for (size_t index = 0; index < count; index++) {
        const Reading *row = selection->rows.items[index];
        tree->nodes.items[index] = (TreeNode){row};
        key_map_put(&tree->node_of_key, row->now->key, &tree->nodes.items[index]);
    }
    TreeNode *first_root = NULL;
    for (size_t index = count; index-- > 0;) {
        TreeNode *node = &tree->nodes.items[index];
        TreeNode *parent = node_of(tree, parent_of(node->row));
        node->parent = parent != node ? parent : NULL;
        TreeNode **first = node->parent != NULL ? &node->parent->first_child : &first_root;
        node->next_sibling = *first;
        *first = node;
    }
    return first_root;
}

static TreeNode *next_shown(const Tree *tree, TreeNode *node)
{
    if (node->first_child != NULL && !is_folded(tree, node)) {
        return node->first_child;
    }
    while (node != NULL && node->next_sibling == NULL) {
        node = node->parent;
    }
    return node != NULL ? node->next_sibling : NULL;
}

void tree_arrange(Tree *tree, Selection *selection, const Reading *(*parent_of)(const Reading *))
{
    TreeNode *node = link_nodes(tree, selection, parent_of);
    for (selection->rows.count = 0; node != NULL; node = next_shown(tree, node)) {
        node->depth = node->parent != NULL ? node->parent->depth + 1 : 0;
        ARRAY_PUSH(&selection->rows, node->row);
    }
    selection->matched = selection->rows.count;
}

void tree_toggle_fold(Tree *tree, Key key)
{
    if (key_map_remove(&tree->folded, key) == NULL) {
        key_map_put(&tree->folded, key, tree);
    }
}

void put_branches(Area *line, const Tree *tree, const Reading *row)
{
    const TreeNode *node = node_of(tree, row);
    if (node == NULL) {
        return;
    }
    // Deep rows lose their outer levels, so that half of the line is left for the name.
    const int levels = MIN(node->depth, line->width / 2 / LEVEL_COLUMNS);
    Area branches = take_left(line, levels * LEVEL_COLUMNS);
    for (const TreeNode *level = node; branches.width > 0; level = level->parent) {
        Area cell = take_right(&branches, LEVEL_COLUMNS);
        const bool goes_on = level->next_sibling != NULL;
        if (level == node) {
            put_symbol(&cell, STYLE_RULE, goes_on ? symbols()->branch : symbols()->last_branch);
        } else if (goes_on) {
            put_symbol(&cell, STYLE_RULE, symbols()->trunk);
        }
    }
    if (is_folded(tree, node)) {
        put_symbol(line, STYLE_ACCENT, symbols()->folded);
    }
}
