#include "ui/tui/terminal/terminal_type.h"

#include "base/allocate.h"

#include <curses.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

static const char usual_type[] = "xterm-256color";

// For machines without terminfo files, in the form that ncurses takes from TERMINFO.
static const struct {
    const char *type;
    const char *description;
} carried[] = {
#include "ui/tui/terminal/terminal_types.inc"
    {},
};

// The type that each family of terminals imitates, the closest first.
static const struct {
    const char *pattern;
    const char *type;
} imitations[] = {
    {"tmux*", "tmux-256color"},
    {"tmux*", "screen-256color"},
    {"screen*256color*", "screen-256color"},
    {"screen*", "screen"},
    {"linux*", "linux"},
    {"vt[1-5][0-9][0-9]*", "vt100"},
    {"*-256color*", usual_type},
    {"*-direct*", usual_type},
    {"alacritty*", usual_type},
    {"contour*", usual_type},
    {"foot*", usual_type},
    {"*ghostty*", usual_type},
    {"*kitty*", usual_type},
    {"ms-terminal*", usual_type},
    {"rio", usual_type},
    {"wezterm*", usual_type},
    {"gnome*", "xterm"},
    {"konsole*", "xterm"},
    {"mintty*", "xterm"},
    {"putty*", "xterm"},
    {"rxvt*", "xterm"},
    {"st", "xterm"},
    {"vte*", "xterm"},
    {"xterm*", "xterm"},
};

static bool set_up(const char *type)
{
    int status = 0;
    return setupterm(type, STDOUT_FILENO, &status) == OK;
}

static bool load(const char *type)
{
    if (set_up(type)) {
        return true;
    }
    for (size_t index = 0; carried[index].type != NULL; index++) {
        if (strcmp(carried[index].type, type) == 0) {
            setenv("TERMINFO", carried[index].description, true);
            return set_up(type);
        }
    }
    return false;
}

static bool load_instead(const char *type)
{
    return load(type) && setenv("TERM", type, true) == 0;
}

static bool load_imitated(const char *type)
{
    for (size_t index = 0; index < LENGTH_OF(imitations); index++) {
        if (fnmatch(imitations[index].pattern, type, FNM_CASEFOLD) == 0 &&
            load_instead(imitations[index].type)) {
            return true;
        }
    }
    // Terminals that announce their colours in this way all follow xterm.
    const char *colours = getenv("COLORTERM");
    return colours != NULL && *colours != '\0' && load_instead(usual_type);
}

static const char *advice(void)
{
    if (load(usual_type)) {
        return "try TERM=xterm-256color, or -b for plain text";
    }
    if (load("xterm")) {
        return "try TERM=xterm, or -b for plain text";
    }
    return load("vt100") ? "try TERM=vt100, or -b for plain text"
                         : "install terminfo files, or use -b for plain text";
}

bool terminal_type_load(Error *error)
{
    const char *given = getenv("TERM");
    if (given == NULL || *given == '\0') {
        return fail(error, "TERM is not set: %s", advice());
    }
    char type[NAME_MAX + 1]; // A copy, since the environment is about to change.
    snprintf(type, sizeof type, "%s", given);
    if (!load(type) && !load_imitated(type)) {
        return fail(error, "unknown terminal TERM=%s: %s", type, advice());
    }
    return cursor_address != NULL ||
           fail(error, "the terminal TERM=%s cannot move its cursor: use -b for plain text", type);
}
