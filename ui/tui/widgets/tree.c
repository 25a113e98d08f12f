#include "ui/tui/widgets/tree.h"

#include "ui/views/arranged.h"

void put_branches(Area *line, const Branch *branch)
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
    Twig twigs[MAX_TWIGS];
    const size_t count = branch_twigs(branch, (size_t)line->width * 2 / 3 / TWIG_COLUMNS, twigs);
    for (size_t index = 0; index < count; index++) {
        Area cell = take_left(line, TWIG_COLUMNS);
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
