#include "ui/tui/widgets/tree.h"

#include "ui/views/arranged.h"

void put_branches(Area *line, const Branch *branch, uint32_t deepest)
{
    if (branch == NULL) {
        return;
    }
    const Symbols *signs = symbols();
    const wchar_t stems[] = {[TREE_LINE_NONE] = L' ',
                             [TREE_LINE_TRUNK] = signs->trunk,
                             [TREE_LINE_FORK] = signs->branch,
                             [TREE_LINE_LAST] = signs->last_branch};
    // A third of the line is left for the name.
    const int room = line->width * 2 / 3;
    const int level_columns = MAX(1, MIN(TREE_LINE_COLUMNS, room / (int)MAX(deepest, 1)));
    TreeLine tree_lines[MAX_TREE_LINES];
    const size_t count = branch_tree_lines(branch, (size_t)(room / level_columns), tree_lines);
    if (count < branch->depth) {
        put_symbol(line, STYLE_FAINT, signs->ellipsis);
    }
    for (size_t index = 0; index < count; index++) {
        Area cell = take_left(line, index + 1 == count ? TREE_LINE_COLUMNS : level_columns);
        put_symbol(&cell, STYLE_FAINT, stems[tree_lines[index]]);
        if (index + 1 == count) {
            put_symbol(&cell, branch->is_folded ? STYLE_ACCENT : STYLE_FAINT,
                       branch->is_folded ? signs->folded : signs->rule);
        }
    }
    if (count == 0 && branch->is_folded) {
        put_symbol(line, STYLE_ACCENT, signs->folded);
        take_left(line, 1);
    }
}
