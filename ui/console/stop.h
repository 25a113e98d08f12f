// Ending cleanly on SIGINT, SIGTERM and SIGHUP, for commands that print and have no screen.
#pragma once

#include "ui/monitor/monitor.h"

// From now on these signals only ask to stop. Should the program not end within `grace_seconds`,
// as when nobody reads its output, the signal takes its usual effect. 0 waits for a second signal.
void stop_catch_signals(unsigned grace_seconds);
bool stop_is_requested(void);
// The signal that asked, or 0.
int stop_signal(void);
// Readable once a stop is requested.
int stop_descriptor(void);

// Waits for the next sample. NULL when the samples have ended or a stop is requested.
const Sample *await_sample(Monitor *monitor);
// Also NULL once that descriptor is readable.
const Sample *await_sample_or(Monitor *monitor, int descriptor);
