#include "collectors/waiting/wait.h"

#include "collectors/waiting/reader.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

WaitReader *wait_reader_new(KernelFiles *files, WaitEffort effort)
{
    WaitReader *reader = NEW(WaitReader);
    reader->files = files;
    reader->effort = effort;
    return reader;
}

void wait_reader_free(WaitReader *reader)
{
    descriptor_index_free(&reader->descriptors);
    socket_map_free(&reader->sockets);
    buffer_free(&reader->file_locks);
    key_map_free(&reader->memories, free);
    mounts_free(&reader->mounts.list);
    key_map_free(&reader->devices, free);
    free(reader);
}

unsigned wait_reader_hidden(const WaitReader *reader)
{
    return reader->hidden;
}

void wait_describe(Wait *wait, Activity kind, const char *format, ...)
{
    wait->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wait->object, sizeof wait->object, format, arguments);
    va_end(arguments);
}

void wait_add_holder(Wait *wait, pid_t pid, pid_t tid)
{
    for (size_t index = 0; index < wait->holder_count; index++) {
        if (wait->holders[index].pid == pid && wait->holders[index].tid == tid) {
            return;
        }
    }
    if (wait->holder_count < MAX_WAIT_HOLDERS && pid != getpid()) {
        wait->holders[wait->holder_count++] = (WatchedTask){pid, tid};
    }
}

void wait_add_children(Wait *wait, KernelFiles *files, pid_t parent)
{
    PidList children = {};
    children_of(files, parent, &children);
    while (children.count > 0) {
        wait_add_holder(wait, children.items[--children.count], 0);
    }
    free(children.items);
}

void wait_take_holders(const Sleeper *sleeper, HeldList *holders)
{
    bool has_others = false;
    for (size_t index = 0; index < holders->count; index++) {
        has_others |= holders->items[index].pid != sleeper_pid(sleeper);
    }
    for (size_t index = 0; index < holders->count; index++) {
        if (!has_others || holders->items[index].pid != sleeper_pid(sleeper)) {
            wait_add_holder(sleeper->wait, holders->items[index].pid, 0);
        }
    }
    Wait *wait = sleeper->wait;
    wait->is_inherited = wait->holder_count > 1 && wait->queued == 0 && wait->kind != ON_FILE_LOCK;
    if (holders->count == 0) {
        note_missing_holder(sleeper->reader);
    }
    free(holders->items);
}

// `inner_pid` is as the parent knows it, or not above 0 for any child.
static void wait_on_child(const Sleeper *sleeper, pid_t inner_pid)
{
    Wait *wait = sleeper->wait;
    wait->kind = ON_CHILD;
    if (!sleeper->wants_holders) {
        return;
    }
    PidList children = {};
    children_of(sleeper->reader->files, sleeper_pid(sleeper), &children);
    for (size_t index = 0; index < children.count; index++) {
        const pid_t child = children.items[index];
        if (inner_pid <= 0 || child == inner_pid ||
            task_is_known_as(sleeper->reader->files, child, inner_pid)) {
            wait_add_holder(wait, child, 0);
        }
    }
    free(children.items);
}

// Shells and supervisors wait for their children so.
void wait_on_signal(const Sleeper *sleeper)
{
    const WatchedTask task = sleeper->thread->task;
    wait_describe(sleeper->wait, ON_IDLE, "signal");
    if (task.tid == task.pid) {
        wait_add_children(sleeper->wait, sleeper->reader->files, task.pid);
    }
    if (sleeper->wait->holder_count > 0) {
        wait_describe(sleeper->wait, ON_CHILD, "%s", "");
    }
}

void wait_on_children(const Sleeper *sleeper)
{
    wait_on_child(sleeper, 0);
}

static void wait_on_tracer(const Sleeper *sleeper)
{
    Span status;
    uint64_t tracer = 0;
    wait_describe(sleeper->wait, ON_STOPPED, "by a tracer");
    if (thread_file_read(sleeper->reader->files, sleeper->thread->task, "status", &status) &&
        span_find_number(status, "TracerPid:", &tracer) && tracer != 0) {
        wait_add_holder(sleeper->wait, (pid_t)tracer, 0);
    }
}

static void wait_on_set(const Sleeper *sleeper)
{
    AwaitedList awaited = {};
    if (awaited_list(sleeper->reader, sleeper->thread, &awaited)) {
        wait_on_any(sleeper, &awaited);
    } else {
        wait_describe(sleeper->wait, ON_OTHER, "poll");
    }
    free(awaited.items);
}

