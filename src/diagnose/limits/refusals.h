// Who is refused at a limit, as the traces of failed system calls and of connects tell.
#pragma once

#include "diagnose/culprits/uses.h"
#include "diagnose/limits/standing.h"

extern const UseTable connect_uses;
extern const UseTable refusal_uses;

// Whether a row of the refusal table fails in that way.
bool is_denial(const Row *refusal, const Denial *denial);

// A Weigh: how often a row of the connect table tries the peer of a row of the limit table.
double connects_to_limited_peer(const Reading *connect, const Reading *limit);

// The processes that it has lately refused, with how often. The total is the number of refusals.
Tally refused_at(const Inquiry *inquiry, const Standing *standing);

// Asks for the trace that would tell, if there is one for this limit.
void call_for_refusals(const Inquiry *inquiry, const Standing *standing);
