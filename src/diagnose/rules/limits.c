// The one rule for every limit: a scope is near it, or is refused.
#include "base/clock.h"
#include "diagnose/limits/holders.h"
#include "diagnose/limits/refusals.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/limit.h"
#include "tables/task.h"

#include <stdlib.h>

// While nobody is seen to be refused, the trace looks again this often.
static const double TRACE_PERIOD_SECONDS = 300;

static Kind kind_of(const Standing *standing)
{
    return kind_with_id(standing->type->finding);
}

static bool is_near(const Inquiry *inquiry, const Standing *standing)
{
    return standing_pct(standing) >= inquiry->limit->limit_used_pct;
}

static bool is_tiny(const Inquiry *inquiry, const Standing *standing)
{
    return standing->most < inquiry->limit->least_limit;
}

static bool is_sealed(const Standing *standing)
{
    return standing_has(standing, LIMIT_SEALS) && standing_pct(standing) > 100 * SEALED_SHARE;
}

// A limit that has room left can have refused a call only if no full one gives the same error.
static bool can_refuse(const Inquiry *inquiry, const Standings *all, const Standing *standing)
{
    if (is_near(inquiry, standing) || standing->refusals > 0) {
        return !is_tiny(inquiry, standing) || standing->refusals > 0;
    }
    const Denial *denial = &standing->type->denial;
    for (size_t index = 0; denial->calls != NULL && index < all->count; index++) {
        const Standing *other = &all->items[index];
        if (is_near(inquiry, other) && other->type->denial.calls != NULL &&
            strcmp(other->type->denial.calls, denial->calls) == 0 &&
            (standing->process == NULL || standing_covers(other, standing->process))) {
            return false;
        }
    }
    return standing_has(standing, LIMIT_REFUSES_EARLY);
}

static bool is_time_to_trace(const Inquiry *inquiry, const Standing *standing, bool is_found)
{
    const double search_seconds = inquiry->limit->search_seconds;
    const double uptime =
        seconds_from_nanoseconds(sample_moment(inquiry->latest)->uptime_nanoseconds);
    return (is_found && is_news(inquiry, kind_of(standing), standing->row)) ||
           standing->row->before == NULL ||
           (inquiry->may_end_soon &&
            window_seconds_within(inquiry->window, 2 * search_seconds) < search_seconds) ||
           fmod(uptime, TRACE_PERIOD_SECONDS) < sample_seconds(inquiry->latest);
}

static Severity severity_of(const Inquiry *inquiry, const Standing *standing, double refusals)
{
    if (standing_has(standing, LIMIT_IS_HARMLESS)) {
        return SEVERITY_NOTE;
    }
    if (refusals > 0) {
        return severity_if(is_near(inquiry, standing) || standing->refusals > 0);
    }
    return standing_has(standing, LIMIT_IS_FILLED)
               ? SEVERITY_NOTE
               : severity_if(standing_pct(standing) >= inquiry->limit->exhausted_pct);
}

static Finding finding_for(const Standing *standing, Severity severity)
{
    const Blame process = standing->process != NULL ? task_called(standing->process) : (Blame){};
    const char *subject = standing->process != NULL   ? process.who
                          : standing->subject != NULL ? standing->subject
                                                      : standing->type->setting;
    Finding finding = finding_begin(kind_of(standing), severity, subject);
    if (standing->process == NULL && standing->cgroup != NULL) {
        finding_set_cgroup(&finding, standing->cgroup->sample,
                           reading_text(standing->cgroup, &cgroup_path));
    }
    finding.about = standing->row;
    finding.variant = (uint64_t)(standing->type - limit_types);
    finding.magnitude = standing->refusals > 0 ? 100 : fmin(standing_pct(standing), 100);
    return finding;
}

static void name_scope(Buffer *summary, const Standing *standing)
{
    const char *subject = standing->subject != NULL ? standing->subject : "?";
    const Sample *sample = standing->row->sample;
    if (namespace_of(standing->row) != 0 && standing->type->scope != SCOPE_LISTENER) {
        buffer_append_string(summary, "the network stack");
        return;
    }
    switch (standing->type->scope) {
    case SCOPE_PROCESS:
        buffer_append_string(summary, task_called(standing->process).who);
        break;
    case SCOPE_CGROUP:
        buffer_append_string(summary, cgroup_called(standing->cgroup).text);
        break;
    case SCOPE_USER:
        buffer_printf(summary, "User %s", subject);
        break;
    case SCOPE_LISTENER:
        buffer_printf(summary, "The listener on %s", subject);
        break;
    case SCOPE_MACHINE:
        buffer_append_string(summary, machine_called(sample));
        break;
    default:
        buffer_append_string(summary, cgroup_own_container_in(sample) != NULL ? "this container"
                                                                              : "the machine");
    }
}

