#include "collectors/probes/why/watcher.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/probes/waits/causes.h"
#include "collectors/probes/why/frames.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_FUTEX_USES = 1 << 16, THREADS_BETWEEN_SWEEPS = 1024 };

// A wait can change while its thread sleeps on: a connection is accepted, or another one opened.
static const int64_t fresh_nanoseconds = 40 * NANOSECONDS_PER_MILLISECOND;
static const int64_t parked_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;
static const WaitEffort effort = {.rest_per_cost = 12,
                                  .stale_nanoseconds = 500 * NANOSECONDS_PER_MILLISECOND};

typedef struct FutexUse {
    const Cause *cause; // NULL for none that is known
    bool is_of_python;
} FutexUse;

bool watcher_init(Watcher *watcher)
{
    *watcher = (Watcher){kernel_files_open("/")};
    if (watcher->files == NULL) {
        return false;
    }
    watcher->reader = wait_reader_new(watcher->files, effort);
    watcher->symbolizer = symbolizer_new();
    return true;
}

void watcher_free(Watcher *watcher)
{
    key_map_free(&watcher->threads, free);
    key_map_free(&watcher->futex_uses, free);
    symbolizer_free(watcher->symbolizer);
    wait_reader_free(watcher->reader);
    kernel_files_close(watcher->files);
}

static FutexUse futex_use_of(Watcher *watcher, const ThreadState *thread)
{
    const uint64_t place[] = {thread->pc, thread->stack_pointer, thread->arguments[0]};
    const Key key = {(uint64_t)thread->task.pid,
                     span_hash((Span){(const char *)place, sizeof place})};
    const FutexUse *known = key_map_get(&watcher->futex_uses, key);
    Stack stack;
    if (known != NULL ||
        !sleeper_stack_read(watcher->reader, watcher->symbolizer, thread, &stack)) {
        return known != NULL ? *known : (FutexUse){};
    }
    FutexUse use = {cause_of_futex_frames(stack.frames, stack.count)};
    for (size_t index = 0; index < stack.count; index++) {
        const Function *frame = stack.frames[index];
        use.is_of_python |=
            span_starts_with(span_of(frame->symbol), "PyThread_") ||
            (frame->source != NULL && span_ends_with(span_of(frame->source), ".py"));
    }
    // The stack of one that has run meanwhile may have been that of another call.
    ThreadState after;
    if (watcher->futex_uses.count < MOST_FUTEX_USES &&
        thread_state_read(watcher->files, thread->task, &after) &&
        after.account.turns == thread->account.turns) {
        FutexUse *kept = NEW(FutexUse);
        *kept = use;
        key_map_put(&watcher->futex_uses, key, kept);
    }
    return use;
}

// Python's queues and events give each waiter a lock of its own. Each thread of a JVM waits for a
// monitor on a futex of its own, so that address would name nothing.
static void judge_futex(Watcher *watcher, WatchedThread *watched)
{
    const FutexUse use = futex_use_of(watcher, &watched->state);
    const Cause *cause = use.cause;
    const uint64_t address = watched->state.arguments[0];
    Wait *wait = &watched->wait;
    watched->doubts = cause == NULL ? DOUBT_UNTIL_WOKEN | DOUBT_UNTIL_SHARED : 0;
    if (cause == NULL) {
        return;
    }
    if (cause->reason == reason_semaphore) {
        watched->doubts = use.is_of_python ? DOUBT_UNTIL_SHARED : DOUBT_UNTIL_WOKEN;
        wait_describe(wait, ON_LOCK, "%s %#" PRIx64, use.is_of_python ? "Python lock" : "semaphore",
                      address);
    } else if (symbol_matches("mutex rwlock", cause->reason)) {
        wait_describe(wait, ON_LOCK, "%s %#" PRIx64, cause->reason, address);
    } else if (cause->reason == reason_monitor) {
        wait_describe(wait, ON_LOCK, "Java monitor");
    } else {
        wait_describe(wait, cause->activity, "%s",
                      cause->activity == ON_SLEEP ? "" : cause->reason);
    }
}

