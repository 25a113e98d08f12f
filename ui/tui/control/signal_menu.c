#include "ui/tui/control/signal_menu.h"

#include "ui/options/values.h"
#include "ui/tui/control/targets.h"
#include "ui/tui/terminal/mouse.h"

#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <wctype.h>

enum { MAX_NAMED_TARGET_LINES = 3, MENU_COLUMNS = 60 };

// The usual ones first.
static const struct {
    int number;
    const char *name;
    const char *meaning;
} signals[] = {
    {SIGTERM, "TERM", "Ask it to end"},
    {SIGKILL, "KILL", "End it at once, with no cleaning up"},
    {SIGINT, "INT", "Interrupt it, as Ctrl-C does"},
    {SIGHUP, "HUP", "Hang up; many servers reload"},
    {SIGSTOP, "STOP", "Freeze it"},
    {SIGCONT, "CONT", "Let it go on"},
    {SIGQUIT, "QUIT", "End it with a core dump"},
    {SIGUSR1, "USR1", "Whatever the program makes of it"},
    {SIGUSR2, "USR2", "Whatever the program makes of it"},
    {SIGABRT, "ABRT", "Abort it, with a core dump"},
    {SIGTSTP, "TSTP", "Ask it to stop, as Ctrl-Z does"},
    {SIGALRM, "ALRM", "A timer has run out"},
    {SIGCHLD, "CHLD", "A child has ended"},
    {SIGPIPE, "PIPE", "A pipe has no reader"},
    {SIGWINCH, "WINCH", "The terminal's size has changed"},
    {SIGSEGV, "SEGV", "A bad memory access"},
};

typedef struct SignalMenu {
    View view;
    Scroll scroll;
    Area rows;
    char typed[16];
} SignalMenu;

// The place in the list of what was typed, or -1.
static int typed_place(const SignalMenu *menu)
{
    const char *name = menu->typed + (strncasecmp(menu->typed, "SIG", 3) == 0 ? 3 : 0);
    for (int index = 0; index < (int)LENGTH_OF(signals); index++) {
        char number[16];
        snprintf(number, sizeof number, "%d", signals[index].number);
        if (strcasecmp(name, signals[index].name) == 0 || strcmp(name, number) == 0) {
            return index;
        }
    }
    return -1;
}

static void put_targets(Area *area, const Control *control)
{
    Buffer names = {};
    for (size_t index = 0; index < control->targets.count; index++) {
        buffer_printf(&names, "%s%s", index > 0 ? ", " : "", control->targets.items[index].title);
    }
    const int lines = howmany(text_columns(buffer_string(&names)), MAX(1, area->width * 3 / 4));
    Area room = take_top(area, MIN(lines, MAX_NAMED_TARGET_LINES));
    put_paragraph(&room, STYLE_PLAIN, buffer_string(&names));
    buffer_free(&names);
}

static void draw(View *view, Dashboard *dashboard, Area area)
{
    SignalMenu *menu = (SignalMenu *)view;
    Area title = take_line(&area);
    put_format(&title, STYLE_STRONG, "Send a signal to %s? ", targets_title(dashboard));
    put_text(&title, STYLE_ACCENT, menu->typed);
    if (dashboard->control.targets.count > 1) {
        put_targets(&area, &dashboard->control);
    }
    take_top(&area, area.height > 4 ? 1 : 0);
    menu->rows = take_left(&area, MENU_COLUMNS);
    scroll_fit(&menu->scroll, LENGTH_OF(signals), area.height);
    const bool is_listed = menu->typed[0] == '\0' || typed_place(menu) >= 0;
    Area rows = menu->rows;
    for (int index = menu->scroll.top; index < (int)LENGTH_OF(signals); index++) {
        const Area line = take_line(&rows);
        Area rest = line;
        put_format(&rest, STYLE_PLAIN, "%3d  %-7s", signals[index].number, signals[index].name);
        put_text(&rest, STYLE_FAINT, signals[index].meaning);
        if (is_listed && index == menu->scroll.cursor) {
            area_restyle(line, STYLE_SELECTED);
        }
    }
    dashboard->hint = "Up/Down choose, or type a name or number  Enter send  Escape cancel";
}

static void send(SignalMenu *menu, Dashboard *dashboard)
{
    Change change = {CHANGE_SIGNAL, signals[menu->scroll.cursor].number};
    char deed[64];
    snprintf(deed, sizeof deed, "Sent %s to", signals[menu->scroll.cursor].name);
    if (menu->typed[0] != '\0' && typed_place(menu) < 0) {
        uint64_t number = 0;
        if (!parse_integer(span_of(menu->typed), 1, (uint64_t)SIGRTMAX, &number, &(Error){})) {
            dashboard_say(dashboard, STYLE_WARNING,
                          "'%s' is neither listed nor a number from 1 to %d.", menu->typed,
                          SIGRTMAX);
            return;
        }
        change.value = (int)number;
        snprintf(deed, sizeof deed, "Sent signal %d to", change.value);
    }
    dashboard_close_overlay(dashboard, &menu->view);
    targets_change(dashboard, &change, deed);
}

static void type(SignalMenu *menu, KeyPress key)
{
    const size_t length = strlen(menu->typed);
    if (key_is(key, "Backspace")) {
        menu->typed[length - (length > 0)] = '\0';
    } else if (iswalnum((wint_t)key.character) && strlen(key.name) == 1 &&
               length + 1 < sizeof menu->typed) {
        menu->typed[length] = key.name[0];
        menu->typed[length + 1] = '\0';
    }
    if (typed_place(menu) >= 0) {
        scroll_to(&menu->scroll, typed_place(menu));
    }
}

// It takes every key, so that none changes the targets or the time while it asks.
static bool take_key(View *view, Dashboard *dashboard, KeyPress key)
{
    SignalMenu *menu = (SignalMenu *)view;
    const int step = (key_is(key, "Down") || key_is(key, "WheelDown")) -
                     (key_is(key, "Up") || key_is(key, "WheelUp"));
    if (key_is(key, "Escape") || key_is(key, "F10") || (key_is(key, "q") && !menu->typed[0])) {
        dashboard_close_overlay(dashboard, view);
    } else if (key_is(key, "Enter")) {
        send(menu, dashboard);
    } else if (step != 0 || is_click_on(key, menu->rows)) {
        menu->typed[0] = '\0';
        scroll_to(&menu->scroll,
                  step != 0 ? menu->scroll.cursor + step : menu->scroll.top + key.y - menu->rows.y);
    } else {
        type(menu, key);
    }
    return true;
}

void signal_menu_open(Dashboard *dashboard)
{
    SignalMenu *menu = NEW(SignalMenu);
    menu->view = (View){PLACE_BODY, draw, take_key};
    menu->scroll = (Scroll){.has_cursor = true, .is_marked = true};
    dashboard_open_overlay(dashboard, &menu->view);
}
