// The waits for each lock, by thread.
#pragma once

#include "collectors/probes/probe.h"
#include "collectors/probes/waits/sites.h"

// It starts zeroed.
typedef struct Locks {
    KeyMap waiters; // by address and thread
    uint64_t unlisted_waits;
} Locks;

void locks_free(Locks *locks);

// These ignore a wait that is not for a lock with an address.
void locks_add_ended(Locks *locks, const SumKey *key, const Site *site, const WaitSum *sum);
void locks_add_open(Locks *locks, const SumKey *key, const Site *site, uint64_t nanoseconds);

// Adds the lock table, and notes deadlocks. It forgets the open waits.
void locks_results(Locks *locks, ProbeResults *results);
