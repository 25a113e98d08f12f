#include "tables/limit.h"

#include "model/reading.h"
#include "tables/birth.h"
#include "tables/define.h"
#include "tables/netns.h"

static_assert((int)LIMIT_ID == (int)LIMIT_HOLDER_ID);

const LimitType *limit_type_of(const Row *row)
{
    const uint64_t id = row_number(row, LIMIT_ID);
    return row_knows(row, LIMIT_ID) && id < LIMIT_ID_COUNT ? &limit_types[id] : NULL;
}

static const char *limited_thing(const Reading *reading, const Field *)
{
    const LimitType *type = limit_type_of(reading->now);
    return type != NULL ? type->what : NULL;
}

static const char *setting_name(const Reading *reading, const Field *)
{
    const LimitType *type = limit_type_of(reading->now);
    return type != NULL ? type->setting : NULL;
}

static const char *scope_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [SCOPE_MACHINE] = "machine",   [SCOPE_NAMESPACE] = "namespace", [SCOPE_CGROUP] = "cgroup",
        [SCOPE_USER] = "user",         [SCOPE_PROCESS] = "process",     [SCOPE_PEER] = "peer",
        [SCOPE_LISTENER] = "listener",
    };
    const LimitType *type = limit_type_of(reading->now);
    return type != NULL ? names[type->scope] : NULL;
}

static const char *unit_word(const Reading *reading, const Field *)
{
    static const char *const words[] = {
        [UNIT_COUNT] = "count",
        [UNIT_BYTES] = "bytes",
        [UNIT_SECONDS] = "seconds",
    };
    const LimitType *type = limit_type_of(reading->now);
    return type != NULL ? words[type->unit] : NULL;
}

DEFINE_TABLE(limit, LIMIT_COLUMNS, LIMIT_FIELDS,
             .help = "The kernel's limits: those of the machine, and others that are half used.",
             .source = "/proc");

DEFINE_TABLE(limit_holder, LIMIT_HOLDER_COLUMNS, LIMIT_HOLDER_FIELDS,
             .help = "The processes that hold a part of a shared limit that is half used.",
             .source = "/proc");

DEFINE_TABLE(refusal, REFUSAL_COLUMNS, REFUSAL_FIELDS,
             .help = "System calls that fail as they do at a limit, by process.", .source = "BPF",
             .expensive = true, .sparse = true, .falls_when_remade = true,
             .starts_from_zero = is_always_born_at_zero);
