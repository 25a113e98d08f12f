#include "collectors/probes/why/wait_tree.h"

#include "base/clock.h"
#include "collectors/probes/why/frames.h"
#include "collectors/waiting/held_up.h"
#include "collectors/waiting/memory.h"

#include <stdlib.h>

enum {
    MOST_BRANCHES = 4000,
    MOST_MEMBERS = 256,
    MOST_DEPTH = 24,
    WALKS_BETWEEN_DESCRIPTIONS = 64,
};

// Threads that wait for each other for less may only have been read at different moments.
static const int64_t cycle_nanoseconds = 200 * NANOSECONDS_PER_MILLISECOND;
static const int64_t walk_budget_nanoseconds = 40 * NANOSECONDS_PER_MILLISECOND;

typedef struct WaitWalk {
    WaitTree *tree;
    Watcher *watcher;
    uint64_t number;
    int64_t deadline_nanoseconds;
    KeyMap seen; // the WatchedThread of this walk, by tid
} WaitWalk;

// The way from the target down to a thread.
typedef struct WaitTrail {
    const struct WaitTrail *above;
    const WatchedThread *thread;
    int depth;
} WaitTrail;

static void free_member(void *member)
{
    free(((BranchMember *)member)->title);
    free(member);
}

static void free_branch(void *pointer);

static void empty_branch(WaitBranch *branch)
{
    key_map_free(&branch->members, free_member);
    key_map_free(&branch->holders, free);
    key_map_free(&branch->branches, free_branch);
}

static void free_branch(void *pointer)
{
    empty_branch(pointer);
    free(pointer);
}

void wait_tree_free(WaitTree *tree)
{
    empty_branch(&tree->root);
}

// NULL where there is no room for it.
static WaitBranch *branch_for(WaitWalk *walk, WaitBranch *above, const Wait *wait)
{
    WaitBranch *branch = key_map_get(&above->branches, wait_key(wait));
    if (branch == NULL && walk->tree->branch_count < MOST_BRANCHES) {
        branch = NEW(WaitBranch);
        key_map_put(&above->branches, wait_key(wait), branch);
        walk->tree->branch_count++;
    }
    return branch;
}

// When it is full, one that was seen just once makes room.
static BranchMember *member_for(WaitBranch *branch, WatchedTask task)
{
    BranchMember *member = key_map_get(&branch->members, (Key){(uint64_t)task.tid});
    size_t cursor = 0;
    for (BranchMember *each; member == NULL && branch->members.count >= MOST_MEMBERS &&
                             (each = key_map_next(&branch->members, &cursor)) != NULL;) {
        if (each->walks == 1 && each->last_walk != branch->last_walk) {
            free_member(key_map_remove(&branch->members, (Key){(uint64_t)each->task.tid}));
        }
    }
    if (member == NULL && branch->members.count < MOST_MEMBERS) {
        member = NEW(BranchMember);
        member->task = task;
        key_map_put(&branch->members, (Key){(uint64_t)task.tid}, member);
    }
    return member;
}

static void describe_member(BranchMember *member, Watcher *watcher, const WatchedThread *thread)
{
    if (!task_is_gone(member->task.pid) || member->title == NULL) {
        member->name = task_name_read(member->task.pid);
    }
    Buffer title = {};
    title_read(watcher->reader, member->task.pid, &title);
    if (title.length > 0 || member->title == NULL) {
        free(member->title);
        member->title = copy_string(buffer_string(&title));
    }
    buffer_free(&title);
    Stack stack;
    if (sleeper_stack_read(watcher->reader, watcher->symbolizer, &thread->state, &stack)) {
        member->frame = telling_frame(&stack);
    }
}

static void count_member(BranchMember *member, WaitWalk *walk, const WaitTrail *trail)
{
    const WatchedThread *thread = trail->thread;
    member->last_walk = walk->number;
    member->waiter_tid = trail->above != NULL ? trail->above->thread->state.task.tid : 0;
    member->used = (CpuAccount){
        thread->state.account.running_nanoseconds - thread->first_account.running_nanoseconds,
        thread->state.account.queued_nanoseconds - thread->first_account.queued_nanoseconds};
    const uint64_t walks = ++member->walks;
    if ((walks & (walks - 1)) == 0 || walks % WALKS_BETWEEN_DESCRIPTIONS == 0) {
        describe_member(member, walk->watcher, thread);
    }
}

