// A stack leaks if it keeps more blocks than are released, and goes on doing so.
//
// One long watch shows each stack's bytes rise. Bursts slow the target by a factor that cannot be
// known, so they give only the shares, and the target's growth gives the sum.
#include "collectors/probes/leaks/verdict.h"

#include "collectors/probes/leaks/names.h"

#include <stdlib.h>

enum { LEAST_KEEPING_WATCHES = 3 };

static const double LEAST_KEPT_BLOCKS = 2;
static const double BLOCK_OVERHEAD_BYTES = 48;
// Counts that differ by fewer standard deviations than this are equal.
static const double DEVIATIONS = 3;
// Bursts understate a leak if anything, so one that is this far above the growth is none.
static const double MOST_TIMES_GROWTH = 4;
static const double LEAST_MEASURED_PART = 2.0 / 3;
static const double LEAST_SURPLUS_PART = 0.2;
// Bursts see few of the frees. A stack that is seen to lose this part of its blocks turns over.
static const double MOST_LOST_PART = 0.02;

// What a stack has kept or released, and how many of those blocks the other side has not matched.
typedef struct Balance {
    const HeapSite *site;
    Bucket blocks;
    double unmatched;
    double nearness; // to the releaser that is being matched
} Balance;

typedef ARRAY_OF(Balance) Balances;

bool verdict_is_measured(const Accounts *accounts, double seconds)
{
    return accounts->is_watching &&
           seconds - accounts->watch_from_seconds >= LEAST_MEASURED_PART * seconds;
}

double leaks_bytes_per_s(const LeakList *leaks)
{
    double sum = 0;
    for (size_t index = 0; index < leaks->count; index++) {
        sum += leaks->items[index].bytes_per_s;
    }
    return sum;
}

static bool has_surplus(const Balance *balance)
{
    const double matched = balance->blocks.weight - balance->unmatched;
    return balance->unmatched > DEVIATIONS * sqrt(2 * matched) &&
           balance->unmatched >= LEAST_SURPLUS_PART * balance->blocks.weight;
}

static size_t shared_callers(const Site *left, const Site *right)
{
    size_t count = 0;
    while (count < MIN(left->count, right->count) &&
           left->frames[left->count - 1 - count] == right->frames[right->count - 1 - count]) {
        count++;
    }
    return count;
}

// A releaser most likely frees the blocks of a stack whose blocks it was seen to free, or else of
// the one that shares most callers with it, or else of the one that keeps as many as it frees.
static double nearness_of(const Accounts *accounts, const Balance *keeper, const Balance *releaser)
{
    const double likeness = fmin(keeper->unmatched, releaser->unmatched) /
                            (1 + fmax(keeper->unmatched, releaser->unmatched));
    return accounts_are_partners(accounts, keeper->site, releaser->site) * MAX_STACK_FRAMES +
           (double)shared_callers(keeper->site->site, releaser->site->site) + likeness;
}

static bool sizes_fit(Bucket kept, Bucket released)
{
    return released.highest >= kept.lowest &&
           released.lowest <= kept.highest * 1.05 + BLOCK_OVERHEAD_BYTES;
}

static int nearest_first(const void *left, const void *right)
{
    return COMPARE(((const Balance *)right)->nearness, ((const Balance *)left)->nearness);
}

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const Balance *)right)->unmatched, ((const Balance *)left)->unmatched);
}

// A batch of frees may fall within a watch, and in a burst what expires by the clock is freed as
// fast as ever while allocations slow down. Such a surplus of releases must not cancel a leak, so
// it goes only to stacks that are as near as the nearest.
static size_t least_shared_callers(const Accounts *accounts, const LeakEvidence *evidence,
                                   const Balance *nearest, const Balance *releaser)
{
    const size_t shared = shared_callers(nearest->site->site, releaser->site->site);
    if (accounts_are_partners(accounts, nearest->site, releaser->site)) {
        return MAX(shared, (size_t)1);
    }
    return verdict_is_measured(accounts, evidence->seconds) ? 0 : shared;
}

static void match(const Accounts *accounts, const LeakEvidence *evidence, Balance *releaser,
                  Balances *keepers)
{
    Balance *const end = keepers->items + keepers->count;
    for (Balance *keeper = keepers->items; keeper < end; keeper++) {
        keeper->nearness = nearness_of(accounts, keeper, releaser);
    }
    ARRAY_SORT(keepers, nearest_first);
    const Balance *nearest = NULL;
    for (Balance *keeper = keepers->items; keeper < end && releaser->unmatched > 0; keeper++) {
        const bool is_partner = accounts_are_partners(accounts, keeper->site, releaser->site);
        if (!is_partner && evidence->knows_freed_sizes &&
            !sizes_fit(keeper->blocks, releaser->blocks)) {
            continue;
        }
        nearest = nearest != NULL ? nearest : keeper;
        if (is_partner || (has_surplus(releaser) &&
                           shared_callers(keeper->site->site, releaser->site->site) >=
                               least_shared_callers(accounts, evidence, nearest, releaser))) {
            const double matched = fmin(keeper->unmatched, releaser->unmatched);
            keeper->unmatched -= matched;
            releaser->unmatched -= matched;
        }
    }
}

