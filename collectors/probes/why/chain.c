#include "collectors/probes/why/chain.h"

#include <stdlib.h>

// Of the walks: a holder was a suspect throughout, or a supervisor's children have work.
static const double throughout_share = 0.9;
static const double working_share = 0.2;

// Among several threads, one that sleeps or waits for a child is seldom what holds things up.
static double interest_in(Activity kind, bool is_among_several)
{
    if (kind == ON_IDLE) {
        return 1e-4;
    }
    return is_among_several && (kind == ON_SLEEP || kind == ON_CHILD) ? 0.25 : 1;
}

static Activity family_of(Activity kind)
{
    return kind == ON_RUN_QUEUE || kind == ON_THROTTLED ? ON_CPU : kind;
}

const Expense *main_expense(const Expenses *expenses)
{
    // Less than this share of one thread's time is the upkeep of any idle program.
    const double upkeep_share = 0.02;
    double totals[ACTIVITIES] = {};
    for (size_t index = 0; index < expenses->count; index++) {
        const Expense *expense = &expenses->items[index];
        totals[family_of(expense->kind)] += (double)expense->nanoseconds;
    }
    const bool has_several =
        expenses_totals(expenses).all_nanoseconds > 1.5 * (double)expenses->span_nanoseconds;
    const Expense *chosen = NULL;
    double most = -1;
    for (size_t index = 0; index < expenses->count; index++) {
        const Activity kind = family_of(expenses->items[index].kind);
        const double weight = kind == ON_IDLE ? upkeep_share * (double)expenses->span_nanoseconds
                                              : totals[kind] * interest_in(kind, has_several);
        // Of an idle server, its listener says most.
        const bool listens = span_starts_with(span_of(expenses->items[index].object), WAIT_LISTENS);
        if (weight > most || (weight == most && listens)) {
            chosen = &expenses->items[index];
            most = weight;
        }
    }
    return chosen;
}

static bool is_in_doubt(const WaitBranch *branch)
{
    return doubts_remain(branch->doubts, branch->has_woken, branch->members.count);
}

// Zero stands for any process.
static const BranchMember *main_member(const WaitBranch *branch, pid_t pid)
{
    const BranchMember *chosen = NULL;
    size_t cursor = 0;
    for (const BranchMember *each; (each = key_map_next(&branch->members, &cursor)) != NULL;) {
        const bool is_better = chosen == NULL || each->walks > chosen->walks ||
                               (each->walks == chosen->walks && each->task.tid < chosen->task.tid);
        chosen = is_better && (pid == 0 || each->task.pid == pid) ? each : chosen;
    }
    return chosen;
}

static double weight_of(const WaitBranch *branch, const WaitBranch *above)
{
    const bool joins = strcmp(branch->wait.object, "join") == 0;
    const double interest = is_in_doubt(branch) ? interest_in(ON_IDLE, true) / 2
                            : joins ? interest_in(ON_IDLE, true) / 4
                                    : interest_in(branch->wait.kind, above->holders.count > 1);
    return interest * (double)branch->sightings;
}

static const WaitBranch *heaviest_below(const WaitBranch *above, pid_t pid)
{
    const WaitBranch *chosen = NULL;
    size_t cursor = 0;
    for (const WaitBranch *each; (each = key_map_next(&above->branches, &cursor)) != NULL;) {
        if (main_member(each, pid) != NULL && each->sightings > 0 &&
            (chosen == NULL || weight_of(each, above) > weight_of(chosen, above))) {
            chosen = each;
        }
    }
    return chosen;
}

// A holder must have been a suspect for all of the time. Returns it if there is just one.
static pid_t only_suspect(const WaitBranch *branch, PidList *suspects)
{
    size_t cursor = 0;
    for (const HolderCount *each; (each = key_map_next(&branch->holders, &cursor)) != NULL;) {
        if ((double)each->walks >= throughout_share * (double)branch->walks) {
            ARRAY_PUSH(suspects, each->task.pid);
        }
    }
    return suspects->count == 1 ? suspects->items[--suspects->count] : 0;
}

