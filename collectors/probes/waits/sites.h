// The places where threads wait: from the stacks that the kernel sends to functions and a cause.
#pragma once

#include "collectors/probes/runtimes/captures/captures.h"
#include "collectors/probes/waits/causes.h"

typedef struct Site Site;

struct Site {
    Cause cause;
    Site *by_packet; // for a poll: the same place, where the network ended the wait
    pid_t pid;       // of its waits: 0 before the first, and -1 for several
    WaitSum ended;
    WaitSum open;       // the waits that are going on, as last counted
    uint64_t whole_run; // and those of them that began before the probe
    const Function *task;
    const Function *place; // the line of a runtime's program; NULL where all frames are native
    size_t kernel_count;
    size_t count;
    const Function *frames[]; // innermost first
};

typedef struct Sites {
    Symbolizer *symbolizer;
    KeyMap by_frames;
    KeyMap by_stack; // the kernel's ids
    KeyMap spaces;   // by pid: which program it ran when last seen
    Site *unknown;   // for a lost stack, and when there are too many
    // These three are for interpreters' frames, and may be NULL.
    Captures *captures;
    bool (*is_blocked)(const void *blocked, const StackSample *stack_sample); // in that very wait
    const void *blocked;
    // Passes a rule on to the kernel.
    void (*publish_rule)(void *context, const UnwindRuleKey *key, const UnwindRule *unwind_rule);
    void *context;
} Sites;

// The last two members are the caller's to set.
void sites_init(Sites *sites);
void sites_free(Sites *sites);

// Only the copied part of the stack sample's stack need be there.
void sites_take(Sites *sites, const StackSample *stack_sample);
Site *sites_find(const Sites *sites, const SumKey *key);

void wait_sum_add(WaitSum *sum, const WaitSum *part);
// "inner < caller < its caller", without the kernel's frames unless there are no others.
void site_append_stack(const Site *site, Buffer *text);
// The same from any frame on.
void site_append_frames(const Site *site, size_t first, Buffer *text);
// Adds to the WAITING_COLUMNS that begin at `first`.
void wait_row_add(Row *row, ColumnId first, const WaitSum *sum, uint64_t blocked_now);

// Adds the wait_class, wait and frame tables. It forgets the open waits.
void sites_results(Sites *sites, ProbeResults *results);
