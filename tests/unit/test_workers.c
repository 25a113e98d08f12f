#include "base/allocate.h"
#include "base/clock.h"
#include "collectors/reading/workers.h"
#include "tests/unit/support/expect.h"

#include <semaphore.h>
#include <stdlib.h>

static const int64_t ample_nanoseconds = 20 * NANOSECONDS_PER_SECOND;

typedef struct Doubling {
    WorkItem work;
    int number;
    sem_t *gate; // it hangs until this opens
} Doubling;

static void run_doubling(WorkItem *work)
{
    Doubling *doubling = (Doubling *)work;
    while (doubling->gate != NULL && sem_wait(doubling->gate) != 0) {
    }
    doubling->number *= 2;
}

static void submit(Workers *workers, int number, sem_t *gate)
{
    Doubling *doubling = NEW(Doubling);
    *doubling = (Doubling){{run_doubling}, number, gate};
    workers_submit(workers, &doubling->work);
}

static int sum_of_finished(Workers *workers)
{
    int sum = 0;
    for (WorkItem *work; (work = workers_take(workers)) != NULL; free(work)) {
        sum += ((Doubling *)work)->number;
    }
    return sum;
}

static int sum_of_next_finished(Workers *workers)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + ample_nanoseconds;
    int sum = 0;
    while (sum == 0 && clock_monotonic_nanoseconds() < deadline) {
        workers_wait(workers, NANOSECONDS_PER_MILLISECOND);
        sum = sum_of_finished(workers);
    }
    return sum;
}

TEST(a_wait_ends_with_its_work)
{
    Workers *workers = workers_new();
    for (int number = 1; number <= 100; number++) {
        submit(workers, number, NULL);
    }
    workers_wait(workers, ample_nanoseconds);
    assert_int_equal(sum_of_finished(workers), 10100);
    workers_free(workers);
}

TEST(one_that_hangs_holds_up_no_other_and_arrives_later)
{
    static sem_t gate;
    sem_init(&gate, 0, 0);
    Workers *workers = workers_new();
    submit(workers, 500, &gate);
    submit(workers, 1, NULL);
    assert_int_equal(sum_of_next_finished(workers), 2);
    submit(workers, 2, NULL);
    workers_wait(workers, ample_nanoseconds);
    assert_int_equal(sum_of_finished(workers), 4);
    sem_post(&gate);
    assert_int_equal(sum_of_next_finished(workers), 1000);
    workers_free(workers);
}

TEST(closing_does_not_wait_for_one_that_hangs)
{
    static sem_t gate;
    sem_init(&gate, 0, 0);
    Workers *workers = workers_new();
    submit(workers, 1, &gate);
    workers_wait(workers, NANOSECONDS_PER_MILLISECOND);
    assert_null(workers_take(workers));
    workers_free(workers);
    sem_post(&gate);
}

static sem_t discarded;

static void discard_doubling(WorkItem *work)
{
    free(work);
    sem_post(&discarded);
}

TEST(what_nobody_takes_is_discarded_whether_it_waits_hangs_or_has_finished)
{
    static sem_t gate;
    sem_init(&gate, 0, 0);
    sem_init(&discarded, 0, 0);
    sem_t *const gates[] = {NULL, &gate, NULL};
    Workers *workers = workers_new();
    for (size_t index = 0; index < LENGTH_OF(gates); index++) {
        workers_wait(workers, 10 * NANOSECONDS_PER_MILLISECOND);
        Doubling *doubling = NEW(Doubling);
        *doubling = (Doubling){{run_doubling, discard_doubling}, 1, gates[index]};
        workers_submit(workers, &doubling->work);
    }
    workers_free(workers);
    sem_post(&gate);
    const struct timespec until =
        timespec_from_nanoseconds(clock_wall_nanoseconds() + ample_nanoseconds);
    for (size_t index = 0; index < LENGTH_OF(gates); index++) {
        assert_int_equal(sem_timedwait(&discarded, &until), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_ends_with_its_work),
        cmocka_unit_test(one_that_hangs_holds_up_no_other_and_arrives_later),
        cmocka_unit_test(closing_does_not_wait_for_one_that_hangs),
        cmocka_unit_test(what_nobody_takes_is_discarded_whether_it_waits_hangs_or_has_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
