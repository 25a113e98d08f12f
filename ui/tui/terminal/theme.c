#include "ui/tui/terminal/theme.h"

#include "base/allocate.h"

#include <strings.h>

// Black on warm for programs and on cool for the kernel, which suits any background.
#define FLAME_LOOKS                                                                      \
    [STYLE_FLAME_LABEL] = {16, 0, 250}, [STYLE_FLAME_USER] = {16, 0, 215}, {16, 0, 216}, \
    {16, 0, 222}, [STYLE_FLAME_KERNEL] = {16, 0, 116}, {16, 0, 152}

#define HUES(cpu, soft_cpu, memory, soft_memory, disk, soft_disk, network, soft_network, gpu) \
    [STYLE_CPU] = {cpu}, {soft_cpu}, {memory}, {soft_memory}, {disk}, {soft_disk}, {network}, \
    {soft_network}, {gpu},                                                                    \
    {                                                                                         \
        gpu                                                                                   \
    }

const Theme all_themes[] = {
    // Middle tones, which can be read on black and on white.
    {"default",
     256,
     "basic",
     {
         [STYLE_STRONG] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_FAINT] = {244},
         [STYLE_RULE] = {241},
         [STYLE_HEADING] = {244, LOOK_BOLD},
         [STYLE_ACCENT] = {32, LOOK_BOLD},
         [STYLE_CHART] = {31},
         [STYLE_GOOD] = {29},
         [STYLE_WARNING] = {172, LOOK_BOLD},
         [STYLE_CRITICAL] = {167, LOOK_BOLD},
         [STYLE_SELECTED] = {231, 0, 25},
         HUES(69, 67, 134, 97, 36, 66, 168, 132, 70),
         [STYLE_WARM] = {136},
         [STYLE_TITLES] = {253, 0, 239},
         [STYLE_SORTED_TITLE] = {231, LOOK_BOLD, 60},
         FLAME_LOOKS,
     }},
    {"dark",
     256,
     "basic",
     {
         [STYLE_STRONG] = {231, LOOK_BOLD},
         [STYLE_FAINT] = {245},
         [STYLE_RULE] = {238},
         [STYLE_HEADING] = {248, LOOK_BOLD},
         [STYLE_ACCENT] = {75, LOOK_BOLD},
         [STYLE_CHART] = {74},
         [STYLE_GOOD] = {114},
         [STYLE_WARNING] = {221, LOOK_BOLD},
         [STYLE_CRITICAL] = {203, LOOK_BOLD},
         [STYLE_SELECTED] = {231, 0, 24},
         HUES(75, 67, 141, 97, 79, 30, 211, 132, 149),
         [STYLE_WARM] = {180},
         [STYLE_TITLES] = {250, 0, 236},
         [STYLE_SORTED_TITLE] = {231, LOOK_BOLD, 60},
         FLAME_LOOKS,
     }},
    {"light",
     256,
     "basic",
     {
         [STYLE_STRONG] = {16, LOOK_BOLD},
         [STYLE_FAINT] = {243},
         [STYLE_RULE] = {251},
         [STYLE_HEADING] = {240, LOOK_BOLD},
         [STYLE_ACCENT] = {25, LOOK_BOLD},
         [STYLE_CHART] = {31},
         [STYLE_GOOD] = {28},
         [STYLE_WARNING] = {130, LOOK_BOLD},
         [STYLE_CRITICAL] = {160, LOOK_BOLD},
         [STYLE_SELECTED] = {16, 0, 153},
         HUES(26, 68, 91, 140, 29, 73, 162, 175, 64),
         [STYLE_WARM] = {94},
         [STYLE_TITLES] = {238, 0, 254},
         [STYLE_SORTED_TITLE] = {16, LOOK_BOLD, 189},
         FLAME_LOOKS,
     }},
    // Blue against orange, and nothing that depends on telling red from green.
    {"colour-blind",
     256,
     "monochrome",
     {
         [STYLE_STRONG] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_FAINT] = {244},
         [STYLE_RULE] = {241},
         [STYLE_HEADING] = {244, LOOK_BOLD},
         [STYLE_ACCENT] = {33, LOOK_BOLD},
         [STYLE_CHART] = {33},
         [STYLE_GOOD] = {33},
         [STYLE_WARNING] = {178, LOOK_BOLD},
         [STYLE_CRITICAL] = {166, LOOK_BOLD},
         [STYLE_SELECTED] = {231, 0, 25},
         HUES(33, 67, 99, 103, 37, 66, 169, 139, 31),
         [STYLE_WARM] = {136},
         [STYLE_TITLES] = {253, 0, 239},
         [STYLE_SORTED_TITLE] = {231, LOOK_BOLD, 60},
         FLAME_LOOKS,
     }},
    // The terminal's own palette.
    {"basic",
     8,
     "monochrome",
     {
         [STYLE_STRONG] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_FAINT] = {TERMINAL_COLOUR, LOOK_DIM},
         [STYLE_RULE] = {TERMINAL_COLOUR, LOOK_DIM},
         [STYLE_HEADING] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_ACCENT] = {6, LOOK_BOLD},
         [STYLE_CHART] = {6},
         [STYLE_GOOD] = {2},
         [STYLE_WARNING] = {3, LOOK_BOLD},
         [STYLE_CRITICAL] = {1, LOOK_BOLD},
         [STYLE_SELECTED] = {TERMINAL_COLOUR, LOOK_REVERSE},
         HUES(6, 4, 5, 4, 2, 6, 4, 5, 2),
         [STYLE_WARM] = {3},
         [STYLE_TITLES] = {TERMINAL_COLOUR, LOOK_UNDERLINE},
         [STYLE_SORTED_TITLE] = {6, LOOK_BOLD | LOOK_UNDERLINE},
     }},
    {"monochrome",
     0,
     NULL,
     {
         [STYLE_STRONG] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_FAINT] = {TERMINAL_COLOUR, LOOK_DIM},
         [STYLE_RULE] = {TERMINAL_COLOUR, LOOK_DIM},
         [STYLE_HEADING] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_ACCENT] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_WARNING] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_CRITICAL] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_SELECTED] = {TERMINAL_COLOUR, LOOK_REVERSE},
         [STYLE_WARM] = {TERMINAL_COLOUR, LOOK_BOLD},
         [STYLE_TITLES] = {TERMINAL_COLOUR, LOOK_UNDERLINE},
         [STYLE_SORTED_TITLE] = {TERMINAL_COLOUR, LOOK_BOLD | LOOK_UNDERLINE},
     }},
};

const size_t all_themes_count = LENGTH_OF(all_themes);

const char *theme_choice(size_t index)
{
    return index < all_themes_count ? all_themes[index].name : NULL;
}

static const Theme *theme_named(const char *name)
{
    for (size_t index = 0; index < all_themes_count; index++) {
        if (strcasecmp(name, all_themes[index].name) == 0) {
            return &all_themes[index];
        }
    }
    return NULL;
}

const Theme *theme_within(const Theme *theme, int colours)
{
    while (theme->colours_needed > colours) {
        theme = theme_named(theme->fallback);
    }
    return theme;
}
