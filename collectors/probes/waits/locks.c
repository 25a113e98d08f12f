#include "collectors/probes/waits/locks.h"

#include "base/clock.h"
#include "collectors/probes/files/outside.h"
#include "collectors/probes/ranking.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_WAITERS = 100000,
    LONGEST_CYCLE = 8,
    MOST_DEADLOCK_NOTES = 5,
};

// Threads that wait for each other for less may only have been read at different moments.
static const uint64_t deadlock_nanoseconds = 200 * NANOSECONDS_PER_MILLISECOND;

// Each thread of a JVM waits for a monitor on a futex of its own, and an interpreter's lock has
// several. So all of a process's stand under one of these addresses.
static const uint64_t any_monitor = 1;
static const uint64_t any_interpreter_lock = 2;

typedef struct Waiter {
    uint64_t address;
    pid_t pid;
    pid_t tid;
    const Site *site; // of its longest wait
    WaitSum ended;
    uint64_t open_nanoseconds; // 0 unless it is waiting now
    pid_t holder;              // while it is; 0 for unknown
} Waiter;

typedef ARRAY_OF(Waiter *) Waiters;

void locks_free(Locks *locks)
{
    key_map_free(&locks->waiters, free);
}

static uint64_t address_of(const SumKey *key, const Site *site)
{
    if (site->cause.reason == reason_monitor) {
        return any_monitor;
    }
    const bool is_interpreters =
        site->cause.reason == reason_gil || site->cause.reason == reason_gvl;
    return is_interpreters ? any_interpreter_lock : key->address;
}

static Waiter *waiter_of(Locks *locks, const SumKey *key, const Site *site, uint64_t longest)
{
    if (key->address == 0 || site->cause.class != WAIT_ON_LOCK) {
        return NULL;
    }
    const uint64_t address = address_of(key, site);
    const Key identity = {address, (uint64_t)key->pid << 32 | key->tid};
    Waiter *waiter = key_map_get(&locks->waiters, identity);
    if (waiter == NULL && locks->waiters.count >= MOST_WAITERS) {
        locks->unlisted_waits++;
        return NULL;
    }
    if (waiter == NULL) {
        waiter = NEW(Waiter);
        *waiter = (Waiter){address, (pid_t)key->pid, (pid_t)key->tid};
        key_map_put(&locks->waiters, identity, waiter);
    }
    if (longest >= waiter->ended.longest_nanoseconds) {
        waiter->site = site;
    }
    return waiter;
}

void locks_add_ended(Locks *locks, const SumKey *key, const Site *site, const WaitSum *sum)
{
    Waiter *waiter = waiter_of(locks, key, site, sum->longest_nanoseconds);
    if (waiter != NULL) {
        wait_sum_add(&waiter->ended, sum);
    }
}

// glibc keeps the holder's tid in the mutex. Anything else there is no thread of the process.
static pid_t read_holder(const Waiter *waiter)
{
    struct {
        int32_t state, depth, holder;
    } mutex = {};
    if (outside_memory_read(waiter->tid, waiter->address, &mutex, sizeof mutex) < sizeof mutex) {
        return 0;
    }
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/task/%d", waiter->pid, mutex.holder);
    return access(path, F_OK) == 0 ? mutex.holder : 0;
}

void locks_add_open(Locks *locks, const SumKey *key, const Site *site, uint64_t nanoseconds)
{
    Waiter *waiter = waiter_of(locks, key, site, nanoseconds);
    if (waiter != NULL) {
        waiter->open_nanoseconds = nanoseconds;
        waiter->holder = site->cause.reason == reason_mutex ? read_holder(waiter) : 0;
    }
}

static WaitSum sum_of(const Waiter *waiter)
{
    const uint64_t open = waiter->open_nanoseconds;
    WaitSum sum = {open > 0, open, open};
    wait_sum_add(&sum, &waiter->ended);
    return sum;
}

// The kernel's locks are shared by all processes.
static Key lock_of(const Waiter *waiter)
{
    return (Key){waiter->address, (int64_t)waiter->address < 0 ? 0 : (uint64_t)waiter->pid};
}

static int by_lock_and_time(const void *left, const void *right)
{
    const Waiter *first = *(Waiter *const *)left;
    const Waiter *second = *(Waiter *const *)right;
    const int order = key_compare(lock_of(first), lock_of(second));
    return order != 0 ? order : COMPARE(sum_of(second).nanoseconds, sum_of(first).nanoseconds);
}

