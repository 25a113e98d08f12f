// Where one scope stands against one limit, whichever table tells of it.
#pragma once

#include "diagnose/inquiry.h"
#include "tables/limit_types.h"

typedef struct Standing {
    const LimitType *type;
    const Reading *row;
    const char *subject;    // the name of a user, cgroup, peer or listener
    const Reading *process; // each of these two where that is the scope
    const Reading *cgroup;
    double used;
    double most;     // NAN for a limit that usetop cannot see
    double refusals; // lately, as the kernel counts them; else 0
} Standing;

typedef ARRAY_OF(Standing) Standings;

static inline double standing_pct(const Standing *standing)
{
    return 100 * divide(standing->used, standing->most);
}

static inline bool standing_has(const Standing *standing, LimitTrait trait)
{
    return (standing->type->traits & trait) != 0;
}

// Those that are half used, or have refused something. The caller frees the items.
Standings standings_of(const Inquiry *inquiry);

// Whether that limit applies to the process.
bool standing_covers(const Standing *standing, const Reading *process);
