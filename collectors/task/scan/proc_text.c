#include "collectors/task/scan/proc_text.h"

#include "collectors/reading/cpu_list.h"

#include <sys/param.h>

// Fields of stat, numbered as in proc(5). Kernels print 44 to 52 of them.
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILDREN_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_CHILDREN_MAJOR_FAULTS = 13,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_CHILDREN_USER_TIME = 16,
    STAT_CHILDREN_SYSTEM_TIME = 17,
    STAT_PRIORITY = 18,
    STAT_NICE = 19,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_BYTES = 23,
    STAT_RESIDENT = 24,
    STAT_STACK_START = 28,
    STAT_LAST_CPU = 39,
    STAT_POLICY = 41,
    STAT_BLOCK_DELAY = 42,
    STAT_FIELDS = 43,
};

enum { KERNEL_THREAD_FLAG = 0x00200000 };

static const struct {
    uint8_t field;
    ColumnId column;
} plain_stat_fields[] = {
    {STAT_PARENT, TASK_PARENT},
    {STAT_MINOR_FAULTS, TASK_MINOR_FAULTS},
    {STAT_MAJOR_FAULTS, TASK_MAJOR_FAULTS},
    {STAT_USER_TIME, TASK_USER_TIME},
    {STAT_SYSTEM_TIME, TASK_SYSTEM_TIME},
    {STAT_PRIORITY, TASK_PRIORITY},
    {STAT_NICE, TASK_NICE},
    {STAT_POLICY, TASK_POLICY},
    {STAT_THREADS, TASK_THREADS},
    {STAT_RESIDENT, TASK_RESIDENT},
    {STAT_LAST_CPU, TASK_LAST_CPU},
};

// Returns the number of the first field that is missing.
static size_t take_stat_numbers(Span text, uint64_t fields[STAT_FIELDS])
{
    size_t field = STAT_PARENT;
    for (int64_t negative = 0; field < STAT_FIELDS; field++) {
        if (span_take_unsigned(&text, &fields[field])) {
            continue;
        }
        if (!span_take_signed(&text, &negative)) {
            break;
        }
        fields[field] = (uint64_t)negative;
    }
    return field;
}

static void set_stat_sums(const uint64_t fields[STAT_FIELDS], TaskFacts *facts)
{
    facts_set(facts, TASK_KERNEL, (fields[STAT_FLAGS] & KERNEL_THREAD_FLAG) != 0);
    facts_set(facts, TASK_CHILDREN_TIME,
              fields[STAT_CHILDREN_USER_TIME] + fields[STAT_CHILDREN_SYSTEM_TIME]);
    facts_set(facts, TASK_CHILDREN_FAULTS,
              fields[STAT_CHILDREN_MINOR_FAULTS] + fields[STAT_CHILDREN_MAJOR_FAULTS]);
    facts->start_ticks = fields[STAT_START_TIME];
    facts->signatures.memory = fields[STAT_VIRTUAL_BYTES] * 31 + fields[STAT_RESIDENT] + 1;
    facts->signatures.departed = facts->values[TASK_CHILDREN_FAULTS];
    facts->signatures.program = fields[STAT_STACK_START] + 1;
}

// The name is raw and may hold anything, ") " and newlines too, so it ends at the last ')' that
// the numbers follow.
static bool take_name(Span *text, TaskFacts *facts)
{
    const char *open = memchr(text->bytes, '(', text->length);
    if (open == NULL) {
        return false;
    }
    const char *end = text->bytes + text->length;
    const size_t longest = MIN((size_t)(end - open), TASK_NAME_BYTES + strlen("()"));
    const char *close = memrchr(open, ')', longest);
    if (close == NULL) {
        return false;
    }
    facts_set_name(facts, (Span){open + 1, (size_t)(close - open - 1)});
    *text = (Span){close + 1, (size_t)(end - close - 1)};
    return true;
}

