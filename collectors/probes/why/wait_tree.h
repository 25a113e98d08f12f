// Who waits for whom. Each walk goes from the target's threads to the holders of what they wait
// for, and on, and counts what it meets. A holder thus counts only with what it does while it is
// waited for.
#pragma once

#include "collectors/probes/why/watcher.h"

// One thread in one branch.
typedef struct BranchMember {
    WatchedTask task;
    pid_t waiter_tid; // the thread above, which last led to it
    uint64_t walks;
    uint64_t last_walk;
    TaskName name;
    char *title;
    const Function *frame; // may be NULL
    CpuAccount used;       // since it was first seen
    pid_t awaited_tid;     // the thread above that it waits for in turn, and has for a while; or 0
    bool is_deadlocked;    // nothing else can end that wait
} BranchMember;

// The threads that wait for one object, below those that wait for them.
typedef struct WaitBranch {
    Wait wait; // as last seen
    unsigned doubts;
    bool has_woken;
    bool has_waited_in_turn; // for one of those above it
    uint64_t walks;
    uint64_t last_walk;
    uint64_t sightings; // in which it did not just wait for those above it
    KeyMap members;     // by tid
    KeyMap holders;     // a count of walks, by task
    KeyMap branches;    // by wait_key
} WaitBranch;

// It starts zeroed.
typedef struct WaitTree {
    WaitBranch root;
    size_t branch_count;
} WaitTree;

typedef struct HolderCount {
    WatchedTask task;
    uint64_t walks;
    uint64_t last_walk;
} HolderCount;

void wait_tree_free(WaitTree *tree);
void wait_tree_walk(WaitTree *tree, Watcher *watcher, pid_t pid, const PidList *tids);
