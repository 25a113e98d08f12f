#include "diagnose/limits/refusals.h"

#include "diagnose/networks.h"
#include "tables/connect.h"
#include "tables/limit.h"

const UseTable connect_uses = {&connect_table,     STEP_TCP,       CONNECT_PID,
                               CONNECT_START_TIME, CONNECT_PARENT, &connect_peer};

const UseTable refusal_uses = {&refusal_table,     STEP_OVERVIEW,  REFUSAL_PID,
                               REFUSAL_START_TIME, REFUSAL_PARENT, &refusal_call};

static bool is_about(const Reading *connect, const Reading *limit)
{
    return share_namespace(connect, limit) && row_knows(connect->now, CONNECT_PEER) &&
           row_knows(limit->now, LIMIT_SUBJECT) &&
           strcmp(row_text(connect->now, CONNECT_PEER), row_text(limit->now, LIMIT_SUBJECT)) == 0;
}

static double portless_connects(const Reading *connect, const Reading *limit)
{
    return is_about(connect, limit) ? reading_delta(connect, CONNECT_PORTLESS) : 0;
}

double connects_to_limited_peer(const Reading *connect, const Reading *limit)
{
    return is_about(connect, limit) ? reading_delta(connect, CONNECT_SUCCEEDED) +
                                          reading_delta(connect, CONNECT_PORTLESS)
                                    : 0;
}

static double failed_calls(const Reading *refusal, const Reading *)
{
    return reading_delta(refusal, REFUSAL_CALLS);
}

bool is_denial(const Row *refusal, const Denial *denial)
{
    const char *call = row_text(refusal, REFUSAL_CALL);
    const char *error = row_text(refusal, REFUSAL_ERROR);
    return call != NULL && error != NULL && strcmp(error, denial->error) == 0 &&
           span_lists(span_of(denial->calls), ' ', call);
}

static const UseTable *trace_for(const Standing *standing)
{
    if (standing->type->scope == SCOPE_PEER) {
        return &connect_uses;
    }
    return standing->type->denial.error != NULL ? &refusal_uses : NULL;
}

Tally refused_at(const Inquiry *inquiry, const Standing *standing)
{
    const UseTable *trace = trace_for(standing);
    Tally refused = {};
    if (trace == NULL || trace_state(inquiry, trace) != TRACE_READY) {
        return refused;
    }
    const bool is_of_ports = trace == &connect_uses;
    Uses uses =
        uses_of(inquiry, trace, standing->row, is_of_ports ? portless_connects : failed_calls);
    for (size_t index = 0; index < uses.rows.count; index++) {
        const Use *use = &uses.rows.items[index];
        if (is_of_ports || (use->process != NULL && standing_covers(standing, use->process) &&
                            is_denial(use->row->now, &standing->type->denial))) {
            tally_add(&refused, use->process, use->amount);
        }
    }
    refused.total = is_of_ports ? uses.total : refused.total;
    uses_free(&uses);
    return refused;
}

void call_for_refusals(const Inquiry *inquiry, const Standing *standing)
{
    if (trace_for(standing) != NULL) {
        call_for_trace(inquiry, trace_for(standing));
    }
}
