// The evidence that rules have lately called for, and what the sampler is asked for because of it.
#pragma once

#include "diagnose/episodes.h"
#include "diagnose/kinds.h"
#include "diagnose/thresholds.h"
#include "tables/wants.h"

typedef struct EvidenceCall {
    Request request;
    unsigned steps; // a bit for each Step whose findings it serves
    int64_t first_nanoseconds;
    int64_t last_nanoseconds;
    // For a probe that ends by itself, and is run again ever more seldom.
    Request next_run;
    int64_t run_nanoseconds; // when the latest run began
    double pause_seconds;    // from the one before it
} EvidenceCall;

typedef ARRAY_OF(EvidenceCall) EvidenceCalls;

// What the present rules call for.
Request sockets_request(void);
Request file_owners_request(void);
Request file_contents_request(void);
Request task_swap_request(void);
Request open_files_request(void);

void calls_add(EvidenceCalls *calls, Step step, const Request *request, int64_t uptime_nanoseconds);
// Forgets the calls that have lapsed, and adds the rest to `wants`.
void calls_want(EvidenceCalls *calls, const Episodes *episodes, const Thresholds *limit,
                int64_t uptime_nanoseconds, Wants *wants);
