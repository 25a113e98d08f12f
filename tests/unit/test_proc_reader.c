// The /proc reader as it runs on a live machine, where it reads only the threads that ran. Here
// /proc is a folder, and the processes' CPU clocks are this file's clock_gettime.
#include "collectors/reading/kernel_files.h"
#include "collectors/task/proc/proc_reader.h"
#include "collectors/task/scan/schedule.h"
#include "collectors/task/scan/task_files.h"
#include "tests/unit/support/expect.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Above the highest pid that a kernel gives out.
enum { FIRST_PID = 5000000, PROCESSES = 4, IDS_EACH = 64, ROUNDS = 60, START_TICKS = 7 };

typedef struct FakeProcess {
    uint64_t clock_microseconds;
    uint64_t run_microseconds[IDS_EACH]; // by tid less the pid; 0 where no thread lives
    int used_ids;
    int threads;
} FakeProcess;

static FakeProcess machine[PROCESSES];
static char *root;

static int32_t pid_of(const FakeProcess *process)
{
    return FIRST_PID + (int32_t)(process - machine) * IDS_EACH;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock >= 0) {
        return timespec_get(time, TIME_UTC) != 0 ? 0 : -1;
    }
    for (const FakeProcess *process = machine; process < machine + PROCESSES; process++) {
        if (~clock >> 3 == pid_of(process) && process->threads > 0) {
            *time = timespec_from_nanoseconds((int64_t)process->clock_microseconds * 1000);
            return 0;
        }
    }
    errno = EINVAL;
    return -1;
}

// Makes the folders on the way. The file stays the same one, as kept descriptors need.
static FILE *rewrite(const FakeProcess *process, int place, const char *name)
{
    char *path = format_string("%s/proc/%d/task/%d/%s", root, pid_of(process),
                               pid_of(process) + place, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    free(path);
    return file;
}

// The files of a thread that has ended are empty.
static void write_thread(const FakeProcess *process, int place)
{
    FILE *schedstat = rewrite(process, place, "schedstat");
    FILE *stat = rewrite(process, place, "stat");
    if (process->run_microseconds[place] > 0) {
        fprintf(schedstat, "%llu000 0 1\n", (unsigned long long)process->run_microseconds[place]);
        fprintf(
            stat,
            "%d (fake) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 %d 0 %d 4096 1 0 0 0 0 0 0 0 0 0 0 0 "
            "0 0 17 0 0 0 0 0 0\n",
            pid_of(process) + place, process->threads, START_TICKS);
    }
    fclose(schedstat);
    fclose(stat);
}

static void run_thread(FakeProcess *process, int place, uint64_t microseconds)
{
    process->threads += process->run_microseconds[place] == 0;
    process->run_microseconds[place] += microseconds;
    process->clock_microseconds += microseconds;
}

static void end_thread(FakeProcess *process, int place)
{
    process->run_microseconds[place] = 0;
    process->threads--;
}

// One of its threads runs, and may start another or end.
static void live_a_little(FakeProcess *process, uint64_t *seed)
{
    int place = (int)roll(seed, (uint64_t)process->used_ids);
    place = process->run_microseconds[place] > 0 ? place : 0;
    run_thread(process, place, 1 + roll(seed, 5000));
    if (roll(seed, 3) == 0) {
        run_thread(process, process->used_ids++, 1 + roll(seed, 5000));
    } else if (place > 0 && roll(seed, 2) == 0) {
        end_thread(process, place);
    }
    for (int each = 0; each < process->used_ids; each++) {
        write_thread(process, each);
    }
}

static const Snapshot *take_snapshot(Scan *scan, ProcReader *reader, const Snapshot *previous)
{
    scan->now_nanoseconds += NANOSECONDS_PER_SECOND;
    const Moment moment = {
        .uptime_nanoseconds = scan->now_nanoseconds, .ticks_per_second = 100, .page_bytes = 4096};
    Collection collection = {draft_new(previous, &moment), previous,       &moment, &(Wants){},
                             kernel_files_open(root),      .is_live = true};
    collection.notes = &(Notes){};
    ledger_begin(scan->ledger, collection.draft, scan->now_nanoseconds);
    scan->collection = &collection;
    scan->round = ledger_round(scan->ledger);
    scan->reads_everything = previous == NULL;
    schedule_round(scan);
    proc_reader_scan(reader, scan);
    ledger_commit(scan->ledger);
    scan->collection = NULL;
    kernel_files_close(collection.files);
    snapshot_release(previous);
    return draft_finish(collection.draft);
}

static void expect_rows_of(const FakeProcess *process, const Snapshot *snapshot)
{
    const int32_t pid = pid_of(process);
    const Row *sum =
        table_find(snapshot_table(snapshot, &process_table), process_key(pid, START_TICKS));
    assert_int_equal(row_number(sum, TASK_RUN_TIME), process->clock_microseconds);
    assert_int_equal(row_number(sum, TASK_THREADS), process->threads);
    for (int place = 0; place < process->used_ids; place++) {
        const Row *row = table_find(snapshot_table(snapshot, &thread_table),
                                    thread_key(pid, pid + place, START_TICKS));
        assert_int_equal(row != NULL, process->run_microseconds[place] > 0);
        assert_int_equal(row_number(row, TASK_RUN_TIME), process->run_microseconds[place]);
    }
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

TEST(rows_follow_threads_that_start_run_and_end_and_a_sleeper_is_not_read)
{
    const char *temporary = getenv("TMPDIR");
    root = format_string("%s/usetop-proc-XXXXXX", temporary != NULL ? temporary : "/tmp");
    assert_non_null(mkdtemp(root));
    Scan scan = {.ledger = ledger_new(), .is_native = true};
    scan.schedule_slot = ledger_reserve(scan.ledger, &schedule_slot);
    scan.files_slot = ledger_reserve(scan.ledger, &task_files_slot);
    ProcReader reader = {};
    uint64_t seed = 1;
    for (FakeProcess *process = machine; process < machine + PROCESSES; process++) {
        process->used_ids = 1;
        live_a_little(process, &seed);
    }
    const Snapshot *snapshot = take_snapshot(&scan, &reader, NULL);
    // Its clock stands still, so this must never be seen.
    FILE *unread = rewrite(&machine[0], 0, "schedstat");
    fputs("999999999999 0 1\n", unread);
    fclose(unread);
    for (int round = 0; round < ROUNDS; round++) {
        live_a_little(&machine[1 + roll(&seed, PROCESSES - 1)], &seed);
        snapshot = take_snapshot(&scan, &reader, snapshot);
        for (const FakeProcess *process = machine; process < machine + PROCESSES; process++) {
            expect_rows_of(process, snapshot);
        }
    }
    snapshot_release(snapshot);
    ledger_free(scan.ledger);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_follow_threads_that_start_run_and_end_and_a_sleeper_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