static void add_waiter(Row *lock, Table *waiters, const Waiter *waiter)
{
    const WaitSum sum = sum_of(waiter);
    Row *row = table_append(waiters);
    if (waiter->tid != 0) {
        row_set_signed(row, WAITER_TID, waiter->tid);
    }
    row_set_string(row, WAITER_NAME, waiter->site->task->symbol);
    wait_row_add(row, WAITER_COUNT, &sum, waiter->open_nanoseconds > 0);
    wait_row_add(lock, CONTENDED_COUNT, &sum, waiter->open_nanoseconds > 0);
    Buffer stack = {};
    site_append_stack(waiter->site, &stack);
    row_set_text(row, WAITER_STACK, buffer_span(&stack));
    buffer_free(&stack);
    if (waiter->holder != 0) {
        row_set_signed(lock, CONTENDED_HOLDER, waiter->holder);
    }
}

// Of the waiters from `*next` on that share a lock.
static Row *lock_row(const Waiters *all, size_t *next)
{
    const Waiter *first = all->items[*next];
    const Key lock = lock_of(first);
    Row *row = row_new(&lock_table, lock);
    char address[24];
    snprintf(address, sizeof address, "%#" PRIx64, first->address);
    row_set_string(row, CONTENDED_ADDRESS, first->address > any_interpreter_lock ? address : NULL);
    row_set_string(row, CONTENDED_KIND, first->site->cause.reason);
    if (lock.minor != 0) {
        row_set(row, CONTENDED_PID, lock.minor);
    }
    Table *waiters = table_new(&waiter_table);
    for (; *next < all->count && key_equals(lock_of(all->items[*next]), lock); ++*next) {
        add_waiter(row, waiters, all->items[*next]);
    }
    row_set(row, CONTENDED_THREADS, table_count(waiters));
    row_set_children(row, CONTENDED_WAITERS, waiters);
    return row;
}

// A cycle is told once, from its lowest tid.
static bool describe_cycle(const KeyMap *stuck, const Waiter *first, Buffer *words)
{
    const Waiter *waiter = first;
    for (int step = 0; step < LONGEST_CYCLE && waiter != NULL && waiter->tid >= first->tid;
         step++) {
        buffer_printf(words, "%s waits for a mutex that %d holds", step > 0 ? ", which" : "",
                      waiter->holder);
        if (waiter->holder == first->tid) {
            return true;
        }
        waiter = key_map_get(stuck, (Key){(uint64_t)waiter->holder});
    }
    return false;
}

static void note_deadlocks(const Waiters *all, ProbeResults *results)
{
    KeyMap stuck = {};
    for (size_t index = 0; index < all->count; index++) {
        Waiter *waiter = all->items[index];
        if (waiter->holder != 0 && waiter->open_nanoseconds >= deadlock_nanoseconds) {
            key_map_put(&stuck, (Key){(uint64_t)waiter->tid}, waiter);
        }
    }
    size_t cursor = 0;
    size_t notes = 0;
    for (const Waiter *waiter; (waiter = key_map_next(&stuck, &cursor)) != NULL;) {
        Buffer words = {};
        if (describe_cycle(&stuck, waiter, &words) && notes++ < MOST_DEADLOCK_NOTES) {
            probe_results_note(results, "Deadlock in process %d: thread %d%s.", waiter->pid,
                               waiter->tid, buffer_string(&words));
        }
        buffer_free(&words);
    }
    key_map_free(&stuck, NULL);
}

void locks_results(Locks *locks, ProbeResults *results)
{
    Waiters all = {};
    size_t cursor = 0;
    for (Waiter *waiter; (waiter = key_map_next(&locks->waiters, &cursor)) != NULL;) {
        if (sum_of(waiter).count > 0) {
            ARRAY_PUSH(&all, waiter);
        }
    }
    ARRAY_SORT(&all, by_lock_and_time);
    RankedRows rows = {};
    for (size_t next = 0; next < all.count;) {
        Row *row = lock_row(&all, &next);
        ARRAY_PUSH(&rows, row);
    }
    ranking_results(&rows, &lock_table, CONTENDED_TIME, results);
    note_deadlocks(&all, results);
    if (locks->unlisted_waits > 0) {
        probe_results_note(results, "The table of locks is full: later ones are left out of it.");
    }
    for (size_t index = 0; index < all.count; index++) {
        all.items[index]->open_nanoseconds = 0;
        all.items[index]->holder = 0;
    }
    free(all.items);
}
