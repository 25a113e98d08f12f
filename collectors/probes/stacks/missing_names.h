// What would give names to the functions that lack one.
#pragma once

#include "collectors/probes/stacks/call_tree.h"

// Adds a note for each file whose nameless code is a large part of the profile.
void note_missing_names(const CallTree *tree, ProbeResults *results);
