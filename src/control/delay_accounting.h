// The kernel's switch for the accounting of block, swap-in and reclaim delays.
#pragma once

#include "base/error.h"

// Switches it on until this process ends, however that happens. Where it was on, it stays on.
// Call this before any thread starts.
bool delay_accounting_switch_on(Error *error);
