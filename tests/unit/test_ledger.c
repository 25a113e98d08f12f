// The ledger, fed only what changed, as the readers feed it.
#include "collectors/task/ledger/ledger.h"
#include "collectors/task/taskstats/short_lived.h"
#include "tests/unit/support/expect.h"

#include <stdio.h>

enum { START_TICKS = 7, SHELL = 10, SERVER = 20, WORKER = 21, MILLISECOND = 1000000 };

typedef struct Fixture {
    Ledger *ledger;
    Moment moment;
    Draft *draft;
    const Snapshot *before;
    const Snapshot *now;
} Fixture;

static Fixture fixture;

static void begin(void)
{
    fixture.moment.uptime_nanoseconds += NANOSECONDS_PER_SECOND;
    fixture.draft = draft_new(fixture.now, &fixture.moment);
    ledger_begin(fixture.ledger, fixture.draft, fixture.moment.uptime_nanoseconds);
}

static void commit(void)
{
    ledger_follow_thread_execs(fixture.ledger);
    ledger_commit(fixture.ledger);
    snapshot_release(fixture.before);
    fixture.before = fixture.now;
    fixture.now = draft_finish(fixture.draft);
}

static TaskFacts facts_of(int32_t pid, int32_t tid, uint64_t milliseconds, uint64_t faults)
{
    TaskFacts facts = {.pid = pid, .tid = tid, .start_ticks = START_TICKS};
    facts_set_name(&facts, span_of("server"));
    facts_set(&facts, TASK_STATE, 'S');
    facts_set(&facts, TASK_MINOR_FAULTS, faults);
    facts_set_run_time(&facts, milliseconds * MILLISECOND);
    return facts;
}

static Thread *report(int32_t pid, int32_t tid, uint64_t milliseconds, uint64_t faults)
{
    const TaskFacts facts = facts_of(pid, tid, milliseconds, faults);
    return ledger_report(fixture.ledger, &facts);
}

static const Row *process_in(const Snapshot *snapshot, int32_t pid)
{
    return table_find_last(snapshot_table(snapshot, &process_table), (uint64_t)pid);
}

static const Row *thread_in(const Snapshot *snapshot, int32_t pid, int32_t tid)
{
    return table_find(snapshot_table(snapshot, &thread_table), thread_key(pid, tid, START_TICKS));
}

static uint64_t of_server(ColumnId column)
{
    return row_number(process_in(fixture.now, SERVER), column);
}

static int closed_slots;

static void count_closed_slot(void *)
{
    closed_slots++;
}

static const SlotType counting_slot = {sizeof(int), sizeof(int), count_closed_slot,
                                       count_closed_slot};
static Slot slot;

// A shell, and a server with one side thread. The second round is under way.
static int start_machine(void **)
{
    fixture = (Fixture){ledger_new(), {.ticks_per_second = 100}};
    slot = ledger_reserve(fixture.ledger, &counting_slot);
    closed_slots = 0;
    begin();
    report(SHELL, SHELL, 1, 1);
    report(SERVER, SERVER, 10, 100);
    report(SERVER, WORKER, 20, 200);
    commit();
    begin();
    return 0;
}

static int stop_machine(void **)
{
    ledger_free(fixture.ledger);
    snapshot_release(fixture.before);
    snapshot_release(fixture.now);
    return 0;
}

TEST(only_the_rows_of_a_thread_that_ran_and_of_its_process_change)
{
    report(SERVER, WORKER, 25, 203);
    report(SHELL, SHELL, 1, 1);
    commit();
    assert_int_equal(of_server(TASK_RUN_TIME), 35000);
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 303);
    assert_ptr_equal(thread_in(fixture.now, SERVER, SERVER),
                     thread_in(fixture.before, SERVER, SERVER));
    assert_ptr_equal(process_in(fixture.now, SHELL), process_in(fixture.before, SHELL));
}

TEST(a_process_keeps_what_an_ended_thread_counted)
{
    ledger_thread_ended(fixture.ledger, ledger_thread(fixture.ledger, WORKER));
    commit();
    assert_null(thread_in(fixture.now, SERVER, WORKER));
    assert_int_equal(of_server(TASK_RUN_TIME), 30000);
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 300);
    assert_int_equal(of_server(TASK_ENDED_THREADS), 1);
}

