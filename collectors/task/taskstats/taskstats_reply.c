// The layout is spelled out here because the build machine's header may hold any version of it.
#include "collectors/task/taskstats/taskstats_reply.h"

// Byte offsets as in every version but 15.
enum {
    AT_VERSION = 0,
    AT_EXIT_STATUS = 4,
    AT_FLAGS = 8,
    AT_NICE = 9,
    AT_RUN_COUNT = 16,
    AT_RUN_WAIT = 24,
    AT_BLOCK_DELAY = 40,
    AT_SWAPIN_DELAY = 56,
    AT_RUN_TIME = 72,
    AT_NAME = 80,
    AT_POLICY = 112,
    AT_UID = 120,
    AT_TID = 128,
    AT_PARENT = 132,
    AT_AGE = 144,
    AT_USER_TIME = 152,
    AT_SYSTEM_TIME = 160,
    AT_MINOR_FAULTS = 168,
    AT_MAJOR_FAULTS = 176,
    AT_PEAK_VIRTUAL = 208,
    AT_READ = 248,
    AT_WRITTEN = 256,
    AT_CANCELLED = 264,
    AT_VOLUNTARY_SWITCHES = 272,
    AT_FORCED_SWITCHES = 280,
    AT_RECLAIM_DELAY = 320,
    AT_PID = 368,
};

enum { FORKED_PROCESS_FLAG = 0x01, LAST_THREAD_FLAG = 0x20 };
enum { NAME_BYTES = 32, VERSION_WITH_PID = 12, VERSION_WITH_INSERTS = 15 };

static const struct {
    uint16_t offset;
    ColumnId column;
    uint16_t divisor;
} counters[] = {
    {AT_RUN_COUNT, TASK_SWITCHES, 1},
    {AT_RUN_WAIT, TASK_RUN_WAIT, NANOSECONDS_PER_MICROSECOND},
    {AT_BLOCK_DELAY, TASK_BLOCK_DELAY, NANOSECONDS_PER_MICROSECOND},
    {AT_SWAPIN_DELAY, TASK_SWAPIN_DELAY, NANOSECONDS_PER_MICROSECOND},
    {AT_RECLAIM_DELAY, TASK_RECLAIM_DELAY, NANOSECONDS_PER_MICROSECOND},
    {AT_MINOR_FAULTS, TASK_MINOR_FAULTS, 1},
    {AT_MAJOR_FAULTS, TASK_MAJOR_FAULTS, 1},
    {AT_READ, TASK_READ, BYTES_PER_KIB},
    {AT_WRITTEN, TASK_WRITTEN, BYTES_PER_KIB},
    {AT_CANCELLED, TASK_CANCELLED, BYTES_PER_KIB},
    {AT_VOLUNTARY_SWITCHES, TASK_VOLUNTARY_SWITCHES, 1},
    {AT_FORCED_SWITCHES, TASK_FORCED_SWITCHES, 1},
};

typedef struct Payload {
    Span bytes;
    uint16_t version;
} Payload;

// Version 15 put a maximum and a minimum after each delay total; 16 moved them to the end.
static size_t place_of(const Payload *payload, size_t offset)
{
    static const size_t inserted_before[] = {32, 48, 64, 328, 344, 368};
    const size_t inserted_bytes = 2 * sizeof(uint64_t);
    if (payload->version != VERSION_WITH_INSERTS) {
        return offset;
    }
    size_t place = offset;
    for (size_t index = 0; index < LENGTH_OF(inserted_before); index++) {
        if (offset >= inserted_before[index]) {
            place += inserted_bytes;
        }
    }
    return place;
}

static bool holds(const Payload *payload, size_t offset, size_t bytes)
{
    return place_of(payload, offset) + bytes <= payload->bytes.length;
}

static uint64_t u64_at(const Payload *payload, size_t offset)
{
    uint64_t value = 0;
    memcpy(&value, payload->bytes.bytes + place_of(payload, offset), sizeof value);
    return value;
}

static uint32_t u32_at(const Payload *payload, size_t offset)
{
    uint32_t value = 0;
    memcpy(&value, payload->bytes.bytes + place_of(payload, offset), sizeof value);
    return value;
}

// Without a pid, a flag still tells a main thread that never called exec.
static void decode_ids(const Payload *payload, TaskstatsReply *reply)
{
    const int32_t tid = (int32_t)u32_at(payload, AT_TID);
    const char flags = payload->bytes.bytes[AT_FLAGS];
    reply->is_old = payload->version < VERSION_WITH_PID || !holds(payload, AT_PID, sizeof tid);
    if (reply->is_old) {
        facts_begin(&reply->facts, (flags & FORKED_PROCESS_FLAG) != 0 ? tid : 0, tid);
    } else {
        facts_begin(&reply->facts, (int32_t)u32_at(payload, AT_PID), tid);
    }
    reply->ends_process = !reply->is_old && (flags & LAST_THREAD_FLAG) != 0;
}

bool taskstats_decode(Span bytes, uint32_t ticks_per_second, TaskstatsReply *reply)
{
    Payload payload = {bytes};
    if (bytes.length < sizeof payload.version) {
        return false;
    }
    memcpy(&payload.version, bytes.bytes + AT_VERSION, sizeof payload.version);
    if (!holds(&payload, AT_RECLAIM_DELAY, sizeof(uint64_t))) {
        return false;
    }
    decode_ids(&payload, reply);
    TaskFacts *facts = &reply->facts;
    const char *name = bytes.bytes + place_of(&payload, AT_NAME);
    facts_set_name(facts, (Span){name, strnlen(name, NAME_BYTES)});
    for (size_t index = 0; index < LENGTH_OF(counters); index++) {
        facts_set(facts, counters[index].column,
                  u64_at(&payload, counters[index].offset) / counters[index].divisor);
    }
    facts_set(facts, TASK_NICE, (uint64_t)(int64_t)(int8_t)bytes.bytes[AT_NICE]);
    facts_set(facts, TASK_POLICY, (uint8_t)bytes.bytes[place_of(&payload, AT_POLICY)]);
    facts_set_run_time(facts, u64_at(&payload, AT_RUN_TIME));
    facts_split_run_time(facts, u64_at(&payload, AT_USER_TIME), u64_at(&payload, AT_SYSTEM_TIME),
                         ticks_per_second);
    reply->parent = (int32_t)u32_at(&payload, AT_PARENT);
    reply->uid = u32_at(&payload, AT_UID);
    reply->exit_status = u32_at(&payload, AT_EXIT_STATUS);
    reply->has_exit_status = !reply->is_old || reply->exit_status != 0;
    reply->peak_virtual_kib = u64_at(&payload, AT_PEAK_VIRTUAL);
    reply->age_microseconds = u64_at(&payload, AT_AGE);
    return true;
}
