#include "collectors/sampler/round.h"

#include "base/clock.h"
#include "collectors/containers/containers.h"
#include "collectors/reading/mounts.h"
#include "collectors/sampler/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    // A collector rests this many times its cost, so it takes at most a quarter of a CPU.
    REST_PER_COST = 4,
    // Where its tables can wait, it takes a quarter of a millisecond a second.
    LOW_PRIORITY_REST_PER_COST = 4000,
};

static const int64_t longest_low_priority_rest_nanoseconds = 60 * NANOSECONDS_PER_SECOND;

// Rounds start a little early or late; that must not make a collector miss its turn.
static const int64_t slack_nanoseconds = 20 * NANOSECONDS_PER_MILLISECOND;

typedef struct Member {
    const Collector *collector;
    void *state;
    Supplement supplement;
    CollectorStatus status;
    int64_t cpu_nanoseconds;
    int64_t last_cost_nanoseconds;
    int64_t last_run_nanoseconds;
    int64_t rest_nanoseconds;
    bool is_slowed;
    bool has_taken_part; // in the last round
} Member;

struct Rounds {
    Member *members;
    Probes *probes;
    const Snapshot *previous;
    Notes notes;
    Mounts mounts;
    int64_t cpu_clock_nanoseconds; // when the last collector ended; reading it is a system call
};

Rounds *rounds_new(Probes *probes)
{
    Rounds *rounds = NEW(Rounds);
    rounds->probes = probes;
    rounds->notes.containers = containers_new();
    rounds->notes.mounts = &rounds->mounts;
    rounds->members = allocate_zeroed(all_collectors_count, sizeof *rounds->members);
    for (size_t index = 0; index < all_collectors_count; index++) {
        const Collector *collector = all_collectors[index];
        rounds->members[index].collector = collector;
        rounds->members[index].supplement.columns = collector->supplies;
        rounds->members[index].state = collector->open != NULL ? collector->open() : NULL;
    }
    return rounds;
}

void rounds_free(Rounds *rounds)
{
    for (size_t index = 0; index < all_collectors_count; index++) {
        if (all_collectors[index]->close != NULL) {
            all_collectors[index]->close(rounds->members[index].state);
        }
        supplement_free(&rounds->members[index].supplement);
    }
    snapshot_release(rounds->previous);
    containers_free(rounds->notes.containers);
    mounts_free(&rounds->mounts);
    free(rounds->members);
    free(rounds);
}

static bool is_wanted(const Collector *collector, const Wants *wants)
{
    for (size_t index = 0; index < MAX_COLLECTOR_TABLES; index++) {
        if (collector->tables[index] != NULL && wants_table(wants, collector->tables[index])) {
            return true;
        }
    }
    return false;
}

static int64_t period_nanoseconds(const Member *member, const Wants *wants)
{
    if ((wants->low_priority_tables & table_bit(member->collector->tables[0])) != 0) {
        return MIN(LOW_PRIORITY_REST_PER_COST * member->last_cost_nanoseconds,
                   longest_low_priority_rest_nanoseconds);
    }
    return nanoseconds_from_seconds(member->collector->period_seconds);
}

static bool sits_out(Member *member, const Collection *collection)
{
    if (!member->collector->owns_tables || !collection->is_live ||
        collection->moment->is_baseline || member->last_run_nanoseconds == 0) {
        return false;
    }
    const int64_t rested =
        collection->moment->uptime_nanoseconds - member->last_run_nanoseconds + slack_nanoseconds;
    member->is_slowed |= rested < member->rest_nanoseconds;
    return rested < MAX(member->rest_nanoseconds, period_nanoseconds(member, collection->wants));
}

static void carry_tables(const Collector *collector, Draft *draft)
{
    for (size_t index = 0; index < MAX_COLLECTOR_TABLES; index++) {
        if (collector->tables[index] != NULL) {
            draft_carry(draft, collector->tables[index]);
        }
    }
}

// One expensive read (the first, say) slows nothing: it takes two in a row.
static void account(Member *member, const Moment *moment, int64_t cost_nanoseconds)
{
    const int64_t now = moment->uptime_nanoseconds;
    member->rest_nanoseconds = REST_PER_COST * MIN(cost_nanoseconds, member->last_cost_nanoseconds);
    member->is_slowed &= now - member->last_run_nanoseconds < 2 * member->rest_nanoseconds;
    member->cpu_nanoseconds += cost_nanoseconds;
    member->last_cost_nanoseconds = moment->is_baseline ? 0 : cost_nanoseconds;
    // After a baseline it runs again at once, so that the first sample has its rates.
    member->last_run_nanoseconds = moment->is_baseline ? 0 : now;
}

