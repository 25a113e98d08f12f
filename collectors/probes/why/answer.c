#include "collectors/probes/why/answer.h"

// A verb for the end of "spends its time ...", and one for after "which".
typedef struct Wording {
    const char *participle;
    const char *present;
} Wording;

// What follows is the object.
static const Wording wordings[ACTIVITIES] = {
    [ON_CPU] = {"computing", "computes"},
    [ON_RUN_QUEUE] = {"waiting for a CPU", "computes, but mostly waits for a CPU"},
    [ON_THROTTLED] = {"held back by the CPU limit of cgroup",
                      "is held back by the CPU limit of cgroup"},
    [ON_DISK] = {"waiting for storage:", "waits for storage:"},
    [ON_MEMORY] = {"waiting for memory:", "waits for memory:"},
    [ON_LOCK] = {"waiting for the", "waits for the"},
    [ON_FILE_LOCK] = {"waiting for a lock on", "waits for a lock on"},
    [ON_PIPE] = {"waiting for", "waits for"},
    [ON_SOCKET] = {"waiting", "waits"},
    [ON_CHILD] = {"waiting for its child", "waits for its child"},
    [ON_SLEEP] = {"sleeping", "sleeps"},
    [ON_IDLE] = {"idle", "is idle"},
    [ON_STOPPED] = {"stopped", "is stopped"},
    [ON_OTHER] = {"blocked in", "is blocked in"},
};

void member_append(Buffer *out, const BranchMember *member)
{
    if (member->task.tid != member->task.pid) {
        buffer_printf(out, "thread %d of ", member->task.tid);
    }
    buffer_printf(out, "%s (%d)", member->name.text, member->task.pid);
}

static bool is_full_pipe(const char *object)
{
    return span_ends_with(span_of(object), "(full)");
}

static void append_next(Buffer *out, const ChainLink *link, const ChainLink *next)
{
    if (next->member->task.pid == link->member->task.pid) {
        buffer_printf(out, "thread %d", next->member->task.tid);
    } else {
        member_append(out, next->member);
    }
}

static void append_socket(Buffer *out, const Wait *wait)
{
    const char *remark = strrchr(wait->object, '(');
    if (wait->queued > 0 && remark != NULL) {
        buffer_printf(out, " in the accept queue of %.*s(%u long)", (int)(remark - wait->object),
                      wait->object, wait->queued);
    } else {
        buffer_printf(out, " on %s", wait->object[0] != '\0' ? wait->object : "a socket");
    }
}

// What it waits for, with the next link in it.
static void append_wait_for(Buffer *out, const ChainLink *link, const ChainLink *next)
{
    const Wait *wait = &link->branch->wait;
    const char *probably = next->is_inferred ? "probably " : "";
    if (link->kind == ON_SOCKET) {
        append_socket(out, wait);
        buffer_append_string(out, next->is_inferred ? ", probably for " : " for ");
    } else if (link->kind == ON_PIPE) {
        buffer_printf(out,
                      is_full_pipe(wait->object) ? " a full pipe, %sread by "
                                                 : " an empty pipe, %swritten by ",
                      probably);
    } else if (link->kind == ON_LOCK || link->kind == ON_FILE_LOCK) {
        buffer_printf(out, " %s, %sheld by ", wait->object, probably);
    } else if (link->kind == ON_STOPPED) {
        buffer_append_string(out, " by its tracer ");
    } else if (link->kind == ON_IDLE) {
        const bool joins = strcmp(wait->object, "join") == 0;
        buffer_printf(out, " and %swaits for %s", probably, joins ? "" : "its client ");
    } else {
        buffer_append_byte(out, ' ');
    }
    append_next(out, link, next);
}

static void append_object(Buffer *out, Activity kind, const char *object)
{
    if (kind == ON_IDLE) {
        buffer_printf(out, object[0] != '\0' ? " (%s)" : "%s", object);
    } else if (kind == ON_SOCKET) {
        buffer_printf(out, " on %s", object[0] != '\0' ? object : "a socket");
    } else if (object[0] != '\0') {
        buffer_printf(out, " %s", object);
    } else if (kind == ON_FILE_LOCK || kind == ON_OTHER) {
        buffer_append_string(out, kind == ON_OTHER ? " the kernel" : " a file");
    }
}

