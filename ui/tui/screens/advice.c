#include "ui/tui/screens/advice.h"

#include "tables/finding.h"
#include "ui/tui/screens/follow.h"

#include <ctype.h>

// The commands that rules name after the first step. Of two that begin alike, the longer is first.
static const struct {
    const char *command;
    const char *keys;
} equivalents[] = {
    {"run usetop thieves -p on it", "select it and press X"},
    {"usetop thieves", "press X with no task selected"},
    {"usetop -b --tables sensor", "press E on the CPU screen"},
    {"usetop -b --tables io", "press Tab on the Disk screen"},
    {"usetop -o open_files", "F6 sorts by open_files"},
    {"usetop -o threads", "F6 sorts by threads"},
};

static bool take_command(Span *rest, Buffer *out)
{
    for (size_t index = 0; index < LENGTH_OF(equivalents); index++) {
        if (span_take_prefix(rest, equivalents[index].command)) {
            buffer_append_string(out, equivalents[index].keys);
            return true;
        }
    }
    return false;
}

static void append_with_keys(Buffer *out, Span rest)
{
    while (rest.length > 0) {
        if (!take_command(&rest, out)) {
            buffer_append_byte(out, *rest.bytes);
            rest = (Span){rest.bytes + 1, rest.length - 1};
        }
    }
}

// A finding's advice opens with "See THIS: COMMAND.".
void append_advice(Buffer *out, const Reading *finding, const Scene *scene)
{
    const char *next = reading_text(finding, &finding_next);
    const char *command = reading_text(finding, &finding_command);
    const char *found = strstr(next, command);
    const Screen *screen = screen_of_finding(finding);
    if (can_probe_next(finding, scene)) {
        const int purpose_bytes = (int)(found - next) - (int)strlen(": ");
        buffer_printf(out, "Press ! to %c%.*s. ", tolower(next[0]), purpose_bytes - 1, next + 1);
    } else if (screen != &checklist_screen) {
        buffer_printf(out, "Press %c for the %s screen. ", screen->key, screen->title);
    }
    append_with_keys(out, span_trim(span_of(found + strlen(command) + strlen("."))));
}
