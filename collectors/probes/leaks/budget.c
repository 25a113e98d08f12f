#include "collectors/probes/leaks/budget.h"

#include <math.h>

// A target that grows and serves no requests can spare more, and a rare leak amid much churn needs
// it.
static const double USUAL_SHARE = 0.02;
static const double GENEROUS_SHARE = 0.12;
static const double SERVING_CALLS_PER_SECOND = 1000;

static const double advance_seconds = 0.03;
static const double most_saved_seconds = 0.1;
static const double shortest_watch_seconds = 0.008;
static const double serving_check_seconds = 0.2;

static double left_seconds(const WatchBudget *budget)
{
    return advance_seconds + budget->earned_seconds - budget->latest.spent_seconds;
}

void budget_update(WatchBudget *budget, TargetActivity activity)
{
    const double checked_seconds = activity.seconds - budget->earlier.seconds;
    if (checked_seconds >= serving_check_seconds) {
        budget->is_serving = activity.system_calls - budget->earlier.system_calls >
                             SERVING_CALLS_PER_SECOND * checked_seconds;
        budget->earlier = activity;
    }
    const double share = activity.is_growing && !budget->is_serving ? GENEROUS_SHARE : USUAL_SHARE;
    const double queued_seconds = activity.queued_seconds - budget->latest.queued_seconds;
    budget->earned_seconds +=
        share * fmax(0, activity.seconds - budget->latest.seconds - queued_seconds);
    budget->latest = activity;
    budget->earned_seconds -= fmax(0, left_seconds(budget) - most_saved_seconds);
}

double budget_limit_seconds(const WatchBudget *budget)
{
    return fmax(advance_seconds + budget->earned_seconds, budget->granted_seconds);
}

bool budget_allows_watch(const WatchBudget *budget)
{
    return left_seconds(budget) >= shortest_watch_seconds;
}

void budget_grant_watch(WatchBudget *budget, double spent_seconds)
{
    budget->granted_seconds = spent_seconds + shortest_watch_seconds;
}
