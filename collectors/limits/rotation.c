#include "collectors/limits/rotation.h"

#include "base/clock.h"
#include "tables/task.h"

#include <math.h>
#include <stdlib.h>

// The CPU time of one reading.
static const double USUAL_SECONDS = 150e-6;
static const double USUAL_SECONDS_PER_PROCESS = 0.5e-6;
static const double URGENT_SECONDS = 2e-3;
static const double THOROUGH_SECONDS = 20e-3;
static const double OPENING_SECONDS = 0.3;

// Waiting counts so many times as much for a process that is new or has grown, and for one that was
// there from the start and has had no turn.
static const double GROWTH_WEIGHT = 256;
static const double UNSEEN_WEIGHT = 4;
// Another process can lower the limits of one that never runs.
static const double RESTING_TURN_SECONDS = 120;

// Only whether it rises matters.
static uint64_t size_of(const Row *process)
{
    return row_number(process, TASK_VIRTUAL) + row_number(process, TASK_OPEN_FILES);
}

static Turn *turn_new(const Row *process, const Survey *survey, size_t bytes, bool is_newborn)
{
    Turn *turn = allocate_zeroed(1, bytes);
    turn->size = is_newborn ? 0 : size_of(process);
    turn->key = process->key;
    turn->since_nanoseconds =
        survey->collection->moment->uptime_nanoseconds - NANOSECONDS_PER_SECOND;
    return turn;
}

void rotation_update(Rotation *rotation, const Survey *survey, size_t bytes)
{
    const Table *processes = draft_settle(survey->collection->draft, &process_table);
    Rotation next = {};
    size_t old = 0;
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        if (row_number(process, TASK_KERNEL) != 0 || row_number(process, TASK_EXITED) != 0) {
            continue;
        }
        while (old < rotation->count && key_compare(rotation->items[old]->key, process->key) < 0) {
            free(rotation->items[old++]);
        }
        const bool is_known =
            old < rotation->count && key_equals(rotation->items[old]->key, process->key);
        Turn *turn = is_known ? rotation->items[old++]
                              : turn_new(process, survey, bytes, rotation->count > 0);
        turn->process = process;
        ARRAY_PUSH(&next, turn);
    }
    while (old < rotation->count) {
        free(rotation->items[old++]);
    }
    free(rotation->items);
    *rotation = next;
}

// 0 for one that needs no look. usetop always runs, and would spend most turns on the thousands of
// kernel files that it holds, so it counts as resting.
static double urgency_of(const Turn *turn, const Collection *collection, bool is_own)
{
    if (turn->is_near || !collection->is_live) {
        return INFINITY;
    }
    const double waited =
        seconds_from_nanoseconds(collection->moment->uptime_nanoseconds - turn->since_nanoseconds);
    if (!is_own && turn->size < size_of(turn->process)) {
        return GROWTH_WEIGHT * waited;
    }
    if (!turn->was_seen) {
        return UNSEEN_WEIGHT * waited;
    }
    if (!is_own && turn->run_time != row_number(turn->process, TASK_RUN_TIME)) {
        return waited;
    }
    return waited > RESTING_TURN_SECONDS ? waited / RESTING_TURN_SECONDS : 0;
}

// Of equals, the youngest goes first.
static int compare_urgencies(const void *left, const void *right)
{
    const Turn *first = *(Turn *const *)left;
    const Turn *second = *(Turn *const *)right;
    const int order = COMPARE(second->urgency, first->urgency);
    return order != 0 ? order : COMPARE(second->key.minor, first->key.minor);
}

static double seconds_allowed(const Survey *survey, const Turn *turn, size_t process_count)
{
    if (!survey->collection->is_live) {
        return INFINITY;
    }
    if (survey->is_thorough) {
        return survey->collection->moment->is_baseline ? OPENING_SECONDS : THOROUGH_SECONDS;
    }
    return turn->is_near || survey->is_pressed
               ? URGENT_SECONDS
               : USUAL_SECONDS + USUAL_SECONDS_PER_PROCESS * (double)process_count;
}

void rotation_take_turns(Rotation *rotation, Survey *survey, TurnTaker look, void *context)
{
    const Row *own = collection_own_process(survey->collection);
    Rotation queue = {};
    size_t unseen_count = 0;
    for (size_t index = 0; index < rotation->count; index++) {
        Turn *turn = rotation->items[index];
        turn->urgency = urgency_of(turn, survey->collection, turn->process == own);
        unseen_count += !turn->was_seen;
        if (turn->urgency > 0) {
            ARRAY_PUSH(&queue, turn);
        }
    }
    ARRAY_SORT(&queue, compare_urgencies);
    const int64_t start = clock_thread_cpu_nanoseconds();
    for (size_t index = 0; index < queue.count && !survey->is_out_of_time; index++) {
        Turn *turn = queue.items[index];
        const int64_t spent = clock_thread_cpu_nanoseconds() - start + survey->worker_nanoseconds;
        if (seconds_from_nanoseconds(spent) > seconds_allowed(survey, turn, rotation->count)) {
            break;
        }
        look(turn, survey, context);
        turn->since_nanoseconds = survey->collection->moment->uptime_nanoseconds;
        turn->run_time = row_number(turn->process, TASK_RUN_TIME);
        turn->size = size_of(turn->process);
        unseen_count -= !turn->was_seen;
        turn->was_seen = true;
    }
    survey->has_backlog = unseen_count > 0;
    free(queue.items);
}

void rotation_free(void *state)
{
    Rotation *rotation = state;
    for (size_t index = 0; index < rotation->count; index++) {
        free(rotation->items[index]);
    }
    free(rotation->items);
    *rotation = (Rotation){};
}
