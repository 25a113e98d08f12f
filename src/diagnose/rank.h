// From episodes to the finding table: the gravest first, and a cause before its symptoms.
#pragma once

#include "diagnose/episodes.h"

// For a view of one moment: a finding that is only being held says how long ago it was true.
// The caller releases the table.
Table *rank_for_now(const Episodes *episodes);
// For a report on a period, which lacks the episodes that are left out.
Table *rank_for_period(const Episodes *episodes);
