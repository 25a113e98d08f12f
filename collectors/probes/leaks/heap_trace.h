// All that the leaks probe has learnt, apart from the kernel's side of it.
#pragma once

#include "collectors/probes/leaks/accounts.h"
#include "collectors/probes/leaks/allocators.h"
#include "collectors/probes/leaks/family.h"
#include "collectors/probes/leaks/layout.h"

enum { MOST_WATCHED_PROCESSES = 8 };

// It starts zeroed, but for its family's target and its sites.
typedef struct HeapTrace {
    int64_t start_nanoseconds;
    TargetFamily family;
    Allocators allocators;
    Sites sites;
    KeyMap mappers; // what each Site's mappings are for
    Accounts blocks;
    Accounts mappings;
    Accounts large_blocks; // by the mappings that glibc makes for them, which no burst misses
    uint64_t allocations;
    double watched_seconds;       // in the watches that have ended
    double spent_seconds;         // by the target, in breakpoints
    double watched_spent_seconds; // the part of that within watches
    double queued_seconds;        // in which it waited for a CPU
    pid_t allocating_thread;      // the latest
    pid_t timed_thread;
    double timed_thread_seconds; // its waits so far
    bool leaves_some_out;        // the target has too many processes to watch at once
} HeapTrace;

void heap_trace_free(HeapTrace *trace);

// The time from its start to one on the monotonic clock.
double heap_trace_seconds(const HeapTrace *trace, int64_t nanoseconds);
void heap_trace_take(HeapTrace *trace, const HeapEvent *event);
void heap_trace_refresh(HeapTrace *trace, double seconds);

// Adds the heap, leak and frame tables, and the notes.
void heap_trace_results(HeapTrace *trace, double run_seconds, ProbeResults *results);
