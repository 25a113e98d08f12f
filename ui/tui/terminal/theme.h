// What things look like. Drawing code names a meaning; a theme, which is data, gives it a look.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum Style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT, // labels, zeros, unknown values
    STYLE_RULE,  // lines, and the empty part of a bar
    STYLE_HEADING,
    STYLE_ACCENT, // keys, the sorted column
    STYLE_CHART,  // an amount that is nothing to worry about
    // A hue for each resource, each followed by its softer tone.
    STYLE_CPU,
    STYLE_MEMORY = STYLE_CPU + 2,
    STYLE_DISK = STYLE_MEMORY + 2,
    STYLE_NETWORK = STYLE_DISK + 2,
    STYLE_GPU = STYLE_NETWORK + 2,
    STYLE_GOOD = STYLE_GPU + 2,
    STYLE_WARM, // a high figure that is no fault in itself
    STYLE_WARNING,
    STYLE_CRITICAL,
    STYLE_SELECTED,
    STYLE_TITLES, // the band of a list's titles
    STYLE_SORTED_TITLE,
    STYLE_FLAME_LABEL,                         // a frame of a flame graph that is not code
    STYLE_FLAME_USER,                          // the first of three shades
    STYLE_FLAME_KERNEL = STYLE_FLAME_USER + 3, // and of two
    STYLE_COUNT = STYLE_FLAME_KERNEL + 2
} Style;

// Any other style is its own.
static inline Style soft_tone(Style hue)
{
    return hue >= STYLE_CPU && hue <= STYLE_GPU ? hue + 1 : hue;
}

enum {
    TERMINAL_COLOUR = 0, // the terminal's own; black is 16
    LOOK_BOLD = 1 << 0,
    LOOK_DIM = 1 << 1,
    LOOK_REVERSE = 1 << 2,
    LOOK_UNDERLINE = 1 << 3,
};

// Colours are those of the xterm palette.
typedef struct Look {
    uint8_t colour;
    uint8_t effects;
    uint8_t background;
} Look;

typedef struct Theme {
    const char *name;
    int colours_needed;
    const char *fallback; // the theme for a terminal with fewer
    Look looks[STYLE_COUNT];
} Theme;

// The first is the default.
extern const Theme all_themes[];
extern const size_t all_themes_count;

// Choices.
const char *theme_choice(size_t index);

// The theme itself or, on a terminal with too few colours, the nearest one that it can show.
const Theme *theme_within(const Theme *theme, int colours);
