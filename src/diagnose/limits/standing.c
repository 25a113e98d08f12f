#include "diagnose/limits/standing.h"

#include "diagnose/cgroups.h"
#include "diagnose/processes.h"
#include "tables/cgroup.h"
#include "tables/limit.h"
#include "tables/netns.h"
#include "tables/system.h"
#include "tables/system_limits.h"
#include "tables/task.h"

// So many tasks can come and go between two samples without standing out among the machine's forks.
static const double BURST_TASKS = 1000;

static void offer(const Inquiry *inquiry, Standings *standings, Standing standing)
{
    if (standing_pct(&standing) >= notable_use_pct(inquiry->limit) || standing.refusals > 0) {
        ARRAY_PUSH(standings, standing);
    }
}

static void offer_rows(const Inquiry *inquiry, Standings *standings)
{
    const Readings *limits = sample_table(inquiry->latest, &limit_table);
    for (size_t index = 0; index < limits->count; index++) {
        const Reading *row = &limits->items[index];
        Standing standing = {limit_type_of(row->now), row, reading_text(row, &limit_subject),
                             .used = reading_number(row, &limit_used),
                             .most = reading_number(row, &limit_most)};
        if (standing.type == NULL || standing_has(&standing, LIMIT_IS_MIRRORED)) {
            continue;
        }
        if (reading_number(row, &limit_refusals) > 0) {
            standing.refusals = fmax(reading_number(row, &limit_refusals),
                                     reading_number(recent_reading(inquiry, row), &limit_refusals));
        }
        if (standing.type->scope == SCOPE_PROCESS) {
            const Key key = process_key((int32_t)row_signed(row->now, LIMIT_PID),
                                        row_number(row->now, LIMIT_START_TIME));
            standing.process = sample_find(inquiry->latest, &process_table, key);
            if (standing.process == NULL || has_ended(standing.process) ||
                is_usetop(standing.process)) {
                continue;
            }
        }
        offer(inquiry, standings, standing);
    }
}

static void offer_process_files(const Inquiry *inquiry, Standings *standings)
{
    const Watched *processes = &inquiry->watchlist->short_of_files;
    for (size_t index = 0; index < processes->readings.count; index++) {
        const Reading *process = processes->readings.items[index];
        if (!is_usetop(process)) {
            offer(inquiry, standings,
                  (Standing){&limit_types[MOST_PROCESS_FILES], process, .process = process,
                             .used = reading_number(process, &task_open_files),
                             .most = reading_number(process, &task_open_files_limit)});
        }
    }
}

static void offer_machine(const Inquiry *inquiry, Standings *standings)
{
    static const struct {
        LimitId id;
        const Field *used;
        const Field *most;
    } figures[] = {
        {MOST_MACHINE_FILES, &limits_files, &limits_files_limit},
        {MOST_MACHINE_TASKS, &limits_pids, &limits_pids_limit},
        {MOST_TRACKED_CONNECTIONS, &limits_conntrack, &limits_conntrack_limit},
    };
    const Reading *limits = sample_only(inquiry->latest, &limits_table);
    for (size_t index = 0; index < LENGTH_OF(figures); index++) {
        offer(inquiry, standings,
              (Standing){&limit_types[figures[index].id], limits,
                         .used = reading_number(limits, figures[index].used),
                         .most = reading_number(limits, figures[index].most)});
    }
}

// Each network namespace may track as many connections as the one setting allows.
static void offer_networks(const Inquiry *inquiry, Standings *standings)
{
    const Readings *networks = sample_table(inquiry->latest, &netns_table);
    const double most = sample_number(inquiry->latest, &limits_conntrack_limit);
    for (size_t index = 0; index < networks->count; index++) {
        const Reading *network = &networks->items[index];
        offer(inquiry, standings,
              (Standing){&limit_types[MOST_TRACKED_CONNECTIONS], network,
                         .used = reading_number(network, &netns_conntrack), .most = most});
    }
}

