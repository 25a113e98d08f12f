// From the books to the stacks that leak.
#pragma once

#include "collectors/probes/leaks/accounts.h"

typedef struct Leak {
    const HeapSite *site;
    double bytes_per_s;
    double blocks_per_s;
    bool is_inferred;
} Leak;

typedef ARRAY_OF(Leak) LeakList;

typedef struct LeakEvidence {
    double seconds;            // of the run
    double growth_bytes_per_s; // of the target, and not yet explained
    double most_slowdown;      // how many times slower the target can have run while watched
    bool knows_freed_sizes;
} LeakEvidence;

// Whether one watch covers so much of the run that it alone is judged.
bool verdict_is_measured(const Accounts *accounts, double seconds);
// Appends the leaks that are not yet listed.
void verdict_find(Accounts *accounts, const LeakEvidence *evidence, LeakList *leaks);
double leaks_bytes_per_s(const LeakList *leaks);
