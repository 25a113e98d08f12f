// Who has started the tasks that use up a limit on them.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/limits/standing.h"

// Adds them as the finding's culprits, and names them in its summary.
void blame_starters(const Inquiry *inquiry, Finding *finding, const Standing *standing);