static Balance balance_of(const HeapSite *site, const Track *earlier, Bucket now,
                          double since_seconds)
{
    Bucket blocks = track_since(earlier, since_seconds);
    bucket_join(&blocks, now);
    return (Balance){site, blocks, blocks.weight};
}

// The stacks that hold memory, by this watch and those that ended since that time.
static Balances balance_keepers(const Accounts *accounts, const LeakEvidence *evidence,
                                double since_seconds)
{
    Balances keepers = {};
    Balances releasers = {};
    size_t cursor = 0;
    for (const HeapSite *site; (site = key_map_next(&accounts->sites, &cursor)) != NULL;) {
        const Balance kept = balance_of(site, &site->kept, site->kept_now, since_seconds);
        const Balance freed = balance_of(site, &site->released, site->released_now, since_seconds);
        if (kept.unmatched > 0 || site->level.latest > 0) {
            ARRAY_PUSH(&keepers, kept);
        }
        if (freed.unmatched > 0) {
            ARRAY_PUSH(&releasers, freed);
        }
    }
    ARRAY_SORT(&releasers, largest_first);
    for (size_t index = 0; index < releasers.count && keepers.count > 0; index++) {
        match(accounts, evidence, &releasers.items[index], &keepers);
    }
    free(releasers.items);
    return keepers;
}

static Leak leak_of(const Balance *keeper, double bytes_per_s)
{
    return (Leak){keeper->site, bytes_per_s, bytes_per_s / bucket_mean(keeper->blocks)};
}

// An array that grows by being copied keeps no block, so the target's growth has to bear it out.
static void find_measured(const Accounts *accounts, const LeakEvidence *evidence, LeakList *leaks)
{
    const Stretch watch = {accounts->watch_from_seconds, evidence->seconds};
    const Balances keepers = balance_keepers(accounts, evidence, 2 * evidence->seconds);
    for (size_t index = 0; index < keepers.count; index++) {
        const Balance *keeper = &keepers.items[index];
        const ByteLevel *level = &keeper->site->level;
        const double rise = level_steady_rise(level, watch);
        const double gain = rise * stretch_seconds(watch);
        if (rise > 0 && keeper->blocks.weight >= LEAST_KEPT_BLOCKS && has_surplus(keeper)) {
            ARRAY_PUSH(leaks, leak_of(keeper, rise * keeper->unmatched / keeper->blocks.weight));
        } else if (rise > 0 && keeper->blocks.weight == keeper->unmatched && level->has_fallen &&
                   2 * gain >= level->latest && 2 * evidence->growth_bytes_per_s >= rise &&
                   MOST_TIMES_GROWTH * rise >= evidence->growth_bytes_per_s) {
            ARRAY_PUSH(leaks, leak_of(keeper, rise));
        }
    }
    free(keepers.items);
}

static bool keeps_for_good(const Balance *keeper, double seconds)
{
    const HeapSite *site = keeper->site;
    const double all_kept = track_since(&site->kept, 0).weight;
    const double lately_kept = track_since(&site->kept, seconds / 2).weight + site->kept_now.weight;
    return has_surplus(keeper) && site->keeping_watches >= LEAST_KEEPING_WATCHES &&
           lately_kept > 0 && site->lost_again <= MOST_LOST_PART * all_kept;
}

// A large block shows both as a mapping and in the bursts.
static bool is_listed(const LeakList *leaks, const HeapSite *site)
{
    for (size_t index = 0; index < leaks->count; index++) {
        if (sites_make_one_call(leaks->items[index].site->site, site->site)) {
            return true;
        }
    }
    return false;
}

// The first third of the run is left out, since a program may be starting.
static void find_inferred(const Accounts *accounts, const LeakEvidence *evidence,
                          double open_seconds, LeakList *leaks)
{
    const double since_seconds = evidence->seconds / 3;
    const double watched_seconds =
        track_since(&accounts->watched, since_seconds).seconds + open_seconds;
    const Balances keepers = balance_keepers(accounts, evidence, since_seconds);
    LeakList found = {};
    for (size_t index = 0; index < keepers.count; index++) {
        const Balance *keeper = &keepers.items[index];
        const double seen = keeper->unmatched * bucket_mean(keeper->blocks) / watched_seconds;
        if (keeps_for_good(keeper, evidence->seconds) && !is_listed(leaks, keeper->site) &&
            seen > 0 && seen <= MOST_TIMES_GROWTH * evidence->growth_bytes_per_s) {
            ARRAY_PUSH(&found, leak_of(keeper, seen));
        }
    }
    const double scale =
        fmin(evidence->growth_bytes_per_s / leaks_bytes_per_s(&found), evidence->most_slowdown);
    for (size_t index = 0; index < found.count; index++) {
        const Leak seen = found.items[index];
        ARRAY_PUSH(leaks, (Leak){seen.site, seen.bytes_per_s * scale, seen.blocks_per_s * scale,
                                 .is_inferred = true});
    }
    free(found.items);
    free(keepers.items);
}

void verdict_find(Accounts *accounts, const LeakEvidence *evidence, LeakList *leaks)
{
    const double open_seconds = accounts_count(accounts, evidence->seconds);
    if (verdict_is_measured(accounts, evidence->seconds)) {
        find_measured(accounts, evidence, leaks);
    } else if (evidence->growth_bytes_per_s > 0) {
        find_inferred(accounts, evidence, open_seconds, leaks);
    }
}
