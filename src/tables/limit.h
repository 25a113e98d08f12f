// A scope has used so much of a limit, and was refused so often; who holds it, and who is refused.
#pragma once

#include "model/row.h"
#include "tables/limit_types.h"

// clang-format off

// The key is the LimitId, and a number that stands for the scope. The limits of processes, users,
// cgroups, peers, listeners and other network namespaces have a row only once half is used.
#define LIMIT_COLUMNS(COLUMN) \
    COLUMN(LIMIT_ID,         "id",         LABEL,   RAW_PLAIN) \
    /* The name of the process, user, cgroup, peer or listener. */ \
    COLUMN(LIMIT_SUBJECT,    "subject",    TEXT,    RAW_PLAIN) \
    COLUMN(LIMIT_PID,        "pid",        LABEL,   RAW_PLAIN) \
    COLUMN(LIMIT_START_TIME, "start_time", LABEL,   RAW_TICKS) \
    COLUMN(LIMIT_UID,        "uid",        LABEL,   RAW_PLAIN) \
    /* These two are in the unit of the limit's type. */ \
    COLUMN(LIMIT_USED,       "used",       GAUGE,   RAW_PLAIN) \
    COLUMN(LIMIT_MOST,       "most",       LABEL,   RAW_PLAIN) \
    COLUMN(LIMIT_REFUSED,    "refused",    COUNTER, RAW_PLAIN) \
    COLUMN(LIMIT_REMARK,     "remark",     TEXT,    RAW_PLAIN) \
    /* As NETNS_NUMBER and NETNS_NAME, for a limit in another network namespace. */ \
    COLUMN(LIMIT_NAMESPACE,  "namespace",  LABEL,   RAW_PLAIN) \
    COLUMN(LIMIT_NETNS,      "netns",      TEXT,    RAW_PLAIN)

