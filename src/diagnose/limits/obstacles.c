#include "diagnose/limits/obstacles.h"

#include "diagnose/limits/peers.h"
#include "diagnose/limits/refusals.h"
#include "diagnose/networks.h"
#include "tables/connect.h"
#include "tables/finding.h"
#include "tables/limit.h"
#include "tables/task.h"
#include "tables/tcp.h"

typedef struct Refuser {
    Kind kind;
    const Denial *denial;
} Refuser;

enum { REFUSER_COUNT = LIMIT_ID_COUNT + 2 };

// The limits, and then what a filesystem can run out of.
static Refuser refuser_at(size_t index)
{
    if (index < LIMIT_ID_COUNT) {
        return (Refuser){kind_with_id(limit_types[index].finding), &limit_types[index].denial};
    }
    return (Refuser){index == LIMIT_ID_COUNT ? KIND_FS_FULL : KIND_FS_INODES, &filesystem_denial};
}

static bool stands(const Inquiry *inquiry, Refuser refuser, Severity least)
{
    const EpisodeList *open = &inquiry->episodes->open;
    for (size_t index = 0; refuser.denial->error != NULL && index < open->count; index++) {
        if (episode_kind(&open->items[index]) == refuser.kind &&
            row_number(open->items[index].best, FINDING_SEVERITY) >= least) {
            return true;
        }
    }
    return false;
}

static bool is_anything_exhausted(const Inquiry *inquiry)
{
    for (size_t index = 0; index < REFUSER_COUNT; index++) {
        if (stands(inquiry, refuser_at(index), SEVERITY_CRITICAL)) {
            return true;
        }
    }
    return false;
}

// Whether a traced row is of the same program, under the same supervisor.
static bool is_of_program(const Reading *row, const UseTable *trace, const Field *name,
                          const Death *death)
{
    const char *program = reading_text(death->process, &task_name);
    const char *traced = reading_text(row, name);
    if (program == NULL || traced == NULL || strcmp(program, traced) != 0) {
        return false;
    }
    const Reading *user = user_of(row, trace);
    const Reading *supervisor = has_ended(user) ? lasting_ancestor(user) : user;
    return row_signed(row->now, trace->pid) == row_signed(death->process->now, TASK_PID) ||
           (supervisor != NULL && key_equals(supervisor->now->key, death->supervisor->now->key));
}

static Obstacle refusal_of(const Inquiry *inquiry, const Death *death)
{
    const Readings *refusals = sample_table(inquiry->latest, &refusal_table);
    for (size_t index = 0; index < refusals->moved_count; index++) {
        const Reading *refusal = moved_reading(refusals, index);
        const bool is_its_own = is_of_program(refusal, &refusal_uses, &refusal_name, death);
        for (size_t each = 0; is_its_own && each < REFUSER_COUNT; each++) {
            const Refuser refuser = refuser_at(each);
            if (stands(inquiry, refuser, SEVERITY_WARNING) &&
                is_denial(refusal->now, refuser.denial)) {
                return (Obstacle){.refusal = refusal, .kind = refuser.kind};
            }
        }
    }
    return (Obstacle){};
}

static uint64_t peer_port(const Reading *connect)
{
    const char *peer = reading_text(connect, &connect_peer);
    return peer != NULL ? port_of(peer) : 0;
}

// A client may try several addresses of one service.
static bool gets_through(const Readings *connects, const Death *death, uint64_t port)
{
    for (size_t index = 0; index < connects->moved_count; index++) {
        const Reading *connect = moved_reading(connects, index);
        if (reading_delta(connect, CONNECT_SUCCEEDED) > 0 && peer_port(connect) == port &&
            is_of_program(connect, &connect_uses, &connect_name, death)) {
            return true;
        }
    }
    return false;
}

static Obstacle failed_connect_of(const Inquiry *inquiry, const Death *death)
{
    const Readings *connects = sample_table(recent_period(inquiry), &connect_table);
    for (size_t index = 0; index < connects->moved_count; index++) {
        const Reading *connect = moved_reading(connects, index);
        if (failures_of(connect) > 0 &&
            is_of_program(connect, &connect_uses, &connect_name, death)) {
            const bool is_obstacle = !gets_through(connects, death, peer_port(connect));
            return (Obstacle){is_obstacle ? connect : NULL, .kind = KIND_TCP_CONNECT_FAILED};
        }
    }
    return (Obstacle){};
}

// Asks for the trace if there is a sign, and returns whether its answer is still to come.
static bool awaits_trace(const Inquiry *inquiry, const UseTable *trace, bool has_sign)
{
    if (has_sign) {
        call_for_trace(inquiry, trace);
    }
    return has_sign && trace_state(inquiry, trace) != TRACE_READY;
}

Obstacle obstacle_of(const Inquiry *inquiry, const Death *death)
{
    // A peer that refuses is no reason to crash.
    const bool may_be_peer = ending_of(death->process) == ENDING_FAILED;
    Obstacle obstacle = refusal_of(inquiry, death);
    if (obstacle.refusal == NULL && may_be_peer &&
        trace_state(inquiry, &connect_uses) == TRACE_READY) {
        obstacle = failed_connect_of(inquiry, death);
    }
    const bool do_connects_fail = is_in_any_network(inquiry->latest, &tcp_failed_opens_per_s);
    obstacle.is_suspected = awaits_trace(inquiry, &refusal_uses, is_anything_exhausted(inquiry));
    obstacle.is_suspected |= awaits_trace(inquiry, &connect_uses, may_be_peer && do_connects_fail);
    return obstacle;
}
