// Who is to blame: from a tally of processes to culprits, and the words that name them.
#pragma once

#include "diagnose/culprits/tally.h"
#include "diagnose/finding.h"
#include "diagnose/processes.h"

// Returned by value, so that it can stand in a printf call.
typedef struct Blame {
    char who[256];    // "pg_dump (8812)", "12 children of make (410)"; empty for nobody
    double amount;    // theirs
    double share_pct; // of the tally's total
} Blame;

// Adds the heaviest as the finding's culprits, then their parent where they act together.
// Processes that come and go are charged to whoever keeps starting them. Frees the tally.
// Of an inferred tally it adds only the best fit, and nobody where another fits nearly as well.
Blame blame(Finding *finding, Tally *tally);
// The same, and ends the summary with "94% of `what` comes from pg_dump (8812)."
void blame_for_share(Finding *finding, Tally *tally, const char *what);
// The same, and ends the summary with `lead`, their name and a full stop. Both say "probably"
// where the blame is inferred.
void blame_by_name(Finding *finding, Tally *tally, const char *lead);
// The sentence of blame_for_share alone.
void tell_share(Finding *finding, const Blame *blamed, const char *what);
// Adds one culprit, and names it. Takes NULL.
Blame blame_process(Finding *finding, const Reading *process);

// Adds the heaviest that are not culprits as the finding's victims, and names them: "db (7) and 3
// more". Frees the tally.
Blame name_victims(Finding *finding, Tally *tally);
void name_victim(Finding *finding, const Reading *process);

// "pg_dump (8812)"
Blame task_called(const Reading *task);
