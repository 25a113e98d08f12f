// PostgreSQL's processes wait for a lock as they wait for a client, in epoll. Their titles tell the
// two apart: "postgres: [CLUSTER: ]USER DATABASE CLIENT ACTIVITY", with " waiting" at the end.
// Nothing outside the server says who holds the lock, but it must be a session of that database
// that is inside a transaction.
#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

#include <stdlib.h>

typedef struct Session {
    Span database;
    Span activity; // empty for a process that serves no client
} Session;

// The client is "[local]" or "ADDRESS(PORT)".
static Session session_of(Span title)
{
    Span before = {};
    for (Span word; span_take_word(&title, &word); before = word) {
        if (span_equals(word, "[local]") || span_ends_with(word, ")")) {
            return (Session){before, span_trim(title)};
        }
    }
    return (Session){span_of(""), span_of("")};
}

static bool may_hold_locks(Session session)
{
    return session.activity.length > 0 && !span_equals(session.activity, "idle") &&
           !span_equals(session.activity, "authentication") &&
           !span_ends_with(session.activity, " waiting");
}

static void add_open_transactions(const Sleeper *sleeper, Span database)
{
    PidList siblings = {};
    children_of(sleeper->reader->files, parent_pid_of(sleeper->reader->files, sleeper_pid(sleeper)),
                &siblings);
    Buffer title = {};
    for (size_t index = 0; index < siblings.count; index++) {
        title_read(sleeper->reader, siblings.items[index], &title);
        const Session session = session_of(buffer_span(&title));
        if (may_hold_locks(session) && span_hash(session.database) == span_hash(database)) {
            wait_add_holder(sleeper->wait, siblings.items[index], 0);
        }
    }
    buffer_free(&title);
    free(siblings.items);
}

bool is_name_of_database(const char *name)
{
    return span_lists(span_of("postgres postmaster"), ' ', name);
}

bool wait_on_database_lock(const Sleeper *sleeper)
{
    Span name;
    if (!thread_file_read(sleeper->reader->files, sleeper->thread->task, "comm", &name) ||
        !symbol_matches("postgres? postmaster?", name.bytes)) {
        return false;
    }
    Buffer title = {};
    title_read(sleeper->reader, sleeper_pid(sleeper), &title);
    const bool is_waiting = span_ends_with(buffer_span(&title), " waiting");
    if (is_waiting) {
        *sleeper->wait = (Wait){.is_inferred = true, .has_suspects = true};
        wait_describe(sleeper->wait, ON_LOCK, "%s", reason_database_lock);
    }
    if (is_waiting && sleeper->wants_holders) {
        add_open_transactions(sleeper, session_of(buffer_span(&title)).database);
    }
    buffer_free(&title);
    return is_waiting;
}
