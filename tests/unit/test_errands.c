#include "base/allocate.h"
#include "base/clock.h"
#include "collectors/reading/errands.h"
#include "tests/unit/support/expect.h"

#include <semaphore.h>
#include <stdlib.h>

static const int64_t ample_nanoseconds = 20 * NANOSECONDS_PER_SECOND;

typedef struct Doubling {
    Errand errand;
    int number;
    sem_t *gate; // it hangs until this opens
} Doubling;

static void run_doubling(Errand *errand)
{
    Doubling *doubling = (Doubling *)errand;
    while (doubling->gate != NULL && sem_wait(doubling->gate) != 0) {
    }
    doubling->number *= 2;
}

static void submit(Errands *errands, int number, sem_t *gate)
{
    Doubling *doubling = NEW(Doubling);
    *doubling = (Doubling){{run_doubling}, number, gate};
    errands_submit(errands, &doubling->errand);
}

static int sum_of_finished(Errands *errands)
{
    int sum = 0;
    for (Errand *errand; (errand = errands_take(errands)) != NULL; free(errand)) {
        sum += ((Doubling *)errand)->number;
    }
    return sum;
}

static int sum_of_next_finished(Errands *errands)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + ample_nanoseconds;
    int sum = 0;
    while (sum == 0 && clock_monotonic_nanoseconds() < deadline) {
        errands_wait(errands, NANOSECONDS_PER_MILLISECOND);
        sum = sum_of_finished(errands);
    }
    return sum;
}

TEST(a_wait_ends_with_its_errands)
{
    Errands *errands = errands_new();
    for (int number = 1; number <= 100; number++) {
        submit(errands, number, NULL);
    }
    errands_wait(errands, ample_nanoseconds);
    assert_int_equal(sum_of_finished(errands), 10100);
    errands_free(errands);
}

TEST(one_that_hangs_holds_up_no_other_and_arrives_later)
{
    static sem_t gate;
    sem_init(&gate, 0, 0);
    Errands *errands = errands_new();
    submit(errands, 500, &gate);
    submit(errands, 1, NULL);
    assert_int_equal(sum_of_next_finished(errands), 2);
    submit(errands, 2, NULL);
    errands_wait(errands, ample_nanoseconds);
    assert_int_equal(sum_of_finished(errands), 4);
    sem_post(&gate);
    assert_int_equal(sum_of_next_finished(errands), 1000);
    errands_free(errands);
}

TEST(closing_does_not_wait_for_one_that_hangs)
{
    static sem_t gate;
    sem_init(&gate, 0, 0);
    Errands *errands = errands_new();
    submit(errands, 1, &gate);
    errands_wait(errands, NANOSECONDS_PER_MILLISECOND);
    assert_null(errands_take(errands));
    errands_free(errands);
    sem_post(&gate);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_ends_with_its_errands),
        cmocka_unit_test(one_that_hangs_holds_up_no_other_and_arrives_later),
        cmocka_unit_test(closing_does_not_wait_for_one_that_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
