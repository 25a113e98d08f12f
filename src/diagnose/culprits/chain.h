// Who waits for whom, from the rows of the holdup table.
#pragma once

#include "diagnose/culprits/blame.h"
#include "tables/activity.h"

enum { MAX_CHAIN_LINKS = 16 };

typedef struct HolderChain {
    const Reading *object;
    const Reading *links[MAX_CHAIN_LINKS]; // the object's holder, that one's, and so on
    size_t count;
    bool is_deadlock;
    size_t cycle_start; // of a deadlock: the link that the last one waits for
} HolderChain;

HolderChain chain_from_object(const Inquiry *inquiry, const Reading *object);

// The kind of wait in a row of the holdup table.
Activity activity_of(const Reading *link);
// The row of the one that waits for nobody. NULL where the holder is not known.
const Reading *chain_end(const HolderChain *chain);
// Whether that one has lately used much of a CPU, whatever it was doing when it was seen.
bool chain_end_computes(const Inquiry *inquiry, const HolderChain *chain);
// Whether the waiters have their holder's name.
bool chain_is_of_one_program(const HolderChain *chain);
// The process of a deadlock that has the lowest pid.
const Reading *chain_cycle_leader(const HolderChain *chain);

// What a row waits for, as a sentence names it. NULL where that is not known.
const char *object_called(const Reading *row);

// Ends the summary with the chain, as in "It is held by X, which ...". Its end is the culprit, and
// all who wait are victims.
void blame_chain(const Inquiry *inquiry, Finding *finding, const HolderChain *chain,
                 const char *lead);
// The same from the accept queue of a row of the socket table, where the server is itself kept
// waiting. Otherwise it adds nothing, and returns false.
bool blame_behind_listener(const Inquiry *inquiry, Finding *finding, const Reading *listener);
// The same for a deadlock, whose members are all culprits.
void blame_cycle(Finding *finding, const HolderChain *chain);
