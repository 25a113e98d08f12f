// The books and the verdict of usetop leaks, on simulated programs.
#include "collectors/probes/leaks/budget.h"
#include "collectors/probes/leaks/names.h"
#include "collectors/probes/leaks/verdict.h"
#include "tests/unit/support/expect.h"

#include <stdlib.h>

enum {
    BYTES = 256,
    SECONDS = 9,
    ROUNDS_PER_SECOND = 1000,
    SHORT_LIVED = 16,
    CHURN = 20,
    QUEUED = 2500,
};

typedef enum Habit { LEAKS = 1, QUEUES = 2, SAWS = 4 } Habit;
typedef enum Actor { CHURNER, LEAKER, QUEUER, SAWYER, ACTORS } Actor;

// Its allocator hands out the address that was freed last.
typedef struct SimulatedProgram {
    FunctionSet functions;
    Site *allocating[ACTORS];
    Site *freeing[ACTORS];
    ARRAY_OF(uint64_t) free_addresses;
    uint64_t top;
    double seconds;
    Accounts accounts;
} SimulatedProgram;

static Site *site_through(FunctionSet *functions, const char *frames)
{
    enum { MOST_FRAMES = 8 };
    Site *site = allocate_zeroed(1, sizeof *site + MOST_FRAMES * sizeof(const Function *));
    for (Span rest = span_of(frames), name; span_take_until(&rest, '<', &name);) {
        site->frames[site->count++] = function_named(functions, FRAME_OF_USER, "program", name);
    }
    return site;
}

static SimulatedProgram program_new(void)
{
    static const char *const stacks[ACTORS][2] = {
        {"malloc<churn<main", "free<churn<main"},
        {"malloc<leak<main", "free<leak<main"},
        {"malloc<queue<main", "free<queue<main"},
        {"malloc<saw<main", "free<saw<main"},
    };
    SimulatedProgram program = {};
    for (Actor actor = 0; actor < ACTORS; actor++) {
        program.allocating[actor] = site_through(&program.functions, stacks[actor][0]);
        program.freeing[actor] = site_through(&program.functions, stacks[actor][1]);
    }
    return program;
}

static void program_free(SimulatedProgram *program)
{
    for (Actor actor = 0; actor < ACTORS; actor++) {
        free(program->allocating[actor]);
        free(program->freeing[actor]);
    }
    function_set_free(&program->functions);
    free(program->free_addresses.items);
    accounts_free(&program->accounts);
}

static HeapCall call_at(SimulatedProgram *program, const Site *site, uint64_t address,
                        uint64_t bytes)
{
    program->seconds += 1e-8;
    return (HeapCall){site, 1, 1, program->seconds, program->seconds, address, bytes};
}

static uint64_t take(SimulatedProgram *program, Actor actor)
{
    const uint64_t address = program->free_addresses.count > 0
                                 ? program->free_addresses.items[--program->free_addresses.count]
                                 : (program->top += BYTES);
    const HeapCall call = call_at(program, program->allocating[actor], address, BYTES);
    if (program->accounts.is_watching) {
        accounts_allocate(&program->accounts, &call);
    }
    return address;
}

static void give_back(SimulatedProgram *program, Actor actor, uint64_t *address)
{
    const HeapCall call = call_at(program, program->freeing[actor], *address, BYTES);
    if (*address != 0 && program->accounts.is_watching) {
        accounts_deallocate(&program->accounts, &call);
    }
    if (*address != 0) {
        ARRAY_PUSH(&program->free_addresses, *address);
    }
    *address = 0;
}

typedef struct Holdings {
    uint64_t short_lived[SHORT_LIVED];
    uint64_t queued[QUEUED];
    uint64_t tooth[2 * ROUNDS_PER_SECOND];
} Holdings;