TEST(the_clock_and_the_totals_add_threads_that_were_never_seen)
{
    Process *server = ledger_process(fixture.ledger, SERVER);
    TaskFacts totals = {};
    facts_set(&totals, TASK_MINOR_FAULTS, 350);
    ledger_update_process(fixture.ledger, server, &totals);
    ledger_set_clock(server, 50 * (uint64_t)MILLISECOND);
    ledger_book_unseen_time(server);
    commit();
    begin();
    report(SERVER, WORKER, 21, 201);
    commit();
    assert_int_equal(of_server(TASK_RUN_TIME), 51000);
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 351);
}

TEST(a_process_with_an_exit_record_is_shown_once_more)
{
    Thread *shell = ledger_thread(fixture.ledger, SHELL);
    const TaskFacts last = facts_of(SHELL, SHELL, 4, 9);
    ledger_thread_ended(fixture.ledger, shell);
    ledger_finish_thread(fixture.ledger, shell, &last);
    ledger_note_exit_status(fixture.ledger, thread_process(shell), &(uint32_t){256}, true);
    commit();
    const Row *row = process_in(fixture.now, SHELL);
    assert_int_equal(row_number(row, TASK_STATE), 'X');
    assert_int_equal(row_number(row, TASK_RUN_TIME), 4000);
    assert_int_equal(row_number(row, TASK_EXIT_STATUS), 256);
    begin();
    commit();
    assert_null(process_in(fixture.now, SHELL));
    assert_null(thread_in(fixture.now, SHELL, SHELL));
}

TEST(a_pid_that_is_used_again_is_a_new_process_with_fresh_slots)
{
    *(int *)process_slot(ledger_process(fixture.ledger, SERVER), slot) = 1;
    TaskFacts facts = facts_of(SERVER, SERVER, 2, 5);
    facts.start_ticks++;
    const Thread *thread = ledger_report(fixture.ledger, &facts);
    commit();
    assert_int_equal(*(int *)process_slot(thread_process(thread), slot), 0);
    assert_int_equal(closed_slots, 3);
    assert_int_equal(table_count(snapshot_table(fixture.now, &process_table)), 2);
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 5);
}

TEST(counters_do_not_leap_when_a_side_thread_calls_exec)
{
    ledger_thread_ended(fixture.ledger, ledger_thread(fixture.ledger, WORKER));
    TaskFacts facts = facts_of(SERVER, SERVER, 22, 204);
    facts_set_name(&facts, span_of("successor"));
    ledger_report(fixture.ledger, &facts);
    commit();
    assert_int_equal(row_number(thread_in(fixture.now, SERVER, SERVER), TASK_RUN_TIME), 12000);
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 304);
}

TEST(a_process_is_blocked_since_its_thread_was_first_seen_so)
{
    TaskFacts facts = facts_of(SERVER, WORKER, 20, 200);
    facts_set(&facts, TASK_STATE, 'D');
    ledger_report(fixture.ledger, &facts);
    commit();
    begin();
    ledger_report(fixture.ledger, &facts);
    commit();
    assert_int_equal(of_server(TASK_STATE), 'D');
    assert_int_equal(of_server(TASK_BLOCKED_SINCE), 2000);
}

TEST(a_column_that_comes_back_has_no_rise_for_the_time_between)
{
    assert_false(ledger_ignore_columns(fixture.ledger, column_bit(TASK_MINOR_FAULTS)));
    report(SERVER, WORKER, 21, 500);
    commit();
    assert_false(row_knows(process_in(fixture.now, SHELL), TASK_MINOR_FAULTS));
    assert_false(row_knows(process_in(fixture.now, SERVER), TASK_MINOR_FAULTS));
    begin();
    assert_true(ledger_ignore_columns(fixture.ledger, 0));
    report(SERVER, WORKER, 22, 900);
    commit();
    assert_true(row_knows(process_in(fixture.now, SERVER), TASK_MINOR_FAULTS));
    assert_int_equal(of_server(TASK_MINOR_FAULTS), 0);
}

