// Who holds what is in use of a limit.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/limits/standing.h"

// Adds them as the finding's culprits, and names them in its summary. It calls for what it lacks.
void blame_holders(const Inquiry *inquiry, Finding *finding, const Standing *standing);

// The owner of the listener whose queue it is.
void name_listener_as_victim(const Inquiry *inquiry, Finding *finding, const Standing *standing);
