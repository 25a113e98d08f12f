// Tasks that wait for each other while every resource may idle. Each chain of waits is followed to
// the one that waits for nobody, which is the cause. A cycle is a deadlock.
#include "diagnose/culprits/chain.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/holdup.h"

static Contended contended_of(const Reading *object)
{
    return (Contended)row_number(object->now, HOLDUP_CONTENDED);
}

static const char *object_of(const Reading *row)
{
    const char *object = object_called(row);
    return object != NULL ? object : "?";
}

static bool is_stalled(const Inquiry *inquiry, const Reading *object)
{
    return reading_current(object, HOLDUP_STALLED) >= inquiry->limit->holdup_seconds;
}

static bool has_queue(const Inquiry *inquiry, Kind kind, const Reading *object, double waiters)
{
    return persists(inquiry, kind, object, &holdup_waiters, waiters);
}

// A standby waits for its leader's lock, and the idle workers of a pool for the one that has the
// turn to take work.
static bool lock_is_trouble(const Inquiry *inquiry, const Reading *object, const HolderChain *chain)
{
    const Reading *end = chain_end(chain);
    const bool is_of_database = contended_of(object) == CONTENDED_DATABASE_LOCK;
    if (end == NULL && !is_of_database && activity_of(object) != ON_FILE_LOCK) {
        return false;
    }
    if (end != NULL && activity_of(end) == ON_STOPPED) {
        return true;
    }
    if (end != NULL && !is_of_database && chain_is_of_one_program(chain) &&
        row_number(end->now, HOLDUP_AWAITS) == AWAITING_WORK) {
        return false;
    }
    const bool may_be_standby = activity_of(object) == ON_FILE_LOCK;
    return has_queue(inquiry, KIND_WAIT_LOCK, object,
                     inquiry->limit->queued_waiters -
                         (!may_be_standby && is_stalled(inquiry, object)));
}

// A pipeline goes at the pace of its slowest part: of one that works, or of a person at a pager.
static bool is_reader_at_work(const Reading *end)
{
    const Activity activity = activity_of(end);
    return activity == ON_CPU || activity == ON_DISK || activity == ON_CHILD ||
           activity == ON_SOCKET || activity == ON_OTHER ||
           row_number(end->now, HOLDUP_AWAITS) == AWAITING_TERMINAL;
}

static bool buffer_is_trouble(const Inquiry *inquiry, const Reading *object,
                              const HolderChain *chain)
{
    const Reading *end = chain_end(chain);
    if (end != NULL && is_stalled(inquiry, object) && !is_reader_at_work(end) &&
        !chain_end_computes(inquiry, chain)) {
        return true;
    }
    return contended_of(object) == CONTENDED_CONNECTIONS &&
           has_queue(inquiry, KIND_WAIT_READER, object, inquiry->limit->queued_waiters);
}

// All the locks of all databases are one object, and some session of a busy one is always about to
// get its turn.
static bool keeps_moving(const Reading *object)
{
    return contended_of(object) == CONTENDED_DATABASE_LOCK &&
           reading_current(object, HOLDUP_STALLED) == 0;
}

static Finding begin_about_lock(const Reading *object)
{
    const bool is_file = activity_of(object) == ON_FILE_LOCK;
    const double waiters = reading_number(object, &holdup_waiters);
    Finding finding =
        finding_begin_about(KIND_WAIT_LOCK, keeps_moving(object) ? SEVERITY_NOTE : SEVERITY_WARNING,
                            object, &holdup_object);
    buffer_printf(&finding.summary, "%s %s for %s%s.", QUANTITY(UNIT_COUNT, waiters),
                  waiters == 1 ? "task waits" : "tasks queue", is_file ? "the lock on " : "",
                  object_of(object));
    if (keeps_moving(object)) {
        buffer_append_string(&finding.summary, " Each soon gets its turn.");
    }
    finding_advise(&finding, "Have the lock held for less time, or end its holder's wait.");
    return finding;
}

static Finding begin_about_buffer(const Reading *object)
{
    Finding finding =
        finding_begin_about(KIND_WAIT_READER, SEVERITY_WARNING, object, &holdup_object);
    const double waiters = reading_number(object, &holdup_waiters);
    const bool is_server = contended_of(object) == CONTENDED_CONNECTIONS;
    buffer_printf(&finding.summary, "%s %s%s %s %s.", QUANTITY(UNIT_COUNT, waiters),
                  is_server ? "connection" : "writer", waiters == 1 ? " waits" : "s wait",
                  is_server ? "to be read at" : "for room in", object_of(object));
    return finding;
}

static Finding begin_about_accept_queue(const Reading *object)
{
    Finding finding =
        finding_begin_about(KIND_WAIT_ACCEPT_QUEUE, SEVERITY_WARNING, object, &holdup_object);
    buffer_printf(&finding.summary, "%s connections wait in the accept queue of %s.",
                  FIGURE(object, holdup_waiters), object_of(object));
    finding_advise(&finding, "Add workers, or shorten what they do for each request.");
    return finding;
}

static void report(const Inquiry *inquiry, Finding finding, const HolderChain *chain,
                   const char *lead)
{
    finding.magnitude = reading_number(finding.about, &holdup_waiters);
    finding_cite(&finding, "seen for", finding.about, &holdup_lasted_seconds);
    blame_chain(inquiry, &finding, chain, lead);
    finding.next_step = NEXT_WHY;
    finding_place(&finding, inquiry->latest, namespace_of(finding.about));
    finding_report(inquiry, &finding);
}

static void report_deadlock(const Inquiry *inquiry, const HolderChain *chain)
{
    if (chain_cycle_leader(chain) == NULL) {
        return;
    }
    Finding finding = finding_begin(KIND_WAIT_DEADLOCK, SEVERITY_CRITICAL,
                                    task_called(chain_cycle_leader(chain)).who);
    buffer_append_string(&finding.summary, "Deadlock:");
    blame_cycle(&finding, chain);
    finding.next_step = NEXT_WHY;
    finding_advise(&finding,
                   "It will not end by itself: take the stacks, and then end one of them.");
    finding_report(inquiry, &finding);
}

static void judge_object(const Inquiry *inquiry, const Reading *object)
{
    const HolderChain chain = chain_from_object(inquiry, object);
    const Contended contended = contended_of(object);
    if (chain.is_deadlock) {
        report_deadlock(inquiry, &chain);
    } else if (contended == CONTENDED_ACCEPT_QUEUE) {
        if (has_queue(inquiry, KIND_WAIT_ACCEPT_QUEUE, object,
                      inquiry->limit->queued_waiters - 1)) {
            report(inquiry, begin_about_accept_queue(object), &chain, "served by");
        }
    } else if (contended == CONTENDED_BUFFER || contended == CONTENDED_CONNECTIONS) {
        if (buffer_is_trouble(inquiry, object, &chain)) {
            report(inquiry, begin_about_buffer(object), &chain, "left unread by");
        }
    } else if (lock_is_trouble(inquiry, object, &chain)) {
        report(inquiry, begin_about_lock(object), &chain, "held by");
    }
}

void judge_waits(const Inquiry *inquiry)
{
    const Readings *rows = sample_table(inquiry->latest, &holdup_table);
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = &rows->items[index];
        if (row->now->key.minor == 0 &&
            reading_number(row, &holdup_lasted_seconds) >= inquiry->limit->holdup_seconds) {
            judge_object(inquiry, row);
        }
    }
}
