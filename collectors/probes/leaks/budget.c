#include "collectors/probes/leaks/budget.h"

#include <math.h>

// A target that grows and serves no requests can spare more, and a rare leak amid much churn needs
// it. A server is often idle for half of the time, and its requests pay the whole.
static const double SERVER_SHARE = 0.01;
static const double USUAL_SHARE = 0.02;
static const double GENEROUS_SHARE = 0.10;
static const double SERVING_CALLS_PER_SECOND = 1000;

static const double usual_advance_seconds = 0.03;
static const double server_advance_seconds = 0.008;
static const double most_saved_seconds = 0.1;
static const double shortest_watch_seconds = 0.008;

static bool is_serving(TargetActivity activity)
{
    return activity.system_calls_per_s > SERVING_CALLS_PER_SECOND;
}

static double share_for(TargetActivity activity)
{
    if (is_serving(activity)) {
        return SERVER_SHARE;
    }
    return activity.is_growing && !isnan(activity.system_calls_per_s) ? GENEROUS_SHARE
                                                                      : USUAL_SHARE;
}

static double allowed_seconds(const WatchBudget *budget)
{
    return budget->earned_seconds +
           (is_serving(budget->latest) ? server_advance_seconds : usual_advance_seconds);
}

static double left_seconds(const WatchBudget *budget)
{
    return allowed_seconds(budget) - budget->latest.spent_seconds;
}

bool budget_is_pressed(const WatchBudget *budget, double seconds, double spent_seconds)
{
    return spent_seconds - budget->latest.spent_seconds >
           USUAL_SHARE * (seconds - budget->latest.seconds);
}

void budget_update(WatchBudget *budget, TargetActivity activity)
{
    const double queued_seconds = activity.queued_seconds - budget->latest.queued_seconds;
    budget->earned_seconds +=
        share_for(activity) * fmax(0, activity.seconds - budget->latest.seconds - queued_seconds);
    budget->latest = activity;
    budget->earned_seconds -= fmax(0, left_seconds(budget) - most_saved_seconds);
}

double budget_limit_seconds(const WatchBudget *budget)
{
    return fmax(allowed_seconds(budget), budget->granted_seconds);
}

bool budget_allows_watch(const WatchBudget *budget)
{
    return left_seconds(budget) >= shortest_watch_seconds;
}

void budget_grant_watch(WatchBudget *budget, double spent_seconds)
{
    budget->granted_seconds = spent_seconds + shortest_watch_seconds;
}
