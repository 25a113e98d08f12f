// How many system calls the target makes, which tells a server from other programs. Counting them
// slows those of the whole machine, so it is done for a moment now and then. Only with libbpf.
#pragma once

#include "collectors/bpf/loader.h"

typedef struct CallRate {
    const struct bpf_program *hook;
    struct bpf_link **link; // of the hook; it points to NULL while that is detached
    bool hook_stays;        // because it has another job too
    const __u64 *calls;     // that the hook has counted

    bool is_counting;
    int64_t from_nanoseconds;
    double earlier_calls;
    double due_seconds;
    double calls_per_s; // NAN until the first count
} CallRate;

// Takes the calls since `from_nanoseconds`, when the hook was first attached, if they are many.
void call_rate_open(CallRate *rate);
// Ends a count that is long enough, and begins one that is wanted and due at this age of the run.
void call_rate_update(CallRate *rate, double seconds, bool is_wanted);