bool parse_task_stat(Span text, uint32_t ticks_per_second, TaskFacts *facts)
{
    Span state;
    uint64_t fields[STAT_FIELDS] = {};
    if (!take_name(&text, facts) || !span_take_word(&text, &state)) {
        return false;
    }
    const size_t missing = take_stat_numbers(text, fields);
    if (missing <= STAT_START_TIME) {
        return false; // Without its start time a task has no identity.
    }
    facts_set(facts, TASK_STATE, (unsigned char)state.bytes[0]);
    for (size_t index = 0; index < LENGTH_OF(plain_stat_fields); index++) {
        if (plain_stat_fields[index].field < missing) {
            facts_set(facts, plain_stat_fields[index].column,
                      fields[plain_stat_fields[index].field]);
        }
    }
    set_stat_sums(fields, facts);
    if (STAT_VIRTUAL_BYTES < missing) {
        facts_set_bytes(facts, TASK_VIRTUAL, fields[STAT_VIRTUAL_BYTES]);
    }
    if (STAT_BLOCK_DELAY < missing) {
        facts_set_nanoseconds(facts, TASK_BLOCK_DELAY,
                              fields[STAT_BLOCK_DELAY] *
                                  (uint64_t)nanoseconds_per_tick(ticks_per_second));
    }
    return true;
}

bool parse_task_schedstat(Span text, TaskFacts *facts)
{
    uint64_t numbers[3];
    if (span_take_numbers(&text, numbers, LENGTH_OF(numbers)) < LENGTH_OF(numbers)) {
        return false;
    }
    facts_set_run_time(facts, numbers[0]);
    facts_set_nanoseconds(facts, TASK_RUN_WAIT, numbers[1]);
    facts_set(facts, TASK_SWITCHES, numbers[2]);
    return true;
}

typedef struct KeyedColumn {
    const char *key;
    ColumnId column;
} KeyedColumn;

static bool parse_keyed(Span text, const KeyedColumn keys[], size_t count, uint64_t divisor,
                        TaskFacts *facts)
{
    bool found = false;
    for (Span line; span_take_line(&text, &line);) {
        for (size_t index = 0; index < count; index++) {
            uint64_t number = 0;
            if (span_take_prefix(&line, keys[index].key) && span_take_unsigned(&line, &number)) {
                facts_set(facts, keys[index].column, number / divisor);
                found = true;
            }
        }
    }
    return found;
}

bool parse_task_io(Span text, TaskFacts *facts)
{
    static const KeyedColumn keys[] = {
        {"read_bytes:", TASK_READ},
        {"write_bytes:", TASK_WRITTEN},
        {"cancelled_write_bytes:", TASK_CANCELLED},
    };
    return parse_keyed(text, keys, LENGTH_OF(keys), BYTES_PER_KIB, facts);
}

bool parse_task_status(Span text, TaskFacts *facts)
{
    static const KeyedColumn keys[] = {
        {"voluntary_ctxt_switches:", TASK_VOLUNTARY_SWITCHES},
        {"nonvoluntary_ctxt_switches:", TASK_FORCED_SWITCHES},
    };
    const TaskColumns known_before = facts->known;
    parse_keyed(text, keys, LENGTH_OF(keys), 1, facts);
    Span line;
    uint64_t real_and_effective[2];
    if (span_find_line(text, "Uid:", &line) &&
        span_take_numbers(&line, real_and_effective, 2) == 2) {
        facts_set(facts, TASK_UID, real_and_effective[1]);
    }
    if (span_find_line(text, "Cpus_allowed_list:", &line)) {
        facts_set(facts, TASK_ALLOWED_CPUS, cpu_list_count(line));
    }
    return facts->known != known_before;
}

bool parse_task_statm(Span text, uint32_t page_bytes, TaskFacts *facts)
{
    uint64_t size_resident_shared[3];
    if (span_take_numbers(&text, size_resident_shared, 3) < 3) {
        return false;
    }
    facts_set(facts, TASK_VIRTUAL, size_resident_shared[0] * (page_bytes / BYTES_PER_KIB));
    facts_set(facts, TASK_RESIDENT, size_resident_shared[1]);
    facts_set(facts, TASK_SHARED, size_resident_shared[2]);
    return true;
}