static void add_exit(ShortLived *exits, int32_t pid, int32_t parent, uint32_t uid,
                     uint64_t milliseconds)
{
    TaskstatsReply record = {facts_of(pid, pid, milliseconds, 1), parent, uid,
                             .ends_process = true};
    snprintf(record.facts.name, sizeof record.facts.name, "job-%d", pid);
    short_lived_add(exits, &record, false);
}

static const Table *publish(ShortLived *exits)
{
    Names *names = names_new();
    Collection collection = {.moment = &fixture.moment};
    short_lived_publish(exits, &(Scan){&collection, fixture.ledger}, names);
    names_free(names);
    commit();
    return snapshot_table(fixture.now, &process_table);
}

TEST(thousands_of_unique_names_fold_by_parent_and_user_but_for_the_busy_one)
{
    ShortLived exits = {};
    for (int32_t pid = 1000; pid < 4000; pid++) {
        add_exit(&exits, pid, pid % 3 == 0 ? SHELL : SERVER, pid % 3 == 2 ? 33 : 0, 1);
    }
    add_exit(&exits, 5000, SHELL, 0, 500);
    assert_int_equal(table_count(publish(&exits)), 2 + 3 + 1);
    assert_string_equal(row_text(process_in(fixture.now, 5000), TASK_NAME), "job-5000");
    for (int32_t pid = 1000; pid < 1003; pid++) {
        const Row *row = process_in(fixture.now, pid);
        assert_string_equal(row_text(row, TASK_NAME), "job-*");
        assert_int_equal(row_number(row, TASK_PARENT), pid % 3 == 0 ? SHELL : SERVER);
        assert_int_equal(row_number(row, TASK_UID), pid % 3 == 2 ? 33 : 0);
        assert_int_equal(row_number(row, TASK_EXITS), 1000);
        assert_int_equal(row_number(row, TASK_RUN_TIME), 1000000);
        assert_int_equal(row_number(row, TASK_MINOR_FAULTS), 1000);
    }
}

TEST(a_long_chain_of_short_lives_belongs_to_the_ancestor_that_lasts)
{
    ShortLived exits = {};
    for (int32_t pid = 3000; pid > 1000; pid--) {
        add_exit(&exits, pid, pid > 1001 ? pid - 1 : SHELL, 0, 1);
    }
    assert_int_equal(table_count(publish(&exits)), 2 + 1);
    assert_int_equal(row_number(process_in(fixture.now, 3000), TASK_PARENT), SHELL);
    assert_int_equal(row_number(process_in(fixture.now, 3000), TASK_EXITS), 2000);
}

TEST(a_hundred_names_keep_their_rows)
{
    ShortLived exits = {};
    for (int32_t pid = 1000; pid < 1100; pid++) {
        add_exit(&exits, pid, SHELL, 0, 1);
    }
    assert_int_equal(table_count(publish(&exits)), 2 + 100);
}

#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, start_machine, stop_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_MACHINE(only_the_rows_of_a_thread_that_ran_and_of_its_process_change),
        ON_MACHINE(a_process_keeps_what_an_ended_thread_counted),
        ON_MACHINE(the_clock_and_the_totals_add_threads_that_were_never_seen),
        ON_MACHINE(a_process_with_an_exit_record_is_shown_once_more),
        ON_MACHINE(a_pid_that_is_used_again_is_a_new_process_with_fresh_slots),
        ON_MACHINE(counters_do_not_leap_when_a_side_thread_calls_exec),
        ON_MACHINE(a_process_is_blocked_since_its_thread_was_first_seen_so),
        ON_MACHINE(a_column_that_comes_back_has_no_rise_for_the_time_between),
        ON_MACHINE(thousands_of_unique_names_fold_by_parent_and_user_but_for_the_busy_one),
        ON_MACHINE(a_long_chain_of_short_lives_belongs_to_the_ancestor_that_lasts),
        ON_MACHINE(a_hundred_names_keep_their_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
