// The heaviest way through the tree of waits.
#pragma once

#include "collectors/probes/why/time_sheet.h"
#include "collectors/probes/why/wait_tree.h"

typedef struct ChainLink {
    const WaitBranch *branch;
    const BranchMember *member;
    Activity kind;
    bool is_inferred; // that the link before waits for this one
} ChainLink;

typedef struct WaitChain {
    ARRAY_OF(ChainLink) links; // they last until the next walk
    PidList suspects;          // where several could hold the last link's object
} WaitChain;

// The use of time that the answer is about; NULL without any.
const Expense *main_expense(const Expenses *expenses);
// Its links are empty if no walk has met that wait.
WaitChain chain_from(const WaitTree *tree, const Expense *expense);
void chain_free(WaitChain *chain);