// The one process of the members of those branches below that `fits` picks; 0 for none or several.
static pid_t only_process(const WaitBranch *above,
                          bool (*fits)(const WaitBranch *branch, const WaitBranch *above))
{
    pid_t found = 0;
    size_t cursor = 0;
    for (const WaitBranch *branch; (branch = key_map_next(&above->branches, &cursor)) != NULL;) {
        size_t place = 0;
        for (const BranchMember *member;
             fits(branch, above) && (member = key_map_next(&branch->members, &place)) != NULL;) {
            if (found != 0 && member->task.pid != found) {
                return 0;
            }
            found = member->task.pid;
        }
    }
    return found;
}

static bool converses(const WaitBranch *branch, const WaitBranch *above)
{
    return branch->has_waited_in_turn && branch->wait.kind == above->wait.kind;
}

static bool is_more_than_a_shell(const WaitBranch *branch, const WaitBranch *)
{
    return branch->wait.kind != ON_CHILD;
}

// Of several processes that have inherited one end, the one that uses it; 0 if that is unclear.
static pid_t user_of_end(const WaitBranch *above)
{
    const pid_t partner = only_process(above, converses);
    return partner != 0 ? partner : only_process(above, is_more_than_a_shell);
}

// What feeds an idle session's client, such as a shell, is no longer part of the trouble.
static bool is_past_the_trouble(const WaitChain *chain)
{
    const size_t count = chain->links.count;
    const Activity kind = chain->links.items[count - 1].kind;
    return count > 2 && chain->links.items[count - 2].kind == ON_IDLE &&
           chain->links.items[count - 2].is_inferred && (kind == ON_PIPE || kind == ON_IDLE);
}

static ChainLink next_link(WaitChain *chain)
{
    const ChainLink *last = &chain->links.items[chain->links.count - 1];
    const WaitBranch *above = last->branch;
    const pid_t suspect = above->wait.has_suspects   ? only_suspect(above, &chain->suspects)
                          : above->wait.is_inherited ? user_of_end(above)
                                                     : 0;
    const bool is_inferred = above->wait.is_inferred || (above->wait.is_inherited && suspect == 0);
    const WaitBranch *branch = heaviest_below(above, suspect);
    if (branch == NULL || (above->wait.has_suspects && suspect == 0) ||
        last->member->awaited_tid != 0 || is_past_the_trouble(chain)) {
        return (ChainLink){};
    }
    const bool is_supervisor = chain->links.count == 1 && last->kind == ON_IDLE;
    if (is_supervisor && (branch->wait.kind == ON_IDLE || is_in_doubt(branch) ||
                          (double)branch->walks < working_share * (double)above->walks)) {
        return (ChainLink){};
    }
    return (ChainLink){branch, main_member(branch, suspect), branch->wait.kind,
                       is_inferred && !is_supervisor};
}

// A branch holds many threads, and each link must be the one that really led to the next.
static void align_members(WaitChain *chain)
{
    for (size_t index = chain->links.count - 1; index > 0; index--) {
        ChainLink *above = &chain->links.items[index - 1];
        const Key tid = {(uint64_t)chain->links.items[index].member->waiter_tid};
        const BranchMember *waiter = key_map_get(&above->branch->members, tid);
        above->member = waiter != NULL ? waiter : above->member;
    }
}

WaitChain chain_from(const WaitTree *tree, const Expense *expense)
{
    WaitChain chain = {};
    const WaitBranch *first = key_map_get(&tree->root.branches, expense->key);
    ChainLink link = {first, first != NULL ? main_member(first, 0) : NULL, expense->kind};
    for (; link.member != NULL; link = next_link(&chain)) {
        const CpuAccount used = link.member->used;
        const bool is_starved = used.queued_nanoseconds > used.running_nanoseconds;
        link.kind =
            chain.links.count > 0 && link.kind == ON_CPU && is_starved ? ON_RUN_QUEUE : link.kind;
        ARRAY_PUSH(&chain.links, link);
    }
    if (chain.links.count > 0) {
        align_members(&chain);
    }
    return chain;
}

void chain_free(WaitChain *chain)
{
    free(chain->links.items);
    free(chain->suspects.items);
}