#define LIMIT_FIELDS(FIELD) \
    FIELD(limit, name, "LIMIT", UNIT_TEXT, "What is limited.", TEXT_FORMULA(limited_thing), .priority = 1) \
    FIELD(limit, setting, "SETTING", UNIT_TEXT, "The sysctl, resource limit or file that sets it.", \
          TEXT_FORMULA(setting_name), .priority = 1) \
    FIELD(limit, scope, "SCOPE", UNIT_TEXT, "What shares it: machine, namespace, cgroup, user, process, peer or listener.", \
          TEXT_FORMULA(scope_name), .priority = 3) \
    FIELD(limit, subject, "SUBJECT", UNIT_TEXT, "Which cgroup, user, process, peer or listener.", \
          CURRENT(LIMIT_SUBJECT), .priority = 1) \
    FIELD(limit, pid, "PID", UNIT_ID, "The process, for a limit of its own.", CURRENT(LIMIT_PID), .priority = 1) \
    FIELD(limit, uid, "UID", UNIT_ID, "The user, for a limit that a user's processes share.", CURRENT(LIMIT_UID)) \
    FIELD(limit, used, "USED", UNIT_COUNT, "How much is in use.", CURRENT(LIMIT_USED), .priority = 1) \
    FIELD(limit, most, "MOST", UNIT_COUNT, "How much may be.", CURRENT(LIMIT_MOST), .priority = 1) \
    FIELD(limit, unit, "UNIT", UNIT_TEXT, "That of those two: count, bytes or seconds.", \
          TEXT_FORMULA(unit_word), .priority = 4) \
    FIELD(limit, used_pct, "USED%", UNIT_PERCENT, "What is in use as a share of the limit.", \
          RATIO(LIMIT_USED), PER(LIMIT_MOST), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(limit, refusals, "REFUSED", UNIT_COUNT, "Refusals since it was last read, where the kernel counts them.", \
          DELTA(LIMIT_REFUSED), .priority = 2, .role = USE_ERRORS) \
    FIELD(limit, remark, "REMARK", UNIT_TEXT, "More about what is in use, such as the file's name.", \
          CURRENT(LIMIT_REMARK), .priority = 5) \
    FIELD(limit, netns, "CONTAINER", UNIT_TEXT, NETNS_NAME_HELP, CURRENT(LIMIT_NETNS), .priority = 2)

// The major key is the key_hash of the limit's key.
#define LIMIT_HOLDER_COLUMNS(COLUMN) \
    COLUMN(LIMIT_HOLDER_ID,         "id",         LABEL, RAW_PLAIN) \
    COLUMN(LIMIT_HOLDER_PID,        "pid",        LABEL, RAW_PLAIN) \
    COLUMN(LIMIT_HOLDER_START_TIME, "start_time", LABEL, RAW_TICKS) \
    COLUMN(LIMIT_HOLDER_NAME,       "name",       TEXT,  RAW_PLAIN) \
    COLUMN(LIMIT_HOLDER_HELD,       "held",       GAUGE, RAW_PLAIN)

#define LIMIT_HOLDER_FIELDS(FIELD) \
    FIELD(limit_holder, limit, "LIMIT", UNIT_TEXT, "What is limited.", TEXT_FORMULA(limited_thing), .priority = 1) \
    FIELD(limit_holder, pid, "PID", UNIT_ID, "The process.", CURRENT(LIMIT_HOLDER_PID), .priority = 1) \
    FIELD(limit_holder, name, "NAME", UNIT_TEXT, "Its name.", CURRENT(LIMIT_HOLDER_NAME), .priority = 1) \
    FIELD(limit_holder, held, "HELD", UNIT_COUNT, "Its part of what is in use.", \
          CURRENT(LIMIT_HOLDER_HELD), .priority = 1)

// The counter starts when tracing does, or when an idle row comes back.
#define REFUSAL_COLUMNS(COLUMN) \
    COLUMN(REFUSAL_PID,        "pid",        LABEL,   RAW_PLAIN) \
    COLUMN(REFUSAL_START_TIME, "start_time", LABEL,   RAW_TICKS) \
    COLUMN(REFUSAL_PARENT,     "ppid",       LABEL,   RAW_PLAIN) \
    COLUMN(REFUSAL_NAME,       "name",       TEXT,    RAW_PLAIN) \
    COLUMN(REFUSAL_CALL,       "call",       TEXT,    RAW_PLAIN) \
    COLUMN(REFUSAL_ERROR,      "error",      TEXT,    RAW_PLAIN) \
    COLUMN(REFUSAL_CALLS,      "calls",      COUNTER, RAW_PLAIN)

#define REFUSAL_FIELDS(FIELD) \
    FIELD(refusal, pid, "PID", UNIT_ID, "The process.", CURRENT(REFUSAL_PID), .priority = 1) \
    FIELD(refusal, name, "NAME", UNIT_TEXT, "Its name.", CURRENT(REFUSAL_NAME), .priority = 1) \
    FIELD(refusal, call, "CALL", UNIT_TEXT, "The system call.", CURRENT(REFUSAL_CALL), .priority = 1) \
    FIELD(refusal, error, "ERROR", UNIT_TEXT, "Its error, such as ENOMEM.", CURRENT(REFUSAL_ERROR), .priority = 1) \
    FIELD(refusal, calls_per_s, "FAILED/s", UNIT_PER_SECOND, "Calls that failed so.", \
          RATE(REFUSAL_CALLS), .priority = 1, .role = USE_ERRORS)
// clang-format on

DECLARE_TABLE(limit, LIMIT_COLUMNS, LIMIT_FIELDS);
DECLARE_TABLE(limit_holder, LIMIT_HOLDER_COLUMNS, LIMIT_HOLDER_FIELDS);
DECLARE_TABLE(refusal, REFUSAL_COLUMNS, REFUSAL_FIELDS);

// For a row of the first two. NULL for a limit that only a later release knows.
const LimitType *limit_type_of(const Row *row);
