#include "collectors/probes/why/time_sheet.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_WAITS = 2000,
    ROUNDS_PER_LOOK_AT_STILL = 16,
};

// Sleep is divided anew for each slice, so that a phase counts right however few looks it got.
static const int64_t slice_nanoseconds = 100 * NANOSECONDS_PER_MILLISECOND;

typedef struct SeenWait {
    Expense expense;
    unsigned doubts;
    bool has_woken;
    KeyMap tids;
    char object[];
} SeenWait;

typedef struct Sighting {
    SeenWait *wait;
    int64_t weight;
} Sighting;

typedef struct ThreadSheet {
    pid_t tid;
    uint64_t round;
    bool is_still;
    int64_t first_nanoseconds;
    int64_t last_nanoseconds;
    CpuAccount first;
    CpuAccount last;
    int64_t slept_nanoseconds; // that have been divided
    // Seen ready to run, but not counted by the scheduler: stolen, or in a queue still.
    int64_t uncounted_nanoseconds;
    uint64_t settled_queue_nanoseconds;

    // Of this slice.
    ARRAY_OF(Sighting) sightings;
    int64_t sleeping_weight;
    bool was_seen_running;
    SeenWait *last_wait;
} ThreadSheet;

static void free_thread(void *thread)
{
    free(((ThreadSheet *)thread)->sightings.items);
    free(thread);
}

static void free_wait(void *wait)
{
    key_map_free(&((SeenWait *)wait)->tids, NULL);
    free(wait);
}

void time_sheet_free(TimeSheet *sheet)
{
    key_map_free(&sheet->threads, free_thread);
    key_map_free(&sheet->waits, free_wait);
}

static SeenWait *seen_wait_of(TimeSheet *sheet, const WatchedThread *watched)
{
    Key key = wait_key(&watched->wait);
    const char *object = watched->wait.object;
    if (key_map_get(&sheet->waits, key) == NULL && sheet->waits.count >= MOST_WAITS) {
        key.minor = 0;
        object = "others";
    }
    SeenWait *wait = key_map_get(&sheet->waits, key);
    if (wait == NULL) {
        const size_t bytes = strlen(object) + 1;
        wait = allocate_zeroed(1, sizeof *wait + bytes);
        memcpy(wait->object, object, bytes);
        wait->expense = (Expense){watched->wait.kind, wait->object, .key = key};
        key_map_put(&sheet->waits, key, wait);
    }
    wait->doubts = watched->doubts;
    wait->has_woken |= watched->has_woken;
    key_map_put(&wait->tids, (Key){(uint64_t)watched->state.task.tid}, wait);
    return wait;
}

static void add_sighting(ThreadSheet *thread, SeenWait *wait, int64_t weight)
{
    size_t index = 0;
    while (index < thread->sightings.count && thread->sightings.items[index].wait != wait) {
        index++;
    }
    if (index == thread->sightings.count) {
        ARRAY_PUSH(&thread->sightings, (Sighting){wait});
    }
    thread->sightings.items[index].weight += weight;
    thread->sleeping_weight += weight;
    thread->last_wait = wait;
}

// The scheduler's count may begin up to a tick before the first look.
static int64_t running_nanoseconds(const ThreadSheet *thread)
{
    const int64_t counted =
        (int64_t)(thread->last.running_nanoseconds - thread->first.running_nanoseconds);
    const int64_t awake =
        thread->last_nanoseconds - thread->first_nanoseconds - thread->slept_nanoseconds;
    return MAX(0, MIN(counted, awake));
}

// All that is neither running nor sleep.
static int64_t queued_nanoseconds(const ThreadSheet *thread)
{
    return thread->last_nanoseconds - thread->first_nanoseconds - thread->slept_nanoseconds -
           running_nanoseconds(thread);
}