// The step of the trail that the holder stands for, or NULL. A wait for one's own process is for
// its other threads.
static const WaitTrail *place_on_trail(const WaitTrail *trail, WatchedTask holder)
{
    const bool is_own_process = holder.tid == 0 && holder.pid == trail->thread->state.task.pid;
    for (; trail != NULL && !is_own_process; trail = trail->above) {
        const WatchedTask task = trail->thread->state.task;
        if (task.pid == holder.pid && (holder.tid == 0 || task.tid == holder.tid)) {
            return trail;
        }
    }
    return NULL;
}

static void note_cycle(BranchMember *member, const WaitWalk *walk, const WaitTrail *trail,
                       const WaitTrail *start)
{
    bool has_lasted = true;
    bool is_deadlocked = true;
    for (const WaitTrail *step = trail; step != start->above; step = step->above) {
        const WatchedThread *thread = step->thread;
        has_lasted &= thread->seen_nanoseconds - thread->moved_nanoseconds >= cycle_nanoseconds;
        is_deadlocked = is_deadlocked && has_lasted &&
                        wait_has_no_way_out(walk->watcher->files, &thread->state, &thread->wait);
    }
    member->awaited_tid = has_lasted ? start->thread->state.task.tid : 0;
    member->is_deadlocked = is_deadlocked;
}

static void visit(WaitWalk *walk, WaitBranch *above, const WaitTrail *trail_above,
                  WatchedTask task);

static void visit_holder(WaitWalk *walk, WaitBranch *branch, const WaitTrail *trail,
                         WatchedTask holder)
{
    const Key key = {(uint64_t)holder.pid, (uint64_t)holder.tid};
    HolderCount *count = key_map_get(&branch->holders, key);
    if (count == NULL && branch->holders.count < MOST_BRANCHES) {
        count = NEW(HolderCount);
        count->task = holder;
        key_map_put(&branch->holders, key, count);
    }
    if (count != NULL && count->last_walk == walk->number) {
        return;
    }
    if (count != NULL) {
        count->last_walk = walk->number;
        count->walks++;
    }
    PidList tids = {};
    if (holder.tid != 0) {
        ARRAY_PUSH(&tids, holder.tid);
    } else {
        threads_of(walk->watcher->files, holder.pid, &tids);
    }
    for (size_t index = 0; index < tids.count; index++) {
        const WatchedTask task = {holder.pid, tids.items[index]};
        if (place_on_trail(trail, task) == NULL) {
            visit(walk, branch, trail, task);
        }
    }
    free(tids.items);
}

// Returns whether it does nothing but wait for those above it on the trail.
static bool visit_holders(WaitWalk *walk, WaitBranch *branch, BranchMember *member,
                          const WaitTrail *trail)
{
    const Wait *wait = &trail->thread->wait;
    const WaitTrail *start = NULL;
    size_t returns = 0;
    for (size_t index = 0; index < wait->holder_count; index++) {
        const WaitTrail *place = place_on_trail(trail, wait->holders[index]);
        start = place != NULL ? place : start;
        returns += place != NULL;
        if (place == NULL && trail->depth < MOST_DEPTH) {
            visit_holder(walk, branch, trail, wait->holders[index]);
        }
    }
    branch->has_waited_in_turn |= returns > 0;
    member->awaited_tid = 0;
    member->is_deadlocked = false;
    const bool only_returns = start != NULL && returns == wait->holder_count;
    // An idle process holds nobody up, unless it holds a lock meanwhile.
    const bool holds_lock = trail->above != NULL && trail->above->thread->wait.has_suspects;
    if (only_returns && (wait->kind != ON_IDLE || holds_lock) &&
        start->thread->wait.kind != ON_IDLE) {
        note_cycle(member, walk, trail, start);
    }
    return only_returns && !holds_lock;
}