// A call that was restarted has lost its number, but not its arguments.
static void wait_on_unknown_call(const Sleeper *sleeper)
{
    const KernelPlace place = kernel_place_of(sleeper->reader->files, sleeper->thread->task);
    if (sleeper->thread->has_registers && place.cause != NULL &&
        place.cause->reason == reason_poll && sleeper->thread->call == CALL_IS_RESTARTED) {
        ThreadState polling = *sleeper->thread;
        polling.call = CALL_POLLS;
        wait_on_set(&(Sleeper){sleeper->reader, &polling, sleeper->wait, sleeper->wants_holders});
    } else {
        wait_without_arguments(sleeper, &place);
    }
}

static void wait_in_call(const Sleeper *sleeper)
{
    const uint64_t *arguments = sleeper->thread->arguments;
    const int descriptor = (int)arguments[0];
    switch (sleeper->thread->call) {
    case CALL_READS:
    case CALL_ACCEPTS:
        wait_on_descriptor(sleeper, (Awaited){descriptor, .reads = true});
        break;
    case CALL_WRITES:
    case CALL_CONNECTS:
        wait_on_descriptor(sleeper, (Awaited){descriptor, .writes = true});
        break;
    case CALL_LOCKS_FILE:
        wait_on_file_lock(sleeper, descriptor);
        break;
    case CALL_POLLS:
    case CALL_SELECTS:
    case CALL_EPOLLS:
        wait_on_set(sleeper);
        break;
    case CALL_TAKES_PATH:
        wait_on_path(sleeper, AT_FDCWD, arguments[0]);
        break;
    case CALL_TAKES_PATH_AT:
        wait_on_path(sleeper, descriptor, arguments[1]);
        break;
    case CALL_IS_FUTEX:
        wait_on_futex(sleeper);
        break;
    case CALL_WAITS_FOR_PID:
        wait_on_child(sleeper, (pid_t)arguments[0]);
        break;
    case CALL_WAITS_FOR_ID:
        wait_on_child(sleeper, arguments[0] == P_PID ? (pid_t)arguments[1] : 0);
        break;
    case CALL_AWAITS_SIGNAL:
        wait_on_signal(sleeper);
        break;
    case CALL_SLEEPS:
        sleeper->wait->kind = ON_SLEEP;
        break;
    case CALL_IS_UNKNOWN:
    case CALL_IS_RESTARTED:
    case CALL_IS_FAULT:
    case CALL_MAPS_MEMORY:
        wait_on_unknown_call(sleeper);
        break;
    }
}

// The first version of cgroups freezes a sleeper where it is, and only its state turns to D.
static bool is_frozen(const Sleeper *sleeper)
{
    Span channel;
    if (!thread_file_read(sleeper->reader->files, sleeper->thread->task, "wchan", &channel)) {
        return false;
    }
    return symbol_matches("do_freezer_trap* __refrigerator* get_signal*", channel.bytes) ||
           (sleeper->thread->letter == 'D' &&
            symbol_matches("*nanosleep* futex_*wait* poll_schedule_timeout* *sigtimedwait* "
                           "unix_stream_data_wait*",
                           channel.bytes));
}

static void read_wait(const Sleeper *sleeper)
{
    *sleeper->wait = (Wait){ON_CPU};
    socket_map_advance(&sleeper->reader->sockets);
    const char letter = sleeper->thread->letter;
    if (letter == 'T') {
        wait_describe(sleeper->wait, ON_STOPPED, "by a signal");
    } else if (letter == 't') {
        wait_on_tracer(sleeper);
    } else if (letter == 'I' || letter == 'P') {
        sleeper->wait->kind = ON_IDLE;
    } else if (letter != 'R' && sleeper->wants_holders && is_frozen(sleeper)) {
        wait_describe(sleeper->wait, ON_STOPPED, "by the cgroup freezer");
    } else if (letter != 'R') {
        wait_in_call(sleeper);
    }
}

void wait_read(WaitReader *reader, const ThreadState *thread, Wait *wait)
{
    read_wait(&(Sleeper){reader, thread, wait, .wants_holders = true});
}

void wait_read_object(WaitReader *reader, const ThreadState *thread, Wait *wait)
{
    read_wait(&(Sleeper){reader, thread, wait});
}
