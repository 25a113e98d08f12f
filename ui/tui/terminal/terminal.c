#include "ui/tui/terminal/terminal.h"

#include "base/allocate.h"
#include "ui/tui/terminal/rescue.h"

#include <curses.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>
#include <wctype.h>

enum {
    // The rest of a key's sequence comes with its Escape, so a short wait tells them apart.
    ESCAPE_MILLISECONDS = 15,
    FUNCTION_KEYS = 24,
    ESCAPE = 27,
    DELETE = 127,
};

static struct {
    SCREEN *screen;
    FILE *input;
    bool refuses_reads; // as it does for a job in the background whose shell has ended
    Canvas next;
    Canvas shown;
    attr_t effects[STYLE_COUNT];
    short pairs[STYLE_COUNT];
} terminal;

// If curses finds SIGTSTP at its default, it takes the signal over and ignores it during every
// refresh, which throws away a Ctrl-Z that is waiting for the loop.
static SCREEN *start_curses(FILE *input)
{
    signal(SIGTSTP, SIG_IGN);
    SCREEN *screen = newterm(NULL, stdout, input);
    signal(SIGTSTP, SIG_DFL);
    return screen;
}

bool terminal_open(Error *error)
{
    terminal.input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (terminal.input == NULL) {
        return fail(error, "cannot read keys from /dev/tty: %m; use -b for plain text");
    }
    const char *const end_mouse = key_mouse != NULL ? "\033[?1006;1000l" : NULL;
    const char *const undo[] = {exit_attribute_mode, cursor_normal, keypad_local, end_mouse,
                                exit_ca_mode};
    rescue_begin(undo, LENGTH_OF(undo));
    del_curterm(cur_term);
    use_tioctl(true); // Stale LINES and COLUMNS must not outvote the terminal itself.
    use_env(false);
    terminal.screen = start_curses(terminal.input);
    if (terminal.screen == NULL) {
        rescue_end();
        return fail(error, "cannot start the terminal; use -b for plain text");
    }
    // Until its first endwin, ncurses makes a write for every cursor movement, not one a frame.
    endwin();
    refresh();
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_MILLISECONDS);
    curs_set(0);
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
    return true;
}

void terminal_close(void)
{
    endwin();
    rescue_end();
    delscreen(terminal.screen);
    if (terminal.input != stdin) {
        fclose(terminal.input);
    }
    canvas_free(&terminal.next);
    canvas_free(&terminal.shown);
}

void terminal_use_mouse(void)
{
    mouseinterval(0); // Waiting to see whether a press becomes a click would delay it.
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
}

int terminal_descriptor(void)
{
    return fileno(terminal.input);
}

bool terminal_is_gone(void)
{
    return terminal.refuses_reads || !isatty(terminal_descriptor()) || !isatty(STDOUT_FILENO);
}

static const struct {
    bool is_special;
    wint_t code;
    const char *name;
} key_names[] = {
    {true, KEY_UP, "Up"},
    {true, KEY_DOWN, "Down"},
    {true, KEY_LEFT, "Left"},
    {true, KEY_RIGHT, "Right"},
    {true, KEY_SLEFT, "Shift-Left"},
    {true, KEY_SRIGHT, "Shift-Right"},
    {true, KEY_PPAGE, "PageUp"},
    {true, KEY_NPAGE, "PageDown"},
    {true, KEY_HOME, "Home"},
    {true, KEY_END, "End"},
    {true, KEY_DC, "Delete"},
    {true, KEY_BTAB, "Shift-Tab"},
    {true, KEY_ENTER, "Enter"},
    {true, KEY_BACKSPACE, "Backspace"},
    {false, '\b', "Backspace"},
    {false, DELETE, "Backspace"},
    {false, '\r', "Enter"},
    {false, '\n', "Enter"},
    {false, '\t', "Tab"},
    {false, ESCAPE, "Escape"},
    {false, ' ', "Space"},
};

static KeyPress take_mouse_event(void)
{
    static const struct {
        mmask_t button;
        const char *name;
    } presses[] = {
        {BUTTON1_PRESSED, "Click"}, {BUTTON4_PRESSED, "WheelUp"}, {BUTTON5_PRESSED, "WheelDown"}};
    KeyPress key = {};
    // Events that arrive together make one key, and a release must not hide its press.
    for (MEVENT event; getmouse(&event) == OK;) {
        for (size_t index = 0; index < LENGTH_OF(presses); index++) {
            if ((event.bstate & presses[index].button) != 0) {
                key = (KeyPress){.x = event.x, .y = event.y};
                snprintf(key.name, sizeof key.name, "%s", presses[index].name);
            }
        }
    }
    return key;
}