static const WatchedThread *look_once(WaitWalk *walk, WatchedTask task)
{
    const WatchedThread *thread = key_map_get(&walk->seen, (Key){(uint64_t)task.tid});
    if (thread == NULL && clock_monotonic_nanoseconds() < walk->deadline_nanoseconds) {
        thread = watcher_look_for_holders(walk->watcher, task);
        if (thread != NULL) {
            key_map_put(&walk->seen, (Key){(uint64_t)task.tid}, (void *)thread);
        }
    }
    return thread;
}

// A server's first process often only looks after those that do the work.
static void visit_workers(WaitWalk *walk, WaitBranch *branch, const WaitTrail *trail)
{
    Wait workers = {};
    wait_add_children(&workers, walk->watcher->files, trail->thread->state.task.pid);
    for (size_t index = 0; index < workers.holder_count; index++) {
        visit_holder(walk, branch, trail, workers.holders[index]);
    }
}

static void visit(WaitWalk *walk, WaitBranch *above, const WaitTrail *trail_above, WatchedTask task)
{
    const WatchedThread *thread = look_once(walk, task);
    if (thread == NULL || thread->wait.was_missed) {
        return;
    }
    WaitBranch *branch = branch_for(walk, above, &thread->wait);
    if (branch == NULL) {
        return;
    }
    branch->walks += branch->last_walk != walk->number;
    branch->last_walk = walk->number;
    BranchMember *member = member_for(branch, task);
    if (member == NULL || member->last_walk == walk->number) {
        return;
    }
    branch->wait = thread->wait;
    branch->doubts = thread->doubts;
    branch->has_woken |= thread->has_woken;
    const WaitTrail trail = {trail_above, thread, trail_above != NULL ? trail_above->depth + 1 : 0};
    count_member(member, walk, &trail);
    if (trail_above == NULL && thread->wait.kind == ON_IDLE) {
        if (task.tid == task.pid) {
            visit_workers(walk, branch, &trail);
        }
        return;
    }
    // One that has just let go of a lock, and wants it again, is no longer its holder.
    const bool has_let_go = trail_above != NULL && thread->wait.kind != ON_CHILD &&
                            key_equals(wait_key(&thread->wait), wait_key(&above->wait));
    const bool only_returns = has_let_go || visit_holders(walk, branch, member, &trail);
    branch->sightings += !only_returns || member->awaited_tid != 0;
}

// Some locks record no holder. Where threads take turns at one and all but one are waiting, that
// one probably has it.
static void infer_holder(WaitWalk *walk, WaitBranch *branch)
{
    const BranchMember *absent = NULL;
    const BranchMember *waiter = NULL;
    size_t absent_count = 0;
    size_t cursor = 0;
    for (const BranchMember *each; (each = key_map_next(&branch->members, &cursor)) != NULL;) {
        absent = each->last_walk != walk->number ? each : absent;
        waiter = each->last_walk == walk->number ? each : waiter;
        absent_count += each->last_walk != walk->number;
    }
    if (absent_count == 1 && waiter != NULL) {
        branch->wait.is_inferred = true;
        const WaitTrail trail = {NULL, key_map_get(&walk->seen, (Key){(uint64_t)waiter->task.tid})};
        visit_holder(walk, branch, &trail, absent->task);
    }
    branch->wait.is_inferred |= branch->holders.count > 0;
}

void wait_tree_walk(WaitTree *tree, Watcher *watcher, pid_t pid, const PidList *tids)
{
    WaitWalk walk = {tree, watcher, ++tree->root.walks,
                     clock_monotonic_nanoseconds() + walk_budget_nanoseconds};
    // Each begins with another thread, in case that its time runs out.
    const size_t first = (size_t)random();
    for (size_t index = 0; index < tids->count; index++) {
        visit(&walk, &tree->root, NULL,
              (WatchedTask){pid, tids->items[(first + index) % tids->count]});
    }
    size_t cursor = 0;
    for (WaitBranch *branch; (branch = key_map_next(&tree->root.branches, &cursor)) != NULL;) {
        if (branch->last_walk == walk.number && branch->wait.kind == ON_LOCK &&
            branch->wait.may_be_idle) {
            infer_holder(&walk, branch);
        }
    }
    key_map_free(&walk.seen, NULL);
}
