// Spends 60%, 30% and 10% of its time in three functions that keep no frame pointer.
//   shares SECONDS [THREADS]   runs for that much CPU time, so that a busy machine takes no samples
//                              away; and so do as many more threads, named "worker"
#ifdef __clang__
#define APART __attribute__((noinline, aligned(64), disable_tail_calls))
#else
#pragma GCC optimize("O2", "omit-frame-pointer", "no-optimize-sibling-calls")
#define APART __attribute__((noinline, aligned(64)))
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MULTIPLIER ((unsigned long)6364136223846793005U)

// One loop for all three, so that a turn costs the same in each. The seed keeps them distinct.
#define SPIN(turns, seed)                                  \
    unsigned long state = (seed);                          \
    for (unsigned long turn = 0; turn < (turns); turn++) { \
        state = state * MULTIPLIER + 1;                    \
        __asm__ volatile("" : "+r"(state));                \
    }

enum { ROUNDS_BETWEEN_LOOKS = 100 }; // at the clock, which takes a system call

static double work_seconds;

APART static void sixty(unsigned long turns){SPIN(6 * turns, 60)}

APART static void thirty(unsigned long turns){SPIN(3 * turns, 30)}

APART static void ten(unsigned long turns){SPIN(turns, 10)}

APART static void forty(unsigned long turns)
{
    thirty(turns);
    ten(turns);
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

APART static void *work(void *unused)
{
    const double end_seconds = cpu_seconds() + work_seconds;
    unsigned seed = 1;
    for (unsigned round = 1; round % ROUNDS_BETWEEN_LOOKS != 0 || cpu_seconds() < end_seconds;
         round++) {
        // Rounds of one length could keep step with the samples.
        const unsigned long turns = 5000 + (unsigned long)rand_r(&seed) % 10000;
        sixty(turns);
        forty(turns);
    }
    return unused;
}

int main(int count, char *words[])
{
    if (count < 2) {
        fputs("usage: shares SECONDS [THREADS]\n", stderr);
        return 2;
    }
    work_seconds = strtod(words[1], NULL);
    for (long left = count > 2 ? strtol(words[2], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) == 0) {
            pthread_setname_np(thread, "worker");
        }
    }
    puts("running");
    fflush(stdout);
    work(NULL);
    return 0;
}