static KeyPress name_key(bool is_special, wint_t code)
{
    if (is_special && code == KEY_MOUSE) {
        return take_mouse_event();
    }
    KeyPress key = {.character = !is_special && iswprint(code) ? (wchar_t)code : 0};
    for (size_t index = 0; index < LENGTH_OF(key_names); index++) {
        if (key_names[index].is_special == is_special && key_names[index].code == code) {
            snprintf(key.name, sizeof key.name, "%s", key_names[index].name);
            return key;
        }
    }
    if (is_special && code > KEY_F0 && code <= KEY_F(FUNCTION_KEYS)) {
        snprintf(key.name, sizeof key.name, "F%u", code - KEY_F0);
    } else if (!is_special && code < ' ') {
        snprintf(key.name, sizeof key.name, "Ctrl-%c", (char)('@' + code));
    } else if (!is_special && code < DELETE) {
        key.name[0] = (char)code;
    }
    return key;
}

// The sequence of a key that terminfo does not list would otherwise be taken for several keys.
static bool skip_unknown_sequence(void)
{
    int next = getch();
    if (next != '[' && next != 'O') {
        if (next != ERR) {
            ungetch(next);
        }
        return false;
    }
    do {
        next = getch();
    } while (next >= ' ' && next < '@');
    return true;
}

bool terminal_take_key(KeyPress *key)
{
    wint_t code = 0;
    errno = 0;
    const int status = get_wch(&code);
    if (status == ERR) {
        terminal.refuses_reads = errno == EIO;
        return false;
    }
    const bool is_unknown = status == OK && code == ESCAPE && skip_unknown_sequence();
    *key = is_unknown ? (KeyPress){} : name_key(status == KEY_CODE_YES, code);
    return true;
}

int terminal_colours(void)
{
    const char *refusal = getenv("NO_COLOR");
    return has_colors() && (refusal == NULL || *refusal == '\0') ? COLORS : 0;
}

static short curses_colour(uint8_t colour)
{
    return colour == TERMINAL_COLOUR ? -1 : colour;
}

void terminal_use_theme(const Theme *theme)
{
    // A direct-colour terminal takes palette numbers above 7 for shades of blue.
    const int colours = terminal_colours() > 256 ? 8 : terminal_colours();
    const Look *looks = theme_within(theme, colours)->looks;
    for (short style = 0; style < STYLE_COUNT; style++) {
        const Look look = looks[style];
        terminal.effects[style] = (look.effects & LOOK_BOLD ? A_BOLD : 0) |
                                  (look.effects & LOOK_DIM ? A_DIM : 0) |
                                  (look.effects & LOOK_UNDERLINE ? A_UNDERLINE : 0) |
                                  (look.effects & LOOK_REVERSE ? A_REVERSE : 0);
        terminal.pairs[style] = 0;
        if (look.colour != TERMINAL_COLOUR) {
            terminal.pairs[style] = (short)(style + 1);
            init_pair(terminal.pairs[style], curses_colour(look.colour),
                      curses_colour(look.background));
        }
    }
    terminal_start_afresh();
}

// Curses can change COLS and LINES by itself, and the two canvases have to be of one size.
Area terminal_begin_frame(void)
{
    return canvas_reset(&terminal.next, terminal.shown.width, terminal.shown.height);
}

// Most columns are faint, and a change of style takes more bytes than the short gap between two.
static void keep_gaps_faint(Tile tiles[], int width)
{
    enum { LONGEST_GAP = 8 };
    for (int x = 0, gap = LONGEST_GAP; x < width; x++) {
        if (tiles[x].character != L' ' || tiles[x].style != STYLE_PLAIN) {
            gap = tiles[x].style == STYLE_FAINT ? 0 : LONGEST_GAP;
        } else if (gap++ < LONGEST_GAP) {
            tiles[x].style = STYLE_FAINT;
        }
    }
}

static void send_line(int y)
{
    const int width = terminal.next.width;
    Tile *next = terminal.next.tiles + (ptrdiff_t)y * width;
    keep_gaps_faint(next, width);
    Tile *shown = terminal.shown.tiles + (ptrdiff_t)y * width;
    if (memcmp(next, shown, (size_t)width * sizeof(Tile)) == 0) {
        return;
    }
    for (int x = 0; x < width; x++) {
        const Tile tile = next[x];
        if (tile.character != 0 && memcmp(&tile, &shown[x], sizeof tile) != 0) {
            cchar_t cell;
            setcchar(&cell, (wchar_t[]){tile.character, (wchar_t)tile.mark, 0},
                     terminal.effects[tile.style], terminal.pairs[tile.style], NULL);
            mvadd_wch(y, x, &cell);
        }
        shown[x] = tile;
    }
}

void terminal_show_frame(void)
{
    for (int y = 0; y < terminal.next.height; y++) {
        send_line(y);
    }
    refresh();
}

void terminal_start_afresh(void)
{
    reset_prog_mode(); // A shell sets its own modes while the process is stopped.
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
        resize_term(MIN(size.ws_row, SHRT_MAX), MIN(size.ws_col, SHRT_MAX));
    }
    canvas_reset(&terminal.shown, COLS, LINES);
    clear();
}

void terminal_suspend(void)
{
    endwin();
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    refresh();
    terminal_start_afresh();
}
