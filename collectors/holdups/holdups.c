// Tasks that keep others waiting move no counter, so they have to be looked for. The sampler looks
// for suspects, and a worker surveys those. A survey rests in proportion to its cost.
#include "base/clock.h"
#include "base/privileges.h"
#include "collectors/holdups/survey.h"
#include "collectors/reading/network_visit.h"
#include "collectors/reading/workers.h"
#include "collectors/sockets/diag.h"
#include "tables/netns.h"
#include "tables/network_key.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    REST_PER_COST_IN_A_CHECK = 5,
    REST_PER_COST_WITH_NEWS = 100,
    REST_PER_COST = 1000,
    REST_PER_COST_OF_SOCKETS = 10000, // while none has a queue
    LEAST_QUEUED_CONNECTIONS = 2,
};

static const int64_t patience_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t longest_rest_nanoseconds = 15 * NANOSECONDS_PER_SECOND;
static const int64_t longest_rest_of_sockets_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

// It belongs to the worker while it is under way.
typedef struct SurveyWork {
    WorkItem work;
    HoldupSurvey survey;
    TaskList suspects;
    bool includes_sockets;
    int64_t cost_nanoseconds;
} SurveyWork;

typedef struct Holdups {
    Workers *workers;
    SurveyWork *work; // NULL while it is under way
    SuspectSearch search;
    TaskList suspects; // for the next survey
    bool has_new_rows;
    bool has_seen_queue; // in the last list of listeners
    Key queued_network;  // of the counters of the namespace that had it
    int64_t begun_nanoseconds;
    int64_t due_nanoseconds;
    int64_t sockets_due_nanoseconds;
} Holdups;

static void run_work(WorkItem *base)
{
    SurveyWork *work = (SurveyWork *)base;
    const int64_t start = clock_thread_cpu_nanoseconds();
    survey_run(&work->survey, &work->suspects, work->includes_sockets);
    work->cost_nanoseconds = clock_thread_cpu_nanoseconds() - start;
}

static void discard_work(WorkItem *base)
{
    SurveyWork *work = (SurveyWork *)base;
    survey_free(&work->survey);
    free(work->suspects.items);
    free(work);
}

static void take_results(Holdups *holdups, const Collection *collection)
{
    SurveyWork *work = (SurveyWork *)workers_take(holdups->workers);
    if (work == NULL) {
        return;
    }
    holdups->work = work;
    holdups->has_new_rows = true;
    const bool is_check = wants_detail(collection->wants, DETAIL_ALL_WAITS);
    const int64_t now = collection->moment->uptime_nanoseconds;
    const int64_t cost = work->cost_nanoseconds;
    const int64_t rest = cost * (is_check                ? REST_PER_COST_IN_A_CHECK
                                 : work->survey.has_news ? REST_PER_COST_WITH_NEWS
                                                         : REST_PER_COST);
    holdups->due_nanoseconds = now + MIN(rest, longest_rest_nanoseconds);
    if (work->includes_sockets) {
        const bool goes_on = is_check || work->survey.has_queues;
        holdups->sockets_due_nanoseconds = goes_on ? 0
                                                   : now + MIN(cost * REST_PER_COST_OF_SOCKETS,
                                                               longest_rest_of_sockets_nanoseconds);
    }
}

static bool has_new_connections(const Collection *collection, const Row *counters)
{
    const Row *before = counters != NULL
                            ? collection_previous_row(collection, counters->type, counters->key)
                            : NULL;
    return before != NULL &&
           row_number(counters, TCP_PASSIVE_OPENS) != row_number(before, TCP_PASSIVE_OPENS);
}

static void note_queue(struct nlmsghdr *message, void *has_queue)
{
    SocketReport listener;
    *(bool *)has_queue |=
        diag_parse(message, &listener) && listener.header->idiag_rqueue >= LEAST_QUEUED_CONNECTIONS;
}

// The listeners alone are cheap to list, and a queue can only begin with a new connection. It may
// be too young for the first survey to count it, so it is watched until it is gone.
static bool has_queue(const Holdups *holdups, const Collection *collection, const Row *counters)
{
    const Key key = counters != NULL ? counters->key : (Key){};
    const bool had_queue = holdups->has_seen_queue && key_equals(key, holdups->queued_network);
    if (!had_queue && !has_new_connections(collection, counters)) {
        return false;
    }
    const bool is_own = key_network(key) == OWN_NETWORK;
    const NetworkVisit visit = is_own ? (NetworkVisit){} : network_enter(collection, counters);
    bool is_found = false;
    if (is_own || visit.is_inside) {
        diag_list(IPPROTO_TCP, 1U << TCP_LISTEN, note_queue, &is_found);
    }
    network_leave(&visit);
    return is_found;
}

