// Which files fill a filesystem or memory, and who is to blame for them.
#pragma once

#include "diagnose/culprits/blame.h"
#include "diagnose/culprits/holdings.h"

// Calls for the evidence, and says what it shows. False if that explains nothing.
bool blame_files(const Inquiry *inquiry, Finding *finding, FileScope scope);