static void append_cycle(Buffer *out, const WaitChain *chain)
{
    const ChainLink *last = &chain->links.items[chain->links.count - 1];
    const ChainLink *start = last;
    for (size_t index = 0; index < chain->links.count; index++) {
        const ChainLink *each = &chain->links.items[index];
        start = each->member->task.tid == last->member->awaited_tid ? each : start;
    }
    append_wait_for(
        out, last,
        &(ChainLink){.member = start->member, .is_inferred = last->branch->wait.is_inferred});
    buffer_append_string(out, last->member->is_deadlocked ? ": a deadlock"
                                                          : ", so the waits form a cycle");
}

static void append_links(Buffer *out, const WaitChain *chain, size_t first)
{
    for (size_t index = first; index < chain->links.count; index++) {
        const ChainLink *link = &chain->links.items[index];
        if (index > 0) {
            buffer_printf(out, ", which %s", wordings[link->kind].present);
        }
        if (index + 1 < chain->links.count) {
            append_wait_for(out, link, link + 1);
        } else if (link->member->awaited_tid != 0) {
            append_cycle(out, chain);
        } else {
            append_object(out, link->kind, link->branch->wait.object);
        }
    }
}

static void append_share(Buffer *out, const Expenses *expenses, const Expense *expense)
{
    const ExpenseTotals totals = expenses_totals(expenses);
    const double active = totals.active_nanoseconds;
    const double share = 100 * (double)expense->nanoseconds / active;
    if (active < (double)expenses->span_nanoseconds / 2) {
        buffer_printf(out, " is mostly idle, and spends %.0f%% of the rest of its time", share);
    } else {
        buffer_printf(out, " spends %.0f%% of its %stime", share,
                      active < 0.99 * totals.all_nanoseconds ? "active " : "");
    }
}

// Running and queuing go together, and either alone would tell half.
static void append_other_runnable(Buffer *out, const Expenses *expenses, const Expense *expense)
{
    const double least_percent = 10;
    const double active = expenses_totals(expenses).active_nanoseconds;
    for (size_t index = 0; index < expenses->count; index++) {
        const Expense *other = &expenses->items[index];
        const double percent = 100 * (double)other->nanoseconds / active;
        if (other != expense && key_equals(other->key, expense->key) && percent >= least_percent) {
            buffer_printf(out, ", and %.0f%% %s", percent, wordings[other->kind].participle);
            append_object(out, other->kind, other->object);
        }
    }
}

void answer_append(Buffer *out, const char *subject, const Expenses *expenses,
                   const WaitChain *chain)
{
    const Expense *expense = main_expense(expenses);
    buffer_append_string(out, subject);
    if (expense == NULL) {
        buffer_append_string(out, " ended before it could be watched");
    } else if (expense->kind == ON_OTHER && strcmp(expense->object, WAIT_IS_FORBIDDEN) == 0) {
        buffer_append_string(out, " is mostly asleep, and this user may not see what it waits for");
    } else if (expense->kind == ON_IDLE && chain->links.count > 1) {
        buffer_append_string(out, " is idle itself, but has the child ");
        member_append(out, chain->links.items[1].member);
        append_links(out, chain, 1);
    } else if (expense->kind == ON_IDLE) {
        buffer_append_string(out, " is idle: it waits for work");
        append_object(out, ON_IDLE, expense->object);
    } else {
        append_share(out, expenses, expense);
        buffer_printf(out, " %s", wordings[expense->kind].participle);
        if (chain->links.count > 1 ||
            (chain->links.count == 1 && chain->links.items[0].member->awaited_tid != 0)) {
            append_links(out, chain, 0);
        } else {
            append_object(out, expense->kind, expense->object);
            append_other_runnable(out, expenses, expense);
        }
    }
    buffer_append_byte(out, '.');
}