// Sockets cannot be listed for each look, and old facts would make a busy event loop seem idle. So
// the last good look at a poll stands for those until the next.
static void hold_poll(WatchedThread *watched)
{
    const SleepingCall call = watched->state.call;
    if (call != CALL_POLLS && call != CALL_SELECTS && call != CALL_EPOLLS) {
        return;
    }
    const uint64_t argument = watched->state.arguments[0];
    if (!watched->wait.is_outdated) {
        watched->last_poll = watched->wait;
        watched->last_poll_argument = argument;
    } else if (watched->last_poll_argument == argument && watched->last_poll.kind != ON_CPU) {
        watched->wait = watched->last_poll;
    }
}

static void read_wait(Watcher *watcher, WatchedThread *watched, bool wants_holders)
{
    Wait *wait = &watched->wait;
    const Wait before = *wait;
    (wants_holders ? wait_read : wait_read_object)(watcher->reader, &watched->state, wait);
    if (!wants_holders || !wait->is_outdated) {
        hold_poll(watched);
    }
    wait->was_missed |= wait->is_outdated && wait->lacks_object;
    if (wait->lacks_object && before.kind == wait->kind) {
        memcpy(wait->object, before.object, sizeof wait->object);
    }
    // A thread that passes on signals reads a pipe of its own process.
    const bool is_own_pipe = wait->kind == ON_PIPE && watched->state.call == CALL_READS &&
                             wait->holder_count == 1 &&
                             wait->holders[0].pid == watched->state.task.pid;
    watched->doubts = is_own_pipe ? DOUBT_UNTIL_WOKEN : 0;
    if (wait->may_be_idle) {
        judge_futex(watcher, watched);
    }
    watched->read_nanoseconds = watched->seen_nanoseconds;
}

static WatchedThread *watched_of(Watcher *watcher, const ThreadState *state)
{
    const Key key = {(uint64_t)state->task.pid, (uint64_t)state->task.tid};
    WatchedThread *watched = key_map_get(&watcher->threads, key);
    if (watched == NULL) {
        watched = NEW(WatchedThread);
        watched->first_account = state->account;
        key_map_put(&watcher->threads, key, watched);
    }
    return watched;
}

static const WatchedThread *look(Watcher *watcher, WatchedTask task, bool wants_holders)
{
    ThreadState state;
    if (!thread_state_read(watcher->files, task, &state)) {
        return NULL;
    }
    WatchedThread *watched = watched_of(watcher, &state);
    const int64_t now = clock_monotonic_nanoseconds();
    const bool has_moved = state.letter == 'R' || state.letter != watched->state.letter ||
                           state.account.turns != watched->state.account.turns ||
                           state.account.turns == 0;
    watched->has_woken |= state.account.turns != watched->first_account.turns;
    watched->state = state;
    watched->seen_nanoseconds = now;
    watched->moved_nanoseconds = has_moved ? now : watched->moved_nanoseconds;
    const bool is_parked = watched->wait.may_be_idle && state.call == CALL_IS_FUTEX &&
                           watched->read_nanoseconds > watched->moved_nanoseconds;
    const bool is_due = wants_holders || now - watched->read_nanoseconds > fresh_nanoseconds;
    if (has_moved || watched->wait.was_missed || (is_due && !is_parked)) {
        read_wait(watcher, watched, wants_holders || !has_moved || !watched->has_woken);
    }
    return watched;
}

const WatchedThread *watcher_look(Watcher *watcher, WatchedTask task)
{
    return look(watcher, task, false);
}

const WatchedThread *watcher_look_for_holders(Watcher *watcher, WatchedTask task)
{
    // A pool may have thousands that are parked, and one that has just been seen so can be spared.
    const WatchedThread *known =
        key_map_get(&watcher->threads, (Key){(uint64_t)task.pid, (uint64_t)task.tid});
    if (known != NULL && known->wait.may_be_idle && !known->has_woken &&
        clock_monotonic_nanoseconds() - known->seen_nanoseconds < parked_nanoseconds) {
        return known;
    }
    return look(watcher, task, true);
}

void watcher_sweep(Watcher *watcher)
{
    if (watcher->threads.count < watcher->swept_count + THREADS_BETWEEN_SWEEPS) {
        return;
    }
    const int64_t oldest = clock_monotonic_nanoseconds() - 2 * NANOSECONDS_PER_SECOND;
    KeyMapSweep sweep = {&watcher->threads};
    for (const WatchedThread *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        if (each->seen_nanoseconds < oldest) {
            free(key_map_sweep_remove(&sweep));
        }
    }
    watcher->swept_count = watcher->threads.count;
}
