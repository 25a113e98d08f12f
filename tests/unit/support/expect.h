// cmocka with the headers that it needs, and what it lacks.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef __clang_analyzer__
// cmocka does not tell the analyzer that a failed assertion ends the test.
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) != NULL ? (void)0 : __builtin_trap())
#endif

// Declares a test that takes no state.
#define TEST(name) static void name(void **)

// Equal but for rounding; an unknown number equals only another.
#define assert_number(actual, expected) expect_number(actual, expected, #actual, __FILE__, __LINE__)
#define assert_unknown(actual) assert_number(actual, NAN)

static inline void expect_number(double actual, double expected, const char *expression,
                                 const char *file, int line)
{
    if (isnan(expected) ? !isnan(actual) : !(fabs(actual - expected) <= 1e-9 * fabs(expected))) {
        fail_msg("%s:%d: %s is %.12g, not %.12g", file, line, expression, actual, expected);
    }
}

// Seeded numbers from 0 to `limit` - 1, the same everywhere.
static inline uint64_t roll(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed ^ *seed >> 33) % limit;
}
