// Where a thread that does not sleep spends its time, which /proc cannot tell: a small profile.
#pragma once

#include "collectors/probes/profile/interpreted.h"
#include "collectors/probes/stacks/line_tally.h"

// It starts zeroed but for the symbolizer in its first member.
typedef struct HotCode {
    InterpretedSamples interpreted;
    WatchedTask task; // zero before the first
    PerfEvents events;
    PerfRings *rings; // NULL where perf events are refused
    KeyMap samples;   // by the address of a Function
    LineTally lines;
    const Function *hottest;
} HotCode;

void hot_code_aim(HotCode *code, WatchedTask task);
// Takes in the samples so far.
void hot_code_update(HotCode *code);
void hot_code_free(HotCode *code);