static Standing cgroup_standing(const Reading *cgroup)
{
    return (Standing){&limit_types[MOST_CGROUP_TASKS],
                      cgroup,
                      reading_text(cgroup, &cgroup_path),
                      .cgroup = cgroup,
                      .used = reading_number(cgroup, &cgroup_pids),
                      .most = reading_number(cgroup, &cgroup_pids_max)};
}

// Depending on the kernel, a refusal counts at the limit or where the fork was tried, and in
// pids.events also in every ancestor. Either way the limit is here or above, with the least room.
static const Reading *limit_that_refused(const Reading *cgroup)
{
    if (!(reading_delta(cgroup, CGROUP_REFUSED_FORKS) > 0)) {
        return NULL;
    }
    const double own = reading_delta(cgroup, CGROUP_OWN_REFUSED_FORKS);
    if ((isnan(own) ? own_rise(cgroup, CGROUP_REFUSED_FORKS) : own) == 0) {
        return NULL;
    }
    const Reading *tightest = NULL;
    double least_room = INFINITY;
    for (; cgroup != NULL; cgroup = parent_cgroup(cgroup)) {
        const double room = reading_number(cgroup, &cgroup_pids_max) -
                            known_or_zero(reading_number(cgroup, &cgroup_pids));
        tightest = room < least_room ? cgroup : tightest;
        least_room = fmin(least_room, room);
    }
    return tightest;
}

// A container sees no limit above its own cgroup, such as its pod's.
static bool is_out_of_reach(const Standing *limited)
{
    const double forks =
        reading_delta(sample_only(limited->row->sample, &system_table), SYSTEM_FORKS);
    return limited->most - limited->used > forks + BURST_TASKS;
}

static void offer_filled_cgroups(const Inquiry *inquiry, Standings *standings)
{
    const Watched *cgroups = &inquiry->watchlist->filled_cgroups;
    for (size_t index = 0; index < cgroups->readings.count; index++) {
        offer(inquiry, standings, cgroup_standing(cgroups->readings.items[index]));
    }
}

// The count may have fallen again since a fork was refused.
static void offer_refusing_cgroups(const Inquiry *inquiry, Standings *standings)
{
    const Readings *cgroups = sample_table(inquiry->latest, &cgroup_table);
    for (size_t index = 0; index < cgroups->moved_count; index++) {
        const Reading *cgroup = moved_reading(cgroups, index);
        const Reading *refuser =
            row_knows(cgroup->now, CGROUP_PIDS_LIMIT) ? limit_that_refused(cgroup) : NULL;
        if (refuser == NULL) {
            continue;
        }
        Standing refused = cgroup_standing(refuser);
        if (is_out_of_reach(&refused)) {
            refused = cgroup_standing(cgroup);
            refused.most = NAN;
        }
        refused.refusals =
            fmax(reading_delta(cgroup, CGROUP_REFUSED_FORKS),
                 reading_delta(recent_reading(inquiry, cgroup), CGROUP_REFUSED_FORKS));
        offer(inquiry, standings, refused);
    }
}

Standings standings_of(const Inquiry *inquiry)
{
    Standings standings = {};
    offer_process_files(inquiry, &standings);
    offer_filled_cgroups(inquiry, &standings);
    offer_refusing_cgroups(inquiry, &standings);
    offer_machine(inquiry, &standings);
    offer_networks(inquiry, &standings);
    offer_rows(inquiry, &standings);
    return standings;
}

bool standing_covers(const Standing *standing, const Reading *process)
{
    switch (standing->type->scope) {
    case SCOPE_PROCESS:
        return key_equals(process->now->key, standing->process->now->key);
    case SCOPE_CGROUP:
        return process_is_in(process, standing->cgroup);
    case SCOPE_USER:
        return reading_number(process, &task_uid) == reading_number(standing->row, &limit_uid);
    default:
        return true;
    }
}
