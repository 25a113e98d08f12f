#include "ui/options/filter_states.h"

#include "tables/socket.h"
#include "tables/task.h"
#include "ui/options/values.h"

#include <ctype.h>

static const struct {
    const Field *field;
    const char *value;
    const char *words; // the first is the one to suggest
} states[] = {
    {&task_state, "R", "running r run runnable"},
    {&task_state, "S", "sleeping s sleep asleep"},
    {&task_state, "D", "blocked d uninterruptible disk disk-sleep iowait"},
    {&task_state, "I", "idle i"},
    {&task_state, "T", "stopped stop"},
    {&task_state, "t", "traced tracing tracing-stop"},
    {&task_state, "Z", "zombie z zombies defunct"},
    {&task_state, "X", "exited x dead"},
    {&task_state, "P", "parked p"},
    {&socket_state, "established", "established estab"},
    {&socket_state, "listen", "listen listening"},
    {&socket_state, "syn-sent", "syn-sent"},
    {&socket_state, "syn-recv", "syn-recv"},
    {&socket_state, "fin-wait-1", "fin-wait-1 fin-wait1"},
    {&socket_state, "fin-wait-2", "fin-wait-2 fin-wait2"},
    {&socket_state, "time-wait", "time-wait"},
    {&socket_state, "close-wait", "close-wait"},
    {&socket_state, "last-ack", "last-ack"},
    {&socket_state, "closing", "closing"},
    {&socket_state, "unconnected", "unconnected unconn close closed"},
};

const char *state_called(const Field *field, const char *word)
{
    char plain[32];
    if (!span_copy(span_of(word), plain, sizeof plain)) {
        return NULL;
    }
    for (char *letter = plain; *letter != '\0'; letter++) {
        *letter = (char)(strchr("_ ", *letter) != NULL ? '-' : tolower((unsigned char)*letter));
    }
    for (size_t index = 0; index < LENGTH_OF(states); index++) {
        if (states[index].field == field &&
            (strcmp(states[index].value, word) == 0 ||
             span_lists(span_of(states[index].words), ' ', plain))) {
            return states[index].value;
        }
    }
    return NULL;
}

bool fail_unknown_state(const Field *field, const char *word, Error *error)
{
    Buffer known = {};
    for (size_t index = 0; index < LENGTH_OF(states); index++) {
        const char *words = states[index].words;
        if (states[index].field == field) {
            buffer_printf(&known, "%s%.*s", known.length > 0 ? ", " : "", (int)strcspn(words, " "),
                          words);
        }
    }
    fail(error, "unknown state '%.*s'; there are %s", SHOWN(span_of(word)), buffer_string(&known));
    buffer_free(&known);
    return false;
}
