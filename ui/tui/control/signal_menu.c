#include "ui/tui/control/signal_menu.h"

#include "base/signal_names.h"
#include "ui/options/values.h"
#include "ui/tui/terminal/mouse.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <wctype.h>

enum { MAX_NAMED_TARGET_LINES = 3, MENU_COLUMNS = 60 };

// The usual ones first.
static const struct {
    int number;
    const char *meaning;
} signals[] = {
    {SIGTERM, "Ask it to end"},
    {SIGKILL, "End it at once, with no cleaning up"},
    {SIGINT, "Interrupt it, as Ctrl-C does"},
    {SIGHUP, "Hang up; many servers reload"},
    {SIGSTOP, "Freeze it"},
    {SIGCONT, "Let it go on"},
    {SIGQUIT, "End it with a core dump"},
    {SIGUSR1, "Whatever the program makes of it"},
    {SIGUSR2, "Whatever the program makes of it"},
    {SIGABRT, "Abort it, with a core dump"},
    {SIGTSTP, "Ask it to stop, as Ctrl-Z does"},
    {SIGALRM, "A timer has run out"},
    {SIGCHLD, "A child has ended"},
    {SIGPIPE, "A pipe has no reader"},
    {SIGWINCH, "The terminal's size has changed"},
    {SIGSEGV, "A bad memory access"},
};

typedef struct SignalMenu {
    View view;
    Control *control;
    Buffer names; // of the targets, if they are several
    Area names_area;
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
        if (strcasecmp(name, signal_name(signals[index].number)) == 0 ||
            strcmp(name, number) == 0) {
            return index;
        }
    }
    return -1;
}

static void update(View *view, Plan *plan, Area area)
{
    SignalMenu *menu = (SignalMenu *)view;
    take_line(&area);
    const int lines =
        howmany(text_columns(buffer_string(&menu->names)), MAX(1, area.width * 3 / 4));
    menu->names_area = take_top(&area, MIN(lines, MAX_NAMED_TARGET_LINES));
    take_top(&area, area.height > 4 ? 1 : 0);
    menu->rows = take_left(&area, MENU_COLUMNS);
    scroll_fit(&menu->scroll, LENGTH_OF(signals), area.height);
    plan->hint = "Up/Down choose, or type a name or number  Enter send  Escape cancel";
}

static void draw(const View *view, const Scene *, Area area)
{
    const SignalMenu *menu = (const SignalMenu *)view;
    put_format(&area, STYLE_STRONG, "Send a signal to %s? ", menu->control->title);
    put_text(&area, STYLE_ACCENT, menu->typed);
    Area names = menu->names_area;
    put_paragraph(&names, STYLE_PLAIN, menu->names.bytes);
    const bool is_listed = menu->typed[0] == '\0' || typed_place(menu) >= 0;
    Area rows = menu->rows;
    for (int index = menu->scroll.top; index < (int)LENGTH_OF(signals); index++) {
        const Area line = take_line(&rows);
        Area rest = line;
        put_format(&rest, STYLE_PLAIN, "%3d  %-7s", signals[index].number,
                   signal_name(signals[index].number));
        put_text(&rest, STYLE_FAINT, signals[index].meaning);
        if (is_listed && index == menu->scroll.cursor) {
            area_restyle(line, STYLE_SELECTED);
        }
    }
}

static void send(SignalMenu *menu, const Input *input)
{
    Change change = {CHANGE_SIGNAL, signals[menu->scroll.cursor].number};
    char summary[64];
    snprintf(summary, sizeof summary, "Sent %s to",
             signal_name(signals[menu->scroll.cursor].number));
    if (menu->typed[0] != '\0' && typed_place(menu) < 0) {
        uint64_t number = 0;
        if (!parse_integer(span_of(menu->typed), 1, (uint64_t)SIGRTMAX, &number, &(Error){})) {
            status_say(input->status, STYLE_WARNING,
                       "'%s' is neither listed nor a number from 1 to %d.", menu->typed, SIGRTMAX);
            return;
        }
        change.value = (int)number;
        snprintf(summary, sizeof summary, "Sent signal %d to", change.value);
    }
    targets_change(menu->control, input, &change, summary);
    overlay_close(input, &menu->view);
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
static bool take_key(View *view, const Input *input)
{
    const KeyPress key = input->key;
    SignalMenu *menu = (SignalMenu *)view;
    const int step = (key_is(key, "Down") || key_is(key, "WheelDown")) -
                     (key_is(key, "Up") || key_is(key, "WheelUp"));
    if (key_is(key, "Escape") || key_is(key, "F10") || (key_is(key, "q") && !menu->typed[0])) {
        overlay_close(input, view);
    } else if (key_is(key, "Enter")) {
        send(menu, input);
    } else if (step != 0 || is_click_on(key, menu->rows)) {
        menu->typed[0] = '\0';
        scroll_to(&menu->scroll,
                  step != 0 ? menu->scroll.cursor + step : menu->scroll.top + key.y - menu->rows.y);
    } else {
        type(menu, key);
    }
    return true;
}

static void close_menu(View *view)
{
    buffer_free(&((SignalMenu *)view)->names);
    free(view);
}

void signal_menu_open(Control *control, const Input *input)
{
    SignalMenu *menu = NEW(SignalMenu);
    *menu = (SignalMenu){{PLACE_BODY, update, draw, take_key, .close = close_menu}, control};
    menu->scroll = (Scroll){.has_cursor = true, .is_marked = true};
    for (size_t index = 0; control->targets.count > 1 && index < control->targets.count; index++) {
        buffer_printf(&menu->names, "%s%s", index > 0 ? ", " : "",
                      control->targets.items[index].title);
    }
    overlay_open(input, &menu->view);
}