static void settle(ThreadSheet *thread)
{
    const int64_t counted_queue =
        (int64_t)(thread->last.queued_nanoseconds - thread->first.queued_nanoseconds);
    const int64_t newly_counted =
        (int64_t)(thread->last.queued_nanoseconds - thread->settled_queue_nanoseconds);
    thread->settled_queue_nanoseconds = thread->last.queued_nanoseconds;
    thread->uncounted_nanoseconds = MAX(0, thread->uncounted_nanoseconds - newly_counted);
    const int64_t due = queued_nanoseconds(thread) - counted_queue - thread->uncounted_nanoseconds;
    if (thread->sleeping_weight == 0 && !thread->was_seen_running && thread->last_wait != NULL) {
        add_sighting(thread, thread->last_wait, 1);
    }
    const bool has_slept = thread->sleeping_weight > 0;
    if (due > 0 && !has_slept) {
        thread->uncounted_nanoseconds += due;
    }
    for (size_t index = 0; due > 0 && has_slept && index < thread->sightings.count; index++) {
        const Sighting sighting = thread->sightings.items[index];
        const int64_t part = due * sighting.weight / thread->sleeping_weight;
        sighting.wait->expense.nanoseconds += part;
        thread->slept_nanoseconds += part;
    }
    thread->sightings.count = 0;
    thread->sleeping_weight = 0;
    thread->was_seen_running = false;
}

static void settle_all(TimeSheet *sheet)
{
    size_t cursor = 0;
    for (ThreadSheet *thread; (thread = key_map_next(&sheet->threads, &cursor)) != NULL;) {
        settle(thread);
    }
    sheet->settled_nanoseconds = clock_monotonic_nanoseconds();
}

static void add_time(Expense *expense, int64_t nanoseconds)
{
    expense->nanoseconds += nanoseconds;
    expense->threads += nanoseconds > NANOSECONDS_PER_MILLISECOND / 10;
}

static void close_ended(TimeSheet *sheet)
{
    KeyMapSweep sweep = {&sheet->threads};
    for (ThreadSheet *thread; (thread = key_map_sweep_next(&sweep)) != NULL;) {
        if (thread->round != sheet->rounds) {
            settle(thread);
            add_time(&sheet->ended_running, running_nanoseconds(thread));
            add_time(&sheet->ended_queued, queued_nanoseconds(thread));
            free_thread(key_map_sweep_remove(&sweep));
        }
    }
}

static ThreadSheet *open_thread(TimeSheet *sheet, const WatchedThread *watched)
{
    ThreadSheet *thread = NEW(ThreadSheet);
    thread->tid = watched->state.task.tid;
    thread->first_nanoseconds = watched->seen_nanoseconds;
    thread->first = watched->state.account;
    thread->settled_queue_nanoseconds = thread->first.queued_nanoseconds;
    key_map_put(&sheet->threads, (Key){(uint64_t)thread->tid}, thread);
    sheet->thread_count++;
    return thread;
}

// False once it is gone.
static bool look_at_thread(TimeSheet *sheet, Watcher *watcher, WatchedTask task, int64_t weight)
{
    enum { FEW_THREADS = 4 };
    ThreadSheet *thread = key_map_get(&sheet->threads, (Key){(uint64_t)task.tid});
    if (thread != NULL && thread->is_still && sheet->threads.count > FEW_THREADS) {
        if ((sheet->rounds + (uint64_t)task.tid) % ROUNDS_PER_LOOK_AT_STILL != 0) {
            thread->round = sheet->rounds;
            return true;
        }
        weight *= ROUNDS_PER_LOOK_AT_STILL;
    }
    const WatchedThread *watched = watcher_look(watcher, task);
    if (watched == NULL) {
        return false;
    }
    thread = thread != NULL ? thread : open_thread(sheet, watched);
    thread->is_still = watched->seen_nanoseconds - watched->moved_nanoseconds > slice_nanoseconds;
    sheet->moved_nanoseconds = MAX(sheet->moved_nanoseconds, watched->moved_nanoseconds);
    thread->round = sheet->rounds;
    thread->last_nanoseconds = watched->seen_nanoseconds;
    thread->last = watched->state.account;
    if (watched->wait.kind == ON_CPU) {
        thread->was_seen_running = true;
    } else if (!watched->wait.was_missed || thread->last_wait == NULL) {
        add_sighting(thread, seen_wait_of(sheet, watched), weight);
    }
    return true;
}

