#include "ui/tui/terminal/terminal.h"

#include "base/allocate.h"
#include "ui/tui/terminal/painter.h"
#include "ui/tui/terminal/rescue.h"

#include <curses.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wctype.h>

enum {
    // The rest of a key's sequence comes with its Escape, so a short wait tells them apart.
    ESCAPE_MILLISECONDS = 15,
    FUNCTION_KEYS = 24,
    ESCAPE = 27,
    DELETE = 127,
};

// Curses sets the modes and reads the keys. Its window stays blank, so it never draws over ours.
static struct {
    SCREEN *screen;
    FILE *input;
    bool refuses_reads; // as it does for a job in the background whose shell has ended
    Canvas next;
    Canvas shown;
    Painter painter;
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

// The kernel would otherwise look at each byte, for line ends and tabs that a frame never has.
static void send_output_as_it_is(void)
{
    struct termios modes;
    if (tcgetattr(STDOUT_FILENO, &modes) == 0) {
        modes.c_oflag &= ~(tcflag_t)OPOST;
        tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
        def_prog_mode();
    }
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
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_MILLISECONDS);
    curs_set(0);
    send_output_as_it_is();
    return true;
}

// Another program may have left the terminal non-blocking, and no part of a frame must be lost.
static void send_painted(void)
{
    Buffer *out = &terminal.painter.out;
    for (size_t done = 0; done < out->length;) {
        const ssize_t count = write(STDOUT_FILENO, out->bytes + done, out->length - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            break;
        }
    }
    out->length = 0;
}

// On a terminal with a single screen, the shell's prompt comes on the last line.
static void give_back(void)
{
    painter_erase_line(&terminal.painter, MAX(terminal.shown.height - 1, 0));
    send_painted();
    endwin();
}

void terminal_close(void)
{
    give_back();
    rescue_end();
    delscreen(terminal.screen);
    if (terminal.input != stdin) {
        fclose(terminal.input);
    }
    canvas_free(&terminal.next);
    canvas_free(&terminal.shown);
    painter_free(&terminal.painter);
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
    const bool is_wanted = refusal == NULL || *refusal == '\0';
    return is_wanted && set_a_foreground != NULL ? MAX(max_colors, 0) : 0;
}

void terminal_use_theme(const Theme *theme)
{
    // A direct-colour terminal takes palette numbers above 7 for shades of blue.
    const int colours = terminal_colours() > 256 ? 8 : terminal_colours();
    painter_use_looks(&terminal.painter, theme_within(theme, colours)->looks);
    terminal_start_afresh();
}

// Curses can change COLS and LINES by itself, and the two canvases have to be of one size.
Area terminal_begin_frame(void)
{
    return canvas_reset(&terminal.next, terminal.shown.width, terminal.shown.height);
}

void terminal_show_frame(void)
{
    painter_paint(&terminal.painter, &terminal.shown, &terminal.next);
    send_painted();
    const Canvas spare = terminal.shown;
    terminal.shown = terminal.next;
    terminal.next = spare;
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
    refresh();
}

void terminal_suspend(void)
{
    give_back();
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    refresh();
    terminal_start_afresh();
}
