#include "diagnose/culprits/chain.h"

#include "diagnose/networks.h"
#include "tables/holdup.h"
#include "tables/socket.h"
#include "tables/task.h"

// A shorter wait for a socket may be one request among many, to a server that answers at once.
static const double LEAST_TELLING_SECONDS = 0.4;
static const double COMPUTING_PCT = 10;

Activity activity_of(const Reading *link)
{
    return (Activity)row_number(link->now, HOLDUP_KIND);
}

static const Reading *holder_of(const Reading *row)
{
    const Key key = {row_number(row->now, HOLDUP_HOLDER_WAIT),
                     row_number(row->now, HOLDUP_HOLDER_TID)};
    return key.minor != 0 ? sample_find(row->sample, &holdup_table, key) : NULL;
}

static const Reading *process_at(const Reading *row)
{
    return process_with_pid(row->sample, reading_number(row, &holdup_pid));
}

static size_t place_in(const HolderChain *chain, const Reading *link)
{
    size_t place = 0;
    while (place < chain->count && chain->links[place] != link) {
        place++;
    }
    return place;
}

static bool is_endless_from(const Inquiry *inquiry, const HolderChain *chain, size_t start)
{
    bool is_so = start < chain->count;
    for (size_t place = start; place < chain->count; place++) {
        const Reading *link = chain->links[place];
        is_so &= row_number(link->now, HOLDUP_IS_ENDLESS) != 0 &&
                 reading_number(link, &holdup_lasted_seconds) >= inquiry->limit->holdup_seconds;
    }
    return is_so;
}

// One that runs a command answers for that command.
static bool passes_blame_on(const Reading *link)
{
    const Activity activity = activity_of(link);
    return activity == ON_LOCK || activity == ON_FILE_LOCK ||
           (activity != ON_CHILD &&
            reading_number(link, &holdup_lasted_seconds) >= LEAST_TELLING_SECONDS);
}

HolderChain chain_from_object(const Inquiry *inquiry, const Reading *object)
{
    HolderChain chain = {object};
    const Reading *link = holder_of(object);
    for (; link != NULL && chain.count < MAX_CHAIN_LINKS && place_in(&chain, link) == chain.count;
         link = holder_of(link)) {
        chain.links[chain.count++] = link;
    }
    chain.cycle_start = place_in(&chain, link);
    chain.is_deadlock = is_endless_from(inquiry, &chain, chain.cycle_start);
    for (size_t place = 0; !chain.is_deadlock && place < chain.count; place++) {
        chain.count = passes_blame_on(chain.links[place]) ? chain.count : place + 1;
    }
    return chain;
}

const Reading *chain_end(const HolderChain *chain)
{
    return chain->count > 0 ? chain->links[chain->count - 1] : NULL;
}

static double recent_number(const Inquiry *inquiry, const Reading *link, const Field *field)
{
    const Reading *process = process_at(link);
    return process != NULL ? bucket_mean(recent_values(inquiry, process, field)) : NAN;
}

bool chain_end_computes(const Inquiry *inquiry, const HolderChain *chain)
{
    return recent_number(inquiry, chain_end(chain), &task_cpu_pct) >= COMPUTING_PCT;
}

// The rows of an object's waiters follow its own. NULL after the last.
static const Reading *next_waiter(const Reading *row)
{
    const Readings *rows = sample_table(row->sample, &holdup_table);
    const bool has_next =
        row + 1 < rows->items + rows->count && row[1].now->key.major == row->now->key.major;
    return has_next ? row + 1 : NULL;
}

bool chain_is_of_one_program(const HolderChain *chain)
{
    const Reading *waiter = next_waiter(chain->object);
    const Reading *one = waiter != NULL ? process_at(waiter) : NULL;
    const Reading *other = process_at(chain->links[0]);
    return one != NULL && other != NULL && row_cell_equals(one->now, other->now, TASK_NAME);
}

const Reading *chain_cycle_leader(const HolderChain *chain)
{
    const Reading *leader = chain->links[chain->cycle_start];
    for (size_t place = chain->cycle_start; place < chain->count; place++) {
        if (row_signed(chain->links[place]->now, HOLDUP_PID) <
            row_signed(leader->now, HOLDUP_PID)) {
            leader = chain->links[place];
        }
    }
    return process_at(leader);
}

const char *object_called(const Reading *row)
{
    const char *object = reading_text(row, &holdup_object);
    return object != NULL && strcmp(object, "database lock") == 0 ? "a database lock" : object;
}

static void append_task(Buffer *text, const Reading *link)
{
    const Reading *process = process_at(link);
    if (row_signed(link->now, HOLDUP_TID) != row_signed(link->now, HOLDUP_PID)) {
        buffer_printf(text, "thread %s of ", FIGURE(link, holdup_tid));
    }
    if (process != NULL) {
        buffer_append_string(text, task_called(process).who);
    } else {
        buffer_printf(text, "process %s", FIGURE(link, holdup_pid));
    }
}