static void watch_listeners(Holdups *holdups, const Collection *collection)
{
    if (collection->moment->uptime_nanoseconds >= holdups->sockets_due_nanoseconds) {
        return;
    }
    const Table *networks = draft_settle(collection->draft, &netns_table);
    bool is_found =
        has_queue(holdups, collection, draft_peek(collection->draft, &tcp_table, (Key){}));
    Key where = {};
    for (size_t index = 0; !is_found && index < table_count(networks); index++) {
        where = networks->rows.items[index]->key;
        is_found = has_queue(holdups, collection, networks->rows.items[index]);
    }
    holdups->has_seen_queue = is_found;
    holdups->queued_network = where;
    if (is_found) {
        holdups->sockets_due_nanoseconds = 0;
    }
}

static bool is_due(const Holdups *holdups, const Collection *collection)
{
    return holdups->work != NULL &&
           collection->moment->uptime_nanoseconds >= holdups->due_nanoseconds;
}

// Without privileges, a namespace's oldest process may be hidden while another is not.
static bool lists_all_networks(const Collection *collection)
{
    return draft_has(collection->draft, &netns_table) && !collection->wants->only_watched &&
           privileges_have(CAP_SYS_PTRACE);
}

static void list_residents(PidList *residents, const Collection *collection)
{
    ARRAY_PUSH(residents, getpid());
    const Table *networks = draft_settle(collection->draft, &netns_table);
    for (size_t index = 0; index < table_count(networks); index++) {
        const pid_t pid = (pid_t)row_signed(networks->rows.items[index], NETNS_PID);
        if (pid > 0) {
            ARRAY_PUSH(residents, pid);
        }
    }
}

// Those that waited before come first, in case that time runs out.
static void begin_survey(Holdups *holdups, const Collection *collection)
{
    SurveyWork *work = holdups->work;
    const int64_t now = collection->moment->uptime_nanoseconds;
    work->includes_sockets = now >= holdups->sockets_due_nanoseconds;
    work->survey.residents.count = 0;
    if (work->includes_sockets && lists_all_networks(collection)) {
        list_residents(&work->survey.residents, collection);
    }
    work->suspects.count = 0;
    const TaskList *lists[] = {&work->survey.waiters, &holdups->suspects};
    for (size_t list = 0; list < LENGTH_OF(lists); list++) {
        for (size_t index = 0; index < lists[list]->count; index++) {
            ARRAY_PUSH(&work->suspects, lists[list]->items[index]);
        }
    }
    holdups->suspects.count = 0;
    if (work->suspects.count > 0 || work->includes_sockets) {
        holdups->work = NULL;
        holdups->begun_nanoseconds = now;
        workers_submit(holdups->workers, &work->work);
        workers_wait(holdups->workers, patience_nanoseconds);
    }
}

static void publish(Holdups *holdups, Draft *draft)
{
    if (!holdups->has_new_rows) {
        draft_amend(draft, &holdup_table);
        return;
    }
    draft_begin(draft, &holdup_table);
    const SurveyRows *rows = &holdups->work->survey.rows;
    for (size_t index = 0; index < rows->count; index++) {
        draft_put_copy(draft, rows->items[index]);
    }
    holdups->has_new_rows = false;
}

static void stop(void *state)
{
    ((Holdups *)state)->search.moved.count = 0;
}

// What the survey before it found may be long over.
static bool hangs(const Holdups *holdups, const Collection *collection)
{
    return holdups->work == NULL &&
           collection->moment->uptime_nanoseconds - holdups->begun_nanoseconds >
               longest_rest_nanoseconds;
}

static void collect(void *state, Collection *collection)
{
    Holdups *holdups = state;
    take_results(holdups, collection);
    if (hangs(holdups, collection)) {
        stop(holdups);
        collection_partial(collection, "a process that is stuck does not show what it waits for");
        return;
    }
    watch_listeners(holdups, collection);
    const bool may_begin = !holdups->has_new_rows && is_due(holdups, collection);
    const TaskList nobody = {};
    suspects_find(&holdups->search, collection,
                  may_begin ? &holdups->work->survey.waiters_for_new_locks : &nobody,
                  &holdups->suspects);
    if (may_begin) {
        begin_survey(holdups, collection);
        take_results(holdups, collection);
    }
    publish(holdups, collection->draft);
    if (!privileges_have(CAP_SYS_PTRACE)) {
        collection_partial(collection, "other users' processes do not show what they wait for, "
                                       "nor whom they keep waiting");
        collection_advise_root(collection, "run as root", "add CAP_SYS_PTRACE");
    }
}

static void *open_holdups(void)
{
    Holdups *holdups = NEW(Holdups);
    holdups->workers = workers_new();
    holdups->work = NEW(SurveyWork);
    holdups->work->work = (WorkItem){run_work, discard_work};
    return holdups;
}

static void close_holdups(void *state)
{
    Holdups *holdups = state;
    if (holdups->work != NULL) {
        discard_work(&holdups->work->work);
    }
    workers_free(holdups->workers);
    suspect_search_free(&holdups->search);
    free(holdups->suspects.items);
    free(holdups);
}

const Collector holdups_collector = {
    .name = "holdups",
    .tables = {&holdup_table},
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_holdups,
    .collect = collect,
    .stop = stop,
    .close = close_holdups,
};