void time_sheet_look(TimeSheet *sheet, Watcher *watcher, pid_t pid, const PidList *tids,
                     int64_t weight)
{
    sheet->last_nanoseconds = clock_monotonic_nanoseconds();
    if (sheet->rounds++ == 0) {
        sheet->first_nanoseconds = sheet->last_nanoseconds;
    }
    size_t living = 0;
    for (size_t index = 0; index < tids->count; index++) {
        living += look_at_thread(sheet, watcher, (WatchedTask){pid, tids->items[index]}, weight);
    }
    if (living < sheet->threads.count) {
        close_ended(sheet);
    }
    if (clock_monotonic_nanoseconds() - sheet->settled_nanoseconds >= slice_nanoseconds) {
        settle_all(sheet);
    }
}

static void add_runnable(const TimeSheet *sheet, Throttling throttling, Expenses *expenses)
{
    const Key key = wait_key(&(Wait){ON_CPU});
    Expense running = sheet->ended_running;
    Expense queued = sheet->ended_queued;
    size_t cursor = 0;
    for (ThreadSheet *thread; (thread = key_map_next(&sheet->threads, &cursor)) != NULL;) {
        add_time(&running, running_nanoseconds(thread));
        add_time(&queued, queued_nanoseconds(thread));
    }
    const int64_t throttled = throttled_part(throttling, queued.nanoseconds, queued.threads);
    ARRAY_PUSH(expenses, (Expense){ON_CPU, "", running.nanoseconds, running.threads, key});
    ARRAY_PUSH(expenses,
               (Expense){ON_RUN_QUEUE, "", queued.nanoseconds - throttled, queued.threads, key});
    ARRAY_PUSH(expenses,
               (Expense){ON_THROTTLED, throttling.cgroup, throttled, queued.threads, key});
}

static bool is_in_doubt(const SeenWait *wait)
{
    return doubts_remain(wait->doubts, wait->has_woken, wait->tids.count);
}

// Whether any thread gives the process something else to do, or to wait for.
static bool has_other_life(const TimeSheet *sheet, const Expenses *runnable)
{
    bool has_life = runnable->items[0].nanoseconds > NANOSECONDS_PER_MILLISECOND;
    size_t cursor = 0;
    for (const SeenWait *wait; (wait = key_map_next(&sheet->waits, &cursor)) != NULL;) {
        has_life |= !is_in_doubt(wait) && strcmp(wait->object, "join") != 0;
    }
    return has_life;
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const Expense *)right)->nanoseconds, ((const Expense *)left)->nanoseconds);
}

Expenses time_sheet_expenses(TimeSheet *sheet, Throttling throttling)
{
    settle_all(sheet);
    Expenses expenses = {.span_nanoseconds = sheet->last_nanoseconds - sheet->first_nanoseconds};
    add_runnable(sheet, throttling, &expenses);
    const bool is_doubt_idle = sheet->thread_count > 1 && has_other_life(sheet, &expenses);
    size_t cursor = 0;
    for (const SeenWait *wait; (wait = key_map_next(&sheet->waits, &cursor)) != NULL;) {
        Expense expense = wait->expense;
        expense.threads = wait->tids.count;
        expense.kind = is_doubt_idle && is_in_doubt(wait) ? ON_IDLE : expense.kind;
        ARRAY_PUSH(&expenses, expense);
    }
    ARRAY_SORT(&expenses, by_time);
    while (expenses.count > 0 && expenses.items[expenses.count - 1].nanoseconds <= 0) {
        expenses.count--;
    }
    return expenses;
}

ExpenseTotals expenses_totals(const Expenses *expenses)
{
    ExpenseTotals totals = {};
    for (size_t index = 0; index < expenses->count; index++) {
        const Expense *expense = &expenses->items[index];
        totals.all_nanoseconds += (double)expense->nanoseconds;
        totals.active_nanoseconds += expense->kind != ON_IDLE ? (double)expense->nanoseconds : 0;
    }
    return totals;
}
