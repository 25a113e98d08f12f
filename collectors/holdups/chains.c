// From a waiter to its holder, and on to what that one waits for.
#include "base/clock.h"
#include "collectors/holdups/pass.h"
#include "collectors/waiting/held_up.h"
#include "collectors/waiting/memory.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_THREADS_OF_HOLDERS = 128, MOST_TITLE_BYTES = 100 };

typedef ARRAY_OF(SeenThread *) SeenThreads;

SeenThread *pass_see_thread(SurveyPass *pass, WatchedTask task)
{
    SeenThread *thread = key_map_get(&pass->threads, (Key){(uint64_t)task.tid});
    ThreadState state;
    if (thread != NULL || clock_thread_cpu_nanoseconds() > pass->cpu_deadline_nanoseconds ||
        !thread_state_read(pass->survey->files, task, &state)) {
        return thread;
    }
    thread = NEW(SeenThread);
    thread->state = state;
    wait_read(pass->survey->reader, &state, &thread->wait);
    thread->object_key = wait_object_key(&state, &thread->wait);
    key_map_put(&pass->threads, (Key){(uint64_t)task.tid}, thread);
    return thread;
}

// How likely a thread that does this is to be why its process does not get on.
static double interest_in(const SeenThread *thread)
{
    static const double interests[ACTIVITIES] = {
        [ON_STOPPED] = 8, [ON_LOCK] = 4,     [ON_FILE_LOCK] = 4, [ON_DISK] = 2,
        [ON_MEMORY] = 2,  [ON_CPU] = 2,      [ON_PIPE] = 1,      [ON_SOCKET] = 1,
        [ON_OTHER] = 0.5, [ON_SLEEP] = 0.25, [ON_CHILD] = 0.1,   [ON_IDLE] = 1e-4,
    };
    return interests[thread->wait.may_be_idle ? ON_IDLE : thread->wait.kind];
}

static SeenThreads threads_of_holders(SurveyPass *pass, const Wait *wait, pid_t waiter_tid)
{
    SeenThreads threads = {};
    for (size_t index = 0; index < wait->holder_count; index++) {
        const WatchedTask holder = wait->holders[index];
        PidList tids = {};
        if (holder.tid != 0) {
            ARRAY_PUSH(&tids, holder.tid);
        } else {
            threads_of(pass->survey->files, holder.pid, &tids);
        }
        for (size_t each = 0; each < tids.count && threads.count < MOST_THREADS_OF_HOLDERS;
             each++) {
            const bool is_waiter = holder.tid == 0 && tids.items[each] == waiter_tid;
            SeenThread *thread =
                is_waiter ? NULL
                          : pass_see_thread(pass, (WatchedTask){holder.pid, tids.items[each]});
            if (thread != NULL) {
                ARRAY_PUSH(&threads, thread);
            }
        }
        free(tids.items);
    }
    return threads;
}

// One of those that do what most of them do, weighed by interest. NULL for none.
static SeenThread *most_telling(const SeenThreads *threads)
{
    double weights[ACTIVITIES] = {};
    for (size_t index = 0; index < threads->count; index++) {
        weights[threads->items[index]->wait.kind] += interest_in(threads->items[index]);
    }
    SeenThread *chosen = NULL;
    double most = 0;
    for (size_t index = 0; index < threads->count; index++) {
        const double weight =
            weights[threads->items[index]->wait.kind] + interest_in(threads->items[index]);
        chosen = weight > most ? threads->items[index] : chosen;
        most = weight > most ? weight : most;
    }
    return chosen;
}

// A command inherits its parent's input, but it is the parent that will read on. NULL for none.
static SeenThread *running_a_command(const SeenThreads *threads)
{
    for (size_t index = 0; index < threads->count; index++) {
        if (threads->items[index]->wait.kind == ON_CHILD) {
            return threads->items[index];
        }
    }
    return NULL;
}

void pass_list_holder(SurveyPass *pass, Row *row, const Wait *wait, pid_t waiter_tid)
{
    if (wait->has_suspects && wait->holder_count > 1) {
        return;
    }
    SeenThreads threads = threads_of_holders(pass, wait, waiter_tid);
    SeenThread *holder = wait->kind == ON_PIPE ? running_a_command(&threads) : NULL;
    holder = holder != NULL ? holder : most_telling(&threads);
    free(threads.items);
    if (holder == NULL) {
        return;
    }
    row_set_signed(row, HOLDUP_HOLDER_PID, holder->state.task.pid);
    row_set_signed(row, HOLDUP_HOLDER_TID, holder->state.task.tid);
    row_set(row, HOLDUP_HOLDER_WAIT, holder->object_key);
    row_set(row, HOLDUP_IS_INFERRED, wait->is_inferred);
    Row *its_row = pass_list_thread(pass, holder);
    if (!row_knows(its_row, HOLDUP_TITLE)) {
        Buffer title = {};
        title_read(pass->survey->reader, holder->state.task.pid, &title);
        if (title.length > 0) {
            row_set_text(its_row, HOLDUP_TITLE,
                         (Span){title.bytes, MIN(title.length, MOST_TITLE_BYTES)});
        }
        buffer_free(&title);
    }
}

static Awaiting awaiting_of(const SeenThread *thread)
{
    const Wait *wait = &thread->wait;
    if (wait->has_terminal) {
        return AWAITING_TERMINAL;
    }
    const bool is_idle = wait->kind == ON_IDLE && thread->state.call != CALL_AWAITS_SIGNAL &&
                         thread->state.call != CALL_IS_FUTEX;
    return is_idle || (wait->kind == ON_PIPE && !wait->is_writing) ? AWAITING_WORK
                                                                   : AWAITING_ANYTHING;
}

// Who feeds an idle thread is not why it keeps others waiting.
static bool leads_on(const Wait *wait)
{
    return wait_is_holdup(wait) || (wait->kind == ON_SOCKET && !wait->is_for_client) ||
           (wait->kind == ON_CHILD && wait->holder_count == 1);
}

Row *pass_list_thread(SurveyPass *pass, SeenThread *thread)
{
    if (thread->row != NULL) {
        return thread->row;
    }
    const WatchedTask task = thread->state.task;
    const Key key = {thread->object_key, (uint64_t)task.tid};
    Memo *memo = pass_memo(pass, key);
    if (memo->mark != thread->state.account.turns || thread->wait.kind == ON_CPU) {
        *memo = (Memo){pass->now_nanoseconds, thread->state.account.turns};
    }
    Wait wait = thread->wait;
    wait.kind = wait.may_be_idle ? ON_IDLE : wait.kind;
    Row *row = thread->row = pass_row(pass, key, &wait);
    row_set_signed(row, HOLDUP_PID, task.pid);
    row_set_signed(row, HOLDUP_TID, task.tid);
    row_set_signed(row, HOLDUP_LASTED, pass_milliseconds_since(pass, memo));
    row_set(row, HOLDUP_AWAITS, awaiting_of(thread));
    if (leads_on(&wait)) {
        row_set(row, HOLDUP_IS_ENDLESS,
                wait_has_no_way_out(pass->survey->files, &thread->state, &wait));
        pass_list_holder(pass, row, &wait, task.tid);
    }
    return row;
}