static void tell_standing(Finding *finding, const Standing *standing, bool is_reached)
{
    const LimitType *type = standing->type;
    Buffer *summary = &finding->summary;
    name_scope(summary, standing);
    buffer_printf(summary, " %s out of %s", is_reached ? "has run" : "is running", type->what);
    if (type->scope == SCOPE_PEER) {
        buffer_printf(summary, " for connections to %s", buffer_string(&finding->subject));
    }
    if (is_reached && type->effect != NULL) {
        buffer_printf(summary, ", so %s", type->effect);
    }
    if (isnan(standing->most)) {
        buffer_append_string(summary, ", at a limit that usetop cannot see.");
        return;
    }
    if (is_reached && standing->used < standing->most) {
        buffer_printf(summary, ". It reaches its limit of %s, though %s are in use now",
                      QUANTITY(type->unit, standing->most), QUANTITY(type->unit, standing->used));
    } else {
        buffer_printf(summary, ": %s of %s are in use", QUANTITY(type->unit, standing->used),
                      QUANTITY(type->unit, standing->most));
    }
    if (standing->row->now->type == &limit_table && row_knows(standing->row->now, LIMIT_REMARK)) {
        buffer_printf(summary, ", and %s", row_text(standing->row->now, LIMIT_REMARK));
    }
    buffer_append_byte(summary, '.');
}

static void name_parties(const Inquiry *inquiry, Finding *finding, const Standing *standing,
                         Tally *refused)
{
    if (standing->type->scope == SCOPE_LISTENER) {
        name_listener_as_victim(inquiry, finding, standing);
    } else if (!isnan(standing->most)) {
        blame_holders(inquiry, finding, standing);
    }
    const Blame victims = name_victims(finding, refused);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding->summary, " It refuses %s.", victims.who);
    }
}

static void report(const Inquiry *inquiry, const Standing *standing, Tally *refused)
{
    const LimitType *type = standing->type;
    const double refusals = fmax(standing->refusals, refused->total);
    Finding finding = finding_for(standing, severity_of(inquiry, standing, refusals));
    tell_standing(&finding, standing, refusals > 0 || standing_pct(standing) >= 100);
    name_parties(inquiry, &finding, standing, refused);
    finding_cite_text(&finding, "limit", type->setting);
    finding_cite_number(&finding, "in use", UNIT_PERCENT, standing_pct(standing));
    finding_cite_number(&finding, "recent refusals", UNIT_COUNT, refusals > 0 ? refusals : NAN);
    finding_cite(&finding, "running for", standing->process, &task_age_seconds);
    if (isnan(standing->most)) {
        finding_advise(&finding, "On the host, look at pids.max of the cgroups above it.");
    } else {
        if (type->check != NULL) {
            finding_suggest(&finding, type->check);
        }
        finding_advise(&finding, type->advice);
    }
    finding_place(&finding, inquiry->latest, namespace_of(standing->row));
    finding_report(inquiry, &finding);
}

static void judge_standing(const Inquiry *inquiry, const Standings *all, const Standing *standing)
{
    if (!can_refuse(inquiry, all, standing)) {
        return;
    }
    Tally refused = refused_at(inquiry, standing);
    const bool is_refused = refused.total > 0 || standing->refusals > 0;
    const bool is_found = is_refused || (is_near(inquiry, standing) && !is_sealed(standing));
    // The trace of connects costs next to nothing.
    if (refused.total > 0 || (is_found && standing->type->scope == SCOPE_PEER) ||
        is_time_to_trace(inquiry, standing, is_found)) {
        call_for_refusals(inquiry, standing);
    }
    if (is_found) {
        report(inquiry, standing, &refused);
    }
    tally_free(&refused);
}

void judge_limits(const Inquiry *inquiry)
{
    Standings standings = standings_of(inquiry);
    for (size_t index = 0; index < standings.count; index++) {
        judge_standing(inquiry, &standings, &standings.items[index]);
    }
    free(standings.items);
}
