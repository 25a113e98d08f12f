// Among those that use crowded CPUs, who has crowded them and who was merely there.
#pragma once

#include "diagnose/culprits/blame.h"
#include "diagnose/scheduling/contention.h"

// Takes out of a tally of CPU use those that the finding should not blame, for as long as the rest
// explain the load. Its total stays.
void spare_bystanders(const Contention *contention, const Finding *finding, Tally *users);
// The last step of that: it takes out the programs that use far less than the heaviest.
void spare_outnumbered(Tally *users);

// Adds as victims those of a tally of waits that wait much, and frees it. The culprits' fellow
// workers wait too, but for each other.
void name_waiters(const Contention *contention, Finding *finding, Tally *waits);
