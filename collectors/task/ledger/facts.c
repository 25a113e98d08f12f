#include "collectors/task/ledger/facts.h"

#include <stddef.h>
#include <sys/param.h>

void facts_begin(TaskFacts *facts, int32_t pid, int32_t tid)
{
    memset(facts, 0, offsetof(TaskFacts, values));
    facts->pid = pid;
    facts->tid = tid;
}

void facts_set_name(TaskFacts *facts, Span name)
{
    const size_t length = MIN(name.length, sizeof facts->name - 1);
    memcpy(facts->name, name.bytes, length);
    facts->name[length] = '\0';
    facts->has_name = true;
}

void facts_set_run_time(TaskFacts *facts, uint64_t nanoseconds)
{
    facts->run_nanoseconds = nanoseconds;
    facts_set_nanoseconds(facts, TASK_RUN_TIME, nanoseconds);
}

void facts_set_run_time_from_ticks(TaskFacts *facts, uint32_t ticks_per_second)
{
    const uint64_t ticks = facts_get(facts, TASK_USER_TIME) + facts_get(facts, TASK_SYSTEM_TIME);
    facts_set_run_time(facts, ticks * (uint64_t)nanoseconds_per_tick(ticks_per_second));
}

void facts_split_run_time(TaskFacts *facts, uint64_t raw_user, uint64_t raw_system,
                          uint32_t ticks_per_second)
{
    const double ticks = (double)facts->run_nanoseconds / NANOSECONDS_PER_SECOND * ticks_per_second;
    const double system_share =
        raw_system > 0 ? (double)raw_system / ((double)raw_user + (double)raw_system) : 0;
    facts_set(facts, TASK_SYSTEM_TIME, (uint64_t)(ticks * system_share));
    facts_set(facts, TASK_USER_TIME, (uint64_t)(ticks * (1 - system_share)));
}

TaskColumns thread_counter_columns(void)
{
#define COUNTER_BIT(id, name, kind, unit) \
    | ((kind) == COUNTER && (id) < TASK_PARENT ? column_bit(id) : 0)
    return 0 TASK_COLUMNS(COUNTER_BIT);
}

void facts_add_counters(TaskFacts *sum, const TaskFacts *more)
{
    TaskColumns counters = more->known & thread_counter_columns();
    for (ColumnId column; take_column(&counters, &column);) {
        facts_set(sum, column, facts_get(sum, column) + more->values[column]);
    }
    sum->run_nanoseconds += more->run_nanoseconds;
}
