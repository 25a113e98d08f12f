// A source of rows for the limit table, and one reading of it.
#pragma once

#include "collectors/reading/kernel_files.h"
#include "tables/limit.h"

typedef struct Survey {
    Collection *collection;
    KernelFiles *files;
    bool is_thorough; // as for a check, which has to know now
    bool is_pressed;  // by a sign, or by what the last reading left undone
    bool was_near;    // at the last reading

    const Row *netns; // while another network namespace is surveyed

    ARRAY_OF(Row *) rows;
    bool is_near;               // a limit is, so it should soon be read again
    bool has_backlog;           // there are processes that it has never looked at
    bool is_out_of_time;        // a worker has yet to answer
    int64_t worker_nanoseconds; // the CPU time of other threads
} Survey;

typedef struct LimitSource {
    void (*read)(void *state, Survey *survey);
    // Optional, and nearly free: a figure that rises when the source has more to tell.
    uint64_t (*sign)(const Collection *collection);
    // While nothing is near it rests so long that it takes this much CPU, up to the longest rest.
    double microseconds_per_s;
    double longest_rest_seconds;
    double first_rest_seconds; // keeps an expensive one out of the start
    size_t state_bytes;        // which start zeroed
    void (*clear)(void *state);
} LimitSource;

constexpr uint64_t NO_LIMIT = UINT64_MAX;

static inline uint64_t cell_or_no_limit(const Row *row, ColumnId column)
{
    return row_knows(row, column) ? row_number(row, column) : NO_LIMIT;
}

static inline bool is_half_used(uint64_t used, uint64_t most)
{
    return used > 0 && most != NO_LIMIT && used >= most / 2;
}

// Whether it may soon be reached, and is not one that was lowered or filled on purpose.
bool is_near_limit(LimitId id, uint64_t used, uint64_t most);

// Each adds a row. The first is for the machine or a namespace, and returns NULL without a limit.
// The others return NULL unless half is used.
Row *survey_add(Survey *survey, LimitId id, uint64_t used, uint64_t most);
Row *survey_add_named(Survey *survey, LimitId id, const char *subject, uint64_t used,
                      uint64_t most);
Row *survey_add_process(Survey *survey, LimitId id, const Row *process, uint64_t used,
                        uint64_t most);
Row *survey_add_user(Survey *survey, LimitId id, uint32_t uid, uint64_t used, uint64_t most);

// `limit` and `process` may be NULL.
void survey_add_holder(Survey *survey, const Row *limit, const Row *process, uint64_t held);
// The row that an earlier source has for the machine, if half of that limit is used.
const Row *half_used_limit(const Collection *collection, LimitId id);

// One of the numbers of a file in /proc/sys, counted from 0. NO_LIMIT where there is none.
uint64_t survey_setting(Survey *survey, const char *name, size_t place);

// Runs `read` for usetop's own network namespace, and inside each other one that `has_cause`. A row
// of the netns table has the columns of the tcp table, so `counters` is of either.
void survey_networks(Survey *survey, void (*read)(Survey *survey, const Row *counters),
                     bool (*has_cause)(const Survey *survey, const Row *counters));
// The sum of a figure over all of them.
uint64_t sum_over_networks(const Collection *collection,
                           uint64_t (*figure)(const Collection *collection, const Row *counters));