static void append_activity(Buffer *text, const Reading *link)
{
    static const struct {
        const char *alone;
        const char *before_object;
    } phrases[ACTIVITIES] = {
        [ON_CPU] = {"computes"},
        [ON_RUN_QUEUE] = {"waits for a CPU"},
        [ON_THROTTLED] = {"is throttled"},
        [ON_DISK] = {"waits for a disk", "waits for"},
        [ON_MEMORY] = {"waits for memory"},
        [ON_LOCK] = {"waits for a lock", "waits for"},
        [ON_FILE_LOCK] = {"waits for a file lock", "waits for the lock on"},
        [ON_PIPE] = {"waits for a pipe", "waits for"},
        [ON_SOCKET] = {"waits for a socket", "waits for"},
        [ON_CHILD] = {"waits for its child"},
        [ON_SLEEP] = {"sleeps"},
        [ON_IDLE] = {"is idle"},
        [ON_STOPPED] = {"is stopped", "is stopped"},
        [ON_OTHER] = {"waits"},
    };
    const Activity activity = activity_of(link) < ACTIVITIES ? activity_of(link) : ON_OTHER;
    const char *object = object_called(link);
    if (object != NULL && phrases[activity].before_object != NULL) {
        buffer_printf(text, " %s %s", phrases[activity].before_object, object);
    } else {
        buffer_printf(text, " %s", phrases[activity].alone);
    }
}

static bool is_guess(const Reading *row)
{
    return row_number(row->now, HOLDUP_IS_INFERRED) != 0;
}

static void name_waiters(Finding *finding, const HolderChain *chain)
{
    Tally waiters = {};
    for (const Reading *row = chain->object; (row = next_waiter(row)) != NULL;) {
        tally_add(&waiters, process_at(row), 1);
    }
    for (size_t place = 0; place < chain->count; place++) {
        tally_add(&waiters, process_at(chain->links[place]), 1);
    }
    name_victims(finding, &waiters);
}

// One that is kept from running, or waits for a device or for a lock of nobody known, only passes
// the trouble on.
static bool suffers_too(const Inquiry *inquiry, const Reading *end)
{
    const Activity activity = activity_of(end);
    return activity == ON_DISK || activity == ON_MEMORY || activity == ON_LOCK ||
           activity == ON_FILE_LOCK ||
           (activity == ON_CPU && recent_number(inquiry, end, &task_run_wait_pct) >
                                      recent_number(inquiry, end, &task_cpu_pct));
}

void blame_chain(const Inquiry *inquiry, Finding *finding, const HolderChain *chain,
                 const char *lead)
{
    const Reading *end = chain_end(chain);
    for (size_t place = 0; place < chain->count; place++) {
        const bool is_inferred = is_guess(place > 0 ? chain->links[place - 1] : chain->object);
        const char *hedge = is_inferred ? " probably" : "";
        finding->is_inferred |= is_inferred;
        if (place == 0) {
            buffer_printf(&finding->summary, " It is%s %s ", hedge, lead);
        } else {
            buffer_printf(&finding->summary, " Behind that is%s ", hedge);
        }
        append_task(&finding->summary, chain->links[place]);
        buffer_append_string(&finding->summary, ", which");
        append_activity(&finding->summary, chain->links[place]);
        buffer_append_byte(&finding->summary, '.');
    }
    if (end != NULL) {
        finding_cite_text(finding, "its title", reading_text(end, &holdup_title));
    }
    if (end != NULL && !suffers_too(inquiry, end)) {
        blame_process(finding, process_at(end));
    }
    name_waiters(finding, chain);
}

// NULL unless there is just one: an older recording does not tell namespaces apart.
static const Reading *accept_queue_at(const Sample *sample, const char *address, uint64_t namespace)
{
    const Readings *rows = sample_table(sample, &holdup_table);
    const Reading *found = NULL;
    size_t count = 0;
    for (const Reading *row = rows->items; row < rows->items + rows->count; row++) {
        const char *object = reading_text(row, &holdup_object);
        if (row_number(row->now, HOLDUP_CONTENDED) == CONTENDED_ACCEPT_QUEUE && object != NULL &&
            strcmp(object, address) == 0 && namespace_of(row) == namespace) {
            found = row;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

bool blame_behind_listener(const Inquiry *inquiry, Finding *finding, const Reading *listener)
{
    const char *address = reading_text(listener, &socket_local);
    const Reading *queue =
        address != NULL ? accept_queue_at(inquiry->latest, address, namespace_of(listener)) : NULL;
    const HolderChain chain = queue != NULL ? chain_from_object(inquiry, queue) : (HolderChain){};
    if (chain.count == 0 || (chain.count == 1 && !suffers_too(inquiry, chain_end(&chain)))) {
        return false;
    }
    blame_chain(inquiry, finding, &chain, "served by");
    finding->is_traced = true;
    return true;
}

void blame_cycle(Finding *finding, const HolderChain *chain)
{
    blame_process(finding, chain_cycle_leader(chain));
    for (size_t place = chain->cycle_start; place < chain->count; place++) {
        const Reading *link = chain->links[place];
        buffer_append_string(&finding->summary,
                             place == chain->cycle_start ? " " : " Behind that is ");
        append_task(&finding->summary, link);
        buffer_append_string(&finding->summary, place == chain->cycle_start ? "" : ", which");
        append_activity(&finding->summary, link);
        buffer_append_byte(&finding->summary, '.');
        blame_process(finding, process_at(link));
    }
    buffer_append_string(&finding->summary, " Only the first can end that wait.");
    finding_cite(finding, "seen for", chain->object, &holdup_lasted_seconds);
    name_waiters(finding, chain);
}
