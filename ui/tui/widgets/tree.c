#include "ui/tui/widgets/tree.h"

#include "ui/views/arranged.h"

void put_branches(Area *line, const Branch *branch, uint32_t deepest)
{
    if (branch == NULL) {
        return;
    }
    const Symbols *signs = symbols();
    const wchar_t stems[] = {[TWIG_NONE] = L' ',
                             [TWIG_TRUNK] = signs->trunk,
                             [TWIG_FORK] = signs->branch,
                             [TWIG_LAST] = signs->last_branch};
    // A third of the line is left for the name.
    const int room = line->width * 2 / 3;
    const int level_columns = MAX(1, MIN(TWIG_COLUMNS, room / (int)MAX(deepest, 1)));
    Twig twigs[MAX_TWIGS];
    const size_t count = branch_twigs(branch, (size_t)(room / level_columns), twigs);
    if (count < branch->depth) {
        put_symbol(line, STYLE_FAINT, signs->ellipsis);
    }
    for (size_t index = 0; index < count; index++) {
        Area cell = take_left(line, index + 1 == count ? TWIG_COLUMNS : level_columns);
        put_symbol(&cell, STYLE_FAINT, stems[twigs[index]]);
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
