// The one loop: it waits for keys, signals, samples and the overlays' own input, and draws.
#pragma once

#include "ui/tui/dashboard.h"

// Holds back the signals that the loop handles, and returns a descriptor for them, or -1.
int loop_catch_signals(void);
// Returns when the user quits, a signal says so, or the terminal is gone.
void loop_run(Dashboard *dashboard, int signals);
