#include "ui/tui/terminal/symbols.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

static const Symbols unicode_symbols = {
    .rises = L" ▁▂▃▄▅▆▇█",
    .heats = L" ·░▒▓█",
    .meter = L"■▪▫",
    .victim = L'○',
    .up = L'↑',
    .down = L'↓',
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
    .meter = L"#=-",
    .coarse_dots = {L" _.:#", L" \"':#"},
    .victim = L'o',
    .up = L'^',
    .down = L'v',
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

// The fonts of the kernel's own console have no braille.
static Symbols choose_symbols(void)
{
    Symbols chosen = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? unicode_symbols : ascii_symbols;
    const char *type = getenv("TERM");
    if (type != NULL && strcmp(type, "linux") == 0) {
        memcpy(chosen.coarse_dots, ascii_symbols.coarse_dots, sizeof chosen.coarse_dots);
    }
    return chosen;
}

const Symbols *symbols(void)
{
    static Symbols chosen;
    if (chosen.rises == NULL) {
        chosen = choose_symbols();
    }
    return &chosen;
}
