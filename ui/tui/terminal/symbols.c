#include "ui/tui/terminal/symbols.h"

#include <langinfo.h>
#include <string.h>

static const Symbols unicode_symbols = {
    .rises = L" ▁▂▃▄▅▆▇█",
    .heats = L" ·░▒▓█",
    .bar = L'━',
    .bar_half = L'╸',
    .bar_track = L'·',
    .rule = L'─',
    .axis = L'│',
    .ellipsis = L'…',
    .dot = L'·',
    .calm = L'●',
    .note = L'◆',
    .warning = L'▲',
    .critical = L'■',
    .falling = L'▼',
    .rising = L'▲',
    .trunk = L'│',
    .branch = L'├',
    .last_branch = L'└',
    .chosen = L'●',
    .folded = L'+',
};

static const Symbols ascii_symbols = {
    .rises = L" _.-:=+*#",
    .heats = L" .:+*#",
    .bar = L'#',
    .bar_half = L':',
    .bar_track = L'.',
    .rule = L'-',
    .axis = L'|',
    .ellipsis = L'~',
    .dot = L'-',
    .calm = L'-',
    .note = L'*',
    .warning = L'!',
    .critical = L'X',
    .falling = L'*',
    .rising = L'^',
    .trunk = L'|',
    .branch = L'|',
    .last_branch = L'`',
    .chosen = L'*',
    .folded = L'+',
};

const Symbols *symbols(void)
{
    static const Symbols *chosen;
    if (chosen == NULL) {
        chosen = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? &unicode_symbols : &ascii_symbols;
    }
    return chosen;
}