static void run(Rounds *rounds, Member *member, Collection collection)
{
    if (collection.is_live) {
        draft_set_read_time(collection.draft, clock_uptime_nanoseconds());
    }
    collection.supplement = &member->supplement;
    member->collector->collect(member->state, &collection);
    supplement_join(&member->supplement, collection.draft);
    member->status = collection.status;
    const int64_t start = rounds->cpu_clock_nanoseconds;
    rounds->cpu_clock_nanoseconds = clock_thread_cpu_nanoseconds();
    account(member, collection.moment, rounds->cpu_clock_nanoseconds - start);
}

// Returns whether there is anything new to report.
static bool take_turn(Rounds *rounds, Member *member, const Collection *collection, bool is_quick)
{
    const Collector *collector = member->collector;
    if (!is_wanted(collector, collection->wants) || (is_quick && collector->is_slow_to_start)) {
        const bool is_news = member->has_taken_part || collection->previous == NULL;
        if (member->has_taken_part && collector->stop != NULL) {
            collector->stop(member->state);
        }
        member->status = (CollectorStatus){COLLECTOR_IDLE};
        member->last_run_nanoseconds = 0;
        member->is_slowed = false;
        member->has_taken_part = false;
        return is_news;
    }
    if (collector->is_live_only && !collection->is_live) {
        member->status = (CollectorStatus){COLLECTOR_UNAVAILABLE};
        snprintf(member->status.reason, sizeof member->status.reason, "%s: not in a sysroot",
                 collector->name);
    } else if (sits_out(member, collection)) {
        carry_tables(collector, collection->draft);
    } else {
        run(rounds, member, *collection);
    }
    member->has_taken_part = true;
    return true;
}

static CollectorStatus status_of(const Member *member)
{
    Collection told = {.status = member->status};
    if (member->is_slowed) {
        collection_partial(&told, "%s: read less often than asked, to spare the CPU",
                           member->collector->name);
    }
    return told.status;
}

static void report(const Member *member, const Collection *collection)
{
    const Span name = span_of(member->collector->name);
    const CollectorStatus status = status_of(member);
    Row *row = draft_row(collection->draft, &collector_table, (Key){span_hash(name)});
    row_set_text(row, COLLECTOR_NAME, name);
    row_set(row, COLLECTOR_STATE, status.state);
    row_set_string(row, COLLECTOR_REASON, status.reason[0] != '\0' ? status.reason : NULL);
    row_set_string(row, COLLECTOR_ADVICE, status.advice);
    row_set_string(row, COLLECTOR_METHOD, status.method);
    if (collection->is_live) {
        row_set_signed(row, COLLECTOR_CPU_TIME,
                       member->cpu_nanoseconds / NANOSECONDS_PER_MICROSECOND);
    }
    if (member->is_slowed) {
        row_set_signed(row, COLLECTOR_SLOWED_TO,
                       member->rest_nanoseconds / NANOSECONDS_PER_MILLISECOND);
    } else {
        row_forget(row, COLLECTOR_SLOWED_TO);
    }
}

const Snapshot *rounds_run(Rounds *rounds, const Collection *setting, bool is_quick)
{
    Collection collection = *setting;
    collection.previous = rounds->previous;
    collection.notes = &rounds->notes;
    collection.draft = draft_new(rounds->previous, setting->moment);
    draft_amend(collection.draft, &collector_table);
    rounds->cpu_clock_nanoseconds = clock_thread_cpu_nanoseconds();
    for (size_t index = 0; index < all_collectors_count; index++) {
        if (take_turn(rounds, &rounds->members[index], &collection, is_quick)) {
            report(&rounds->members[index], &collection);
        }
    }
    key_map_free(&rounds->notes.descriptor_lists, free);
    Snapshot *snapshot = draft_finish(collection.draft);
    if (rounds->probes != NULL) {
        probes_read(rounds->probes, snapshot);
    }
    snapshot_release(rounds->previous);
    rounds->previous = snapshot;
    return snapshot_retain(rounds->previous);
}
