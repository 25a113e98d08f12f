// The one histogram of durations, as BPF programs and usetop both see it.
//
// Each power of two of microseconds is an octave, shown as one bar. An octave has 16 equal steps,
// so a percentile is within 3% of the middle of its step. The first octave covers 0 to 250 ns, and
// the last step all that is longer than 260 s.
#pragma once

#include <linux/types.h>

enum {
    HISTOGRAM_STEP_BITS = 4,
    HISTOGRAM_STEPS_PER_OCTAVE = 1 << HISTOGRAM_STEP_BITS,
    HISTOGRAM_OCTAVES = 31, // with one more, a map's entry would not fit a page
    HISTOGRAM_STEPS = HISTOGRAM_OCTAVES * HISTOGRAM_STEPS_PER_OCTAVE,
    HISTOGRAM_GRAINS_PER_MICROSECOND = 64, // a grain is the finest step
};

// It starts zeroed.
typedef struct Histogram {
    __aligned_u64 total_nanoseconds; // as atomic additions need, also on i386
    __u64 longest_nanoseconds;
    __u64 shortest_inverted; // so that zero means none yet
    __u64 counts[HISTOGRAM_STEPS];
} Histogram;

// Hides a number's origin from the compiler, which then cannot rewrite what is done with it.
static inline __u64 histogram_opaque(__u64 number)
{
    __asm__ volatile("" : "+r"(number));
    return number;
}

// BPF has no instruction for this. With branches, the verifier of Linux 6.1 follows impossible
// ones and refuses the program.
static inline __u64 histogram_highest_bit(__u64 number)
{
    __u64 bit = 0;
    for (__u64 width = 32; width > 0; width /= 2) {
        const __u64 shift = histogram_opaque(histogram_opaque(-(number >> width)) >> 63) * width;
        number >>= shift;
        bit += shift;
    }
    return bit;
}

static inline __u64 histogram_step_of(__u64 nanoseconds)
{
    const __u64 grains = nanoseconds * HISTOGRAM_GRAINS_PER_MICROSECOND / 1000;
    const __u64 shift =
        histogram_highest_bit(grains | HISTOGRAM_STEPS_PER_OCTAVE) - HISTOGRAM_STEP_BITS;
    // The verifier must see the bound on the very register that is used.
    const __u64 step = histogram_opaque(shift * HISTOGRAM_STEPS_PER_OCTAVE + (grains >> shift));
    return step < HISTOGRAM_STEPS ? step : HISTOGRAM_STEPS - 1;
}

// Several CPUs may add at once. Counts and the total stay exact; of two new extremes in the same
// instant, either may stay.
static inline void histogram_add(Histogram *histogram, __u64 nanoseconds)
{
    if (nanoseconds > histogram->longest_nanoseconds) {
        histogram->longest_nanoseconds = nanoseconds;
    }
    if (~nanoseconds > histogram->shortest_inverted) {
        histogram->shortest_inverted = ~nanoseconds;
    }
    __sync_fetch_and_add(&histogram->total_nanoseconds, nanoseconds);
    __sync_fetch_and_add(&histogram->counts[histogram_step_of(nanoseconds)], 1);
}
