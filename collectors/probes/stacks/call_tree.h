// Stacks merged by their common callers, each with a weight: samples, waiting time or growth.
// Its size follows the number of different stacks, up to a limit, and not how long a probe runs.
#pragma once

#include "collectors/probes/probe.h"
#include "collectors/probes/stacks/line_tally.h"
#include "collectors/probes/stacks/stack.h"

typedef struct CallNode {
    const Function *function; // NULL at the root
    uint32_t first_child;     // indices; 0 for none
    uint32_t next_sibling;
    uint64_t self;
    uint64_t total;
} CallNode;

// It starts zeroed, and its functions must outlive it.
typedef struct CallTree {
    // What one unit of weight stands for. 0 means that weights are nanoseconds, not samples.
    uint64_t nanoseconds_per_sample;
    bool weighs_growth;       // in bytes per second, and no time at all
    ARRAY_OF(CallNode) nodes; // the root is the first
    uint64_t shortened;       // the weight of the stacks that came when the tree was full
    LineTally node_lines;     // by index
    LineTally function_lines; // by the addresses of task and function
} CallTree;

void call_tree_free(CallTree *tree);
void call_tree_add(CallTree *tree, const Stack *stack, uint64_t weight);
uint64_t call_tree_weight(const CallTree *tree);

// Adds whichever is wanted: the function table, with callers and callees if the call table is
// wanted too, and the frame table, from which flame graphs and folded stacks are drawn.
void call_tree_results(const CallTree *tree, ProbeResults *results);