static void play_round(SimulatedProgram *program, Holdings *held, unsigned habits, size_t round)
{
    for (size_t turn = round * CHURN; turn < (round + 1) * CHURN; turn++) {
        give_back(program, CHURNER, &held->short_lived[turn % SHORT_LIVED]);
        held->short_lived[turn % SHORT_LIVED] = take(program, CHURNER);
    }
    if ((habits & QUEUES) != 0) {
        const uint64_t fresh = take(program, QUEUER);
        give_back(program, QUEUER, &held->queued[round % QUEUED]);
        held->queued[round % QUEUED] = fresh;
    }
    if ((habits & LEAKS) != 0) {
        take(program, LEAKER);
    }
    if ((habits & SAWS) != 0) {
        const size_t teeth = LENGTH_OF(held->tooth);
        for (size_t index = 0; round % teeth == 0 && index < teeth; index++) {
            give_back(program, SAWYER, &held->tooth[index]);
        }
        held->tooth[round % teeth] = take(program, SAWYER);
    }
}

// It runs unwatched at first, and then is watched for so many of each 333 rounds.
static LeakList simulate(SimulatedProgram *program, unsigned habits, size_t watched_rounds,
                         double growth_bytes_per_s)
{
    enum { EARLIER_ROUNDS = 3330, PERIOD = 333 };
    Holdings *held = NEW(Holdings);
    for (size_t round = 0; round < EARLIER_ROUNDS + SECONDS * ROUNDS_PER_SECOND; round++) {
        program->seconds = ((double)round - (double)EARLIER_ROUNDS) / (double)ROUNDS_PER_SECOND;
        const bool is_watched = round >= EARLIER_ROUNDS && round % PERIOD < watched_rounds;
        if (is_watched && !program->accounts.is_watching) {
            accounts_begin_watch(&program->accounts, program->seconds);
        } else if (!is_watched && program->accounts.is_watching) {
            accounts_end_watch(&program->accounts, program->seconds);
        }
        play_round(program, held, habits, round);
    }
    free(held);
    LeakList leaks = {};
    verdict_find(&program->accounts, &(LeakEvidence){SECONDS, growth_bytes_per_s, INFINITY},
                 &leaks);
    return leaks;
}

static void expect_verdict(unsigned habits, size_t watched_rounds, double growth_bytes_per_s)
{
    SimulatedProgram program = program_new();
    const LeakList leaks = simulate(&program, habits, watched_rounds, growth_bytes_per_s);
    assert_int_equal(leaks.count, (habits & LEAKS) != 0);
    for (size_t index = 0; index < leaks.count; index++) {
        assert_ptr_equal(leaks.items[index].site->site, program.allocating[LEAKER]);
        assert_true(fabs(leaks.items[index].bytes_per_s / (BYTES * ROUNDS_PER_SECOND) - 1) < 0.03);
        assert_int_equal(leaks.items[index].is_inferred, watched_rounds != SIZE_MAX);
    }
    free(leaks.items);
    program_free(&program);
}

TEST(an_unbroken_watch_tells_a_leak_from_a_queue_and_a_sawtooth)
{
    expect_verdict(LEAKS | QUEUES | SAWS, SIZE_MAX, 0);
    expect_verdict(QUEUES | SAWS, SIZE_MAX, BYTES * ROUNDS_PER_SECOND);
}

TEST(bursts_tell_a_leak_from_what_is_freed_between_them)
{
    expect_verdict(LEAKS, 6, BYTES * ROUNDS_PER_SECOND);
    expect_verdict(LEAKS | QUEUES, 6, BYTES * ROUNDS_PER_SECOND);
}

TEST(growth_from_elsewhere_is_not_charged_to_what_turns_over)
{
    expect_verdict(0, 6, BYTES * ROUNDS_PER_SECOND);
    expect_verdict(QUEUES, 6, BYTES * ROUNDS_PER_SECOND);
}

TEST(bursts_name_nobody_without_growth)
{
    expect_verdict(SAWS, 6, 0);
}

static double bytes_of(const SimulatedProgram *program, Actor actor)
{
    const HeapSite *site =
        key_map_get(&program->accounts.sites, (Key){(uintptr_t)program->allocating[actor]});
    return site->level.latest;
}

