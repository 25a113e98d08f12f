// How much of the target's time the breakpoints may take. It is earned as time passes, and a watch
// ends when it is spent, so a target that seldom allocates is watched without a break.
#pragma once

// What the target has done from the start of the run.
typedef struct TargetActivity {
    double seconds;
    double queued_seconds;     // waiting for a CPU, which earns nothing
    double spent_seconds;      // in breakpoints
    double system_calls_per_s; // of late; NAN if it is not known
    bool is_growing;
} TargetActivity;

// It starts zeroed.
typedef struct WatchBudget {
    double earned_seconds;
    TargetActivity latest;
    double granted_seconds; // the limit for the latest watch, even if that means a debt
} WatchBudget;

// Whether the target has lately cost more than the usual share, so that its system calls matter.
bool budget_is_pressed(const WatchBudget *budget, double seconds, double spent_seconds);
void budget_update(WatchBudget *budget, TargetActivity activity);
// What spent_seconds may reach before the next update.
double budget_limit_seconds(const WatchBudget *budget);
// Whether enough is left for a watch that is worth starting.
bool budget_allows_watch(const WatchBudget *budget);
// Inserting the breakpoints costs too, and the watch that follows must not go short for it.
void budget_grant_watch(WatchBudget *budget, double spent_seconds);