TEST(a_mapping_can_be_cut_anywhere)
{
    SimulatedProgram program = program_new();
    accounts_begin_watch(&program.accounts, 0);
    const HeapCall mapping = call_at(&program, program.allocating[LEAKER], 1000, 100);
    accounts_allocate(&program.accounts, &mapping);
    static const struct {
        BlockExtent unmapped;
        double bytes_left;
    } steps[] = {
        {{990, 20}, 90}, {{1090, 50}, 80}, {{1040, 10}, 70}, {{1030, 30}, 50}, {{0, 2000}, 0}};
    for (size_t index = 0; index < LENGTH_OF(steps); index++) {
        const BlockExtent range = steps[index].unmapped;
        const HeapCall call =
            call_at(&program, program.freeing[LEAKER], range.address, range.bytes);
        accounts_unmap(&program.accounts, &call);
        assert_number(bytes_of(&program, LEAKER), steps[index].bytes_left);
    }
    program_free(&program);
}

TEST(whoever_enlarges_a_block_is_charged_with_what_it_adds)
{
    SimulatedProgram program = program_new();
    accounts_begin_watch(&program.accounts, 0);
    const uint64_t address = take(&program, QUEUER);
    const HeapCall larger = call_at(&program, program.allocating[LEAKER], 9000, BYTES + 100);
    accounts_resize(&program.accounts, &larger, address, 0);
    assert_number(bytes_of(&program, QUEUER), BYTES);
    assert_number(bytes_of(&program, LEAKER), 100);
    give_back(&program, CHURNER, &(uint64_t){9000});
    assert_number(bytes_of(&program, QUEUER) + bytes_of(&program, LEAKER), 0);
    program_free(&program);
}

TEST(a_cache_that_has_filled_does_not_rise)
{
    ByteLevel filled = {};
    ByteLevel rising = {};
    for (int step = 0; step < 1000; step++) {
        level_set(&filled, step / 100.0, fmin(step, 500));
        level_set(&rising, step / 100.0, step);
    }
    assert_number(level_steady_rise(&filled, (Stretch){0, 10}), 0);
    assert_true(fabs(level_steady_rise(&rising, (Stretch){0, 10}) - 100) < 2);
}

TEST(the_caller_is_the_first_frame_beyond_the_wrappers)
{
    static const struct {
        const char *frames;
        size_t caller;
    } cases[] = {
        {"malloc<leak_malloc<main", 1},
        {"malloc<operator new<std::string::reserve<greet<main", 3},
        {"mmap<sysmalloc<_int_malloc<malloc<xstrdup<parse<main", 5},
        {"je_malloc<zmalloc<dictAdd", 2},
        {"mmap<map_table<main", 1},
    };
    FunctionSet functions = {};
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Site *site = site_through(&functions, cases[index].frames);
        assert_int_equal(site_caller(site), cases[index].caller);
        free(site);
    }
    function_set_free(&functions);
}

// What a target that would spend any amount is allowed in 100 s.
static double allowed_seconds(double calls_per_second, bool is_growing, double queued_part)
{
    WatchBudget budget = {};
    for (int tick = 1; tick <= 1000; tick++) {
        const double seconds = tick / 10.0;
        budget_update(&budget, (TargetActivity){seconds, queued_part * seconds,
                                                budget_limit_seconds(&budget), calls_per_second,
                                                is_growing});
    }
    return budget_limit_seconds(&budget);
}

TEST(only_a_growing_target_that_serves_nobody_pays_more_than_a_fiftieth)
{
    assert_number(round(allowed_seconds(0, false, 0)), 2);
    assert_number(round(allowed_seconds(50'000, true, 0)), 1);
    assert_number(round(allowed_seconds(NAN, true, 0)), 2);
    assert_number(round(allowed_seconds(0, true, 0)), 10);
    assert_number(round(allowed_seconds(0, true, 0.5)), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unbroken_watch_tells_a_leak_from_a_queue_and_a_sawtooth),
        cmocka_unit_test(bursts_tell_a_leak_from_what_is_freed_between_them),
        cmocka_unit_test(growth_from_elsewhere_is_not_charged_to_what_turns_over),
        cmocka_unit_test(bursts_name_nobody_without_growth),
        cmocka_unit_test(a_mapping_can_be_cut_anywhere),
        cmocka_unit_test(whoever_enlarges_a_block_is_charged_with_what_it_adds),
        cmocka_unit_test(a_cache_that_has_filled_does_not_rise),
        cmocka_unit_test(the_caller_is_the_first_frame_beyond_the_wrappers),
        cmocka_unit_test(only_a_growing_target_that_serves_nobody_pays_more_than_a_fiftieth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
