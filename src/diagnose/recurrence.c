#include "diagnose/recurrence.h"

#include "model/evaluate.h"

#include <stdlib.h>

constexpr size_t LEAST_REGULAR_BURSTS = 3;
constexpr size_t LEAST_IRREGULAR_BURSTS = 5;
constexpr size_t LEAST_BUCKETS = 2 * LEAST_REGULAR_BURSTS - 1;

// A burst that is split between two buckets has half its height in one of them.
static const double LEAST_PART_OF_PEAK = 0.35;
// So much of the time, at least, lies between bursts.
static const double QUIET_PART = 0.15;
// Even gaps differ by less than this part, and half a bucket.
static const double GAP_TOLERANCE = 0.2;
// They have stopped after so many periods without a new one.
static const double MOST_PERIODS_AGO = 1.75;

static Bucket bucket_aged(const Series *series, size_t age)
{
    return age < series->buckets.count ? series->buckets.items[series->buckets.count - 1 - age]
                                       : (Bucket){};
}

static double value_aged(const Series *series, size_t age)
{
    return bucket_mean(bucket_aged(series, age));
}

static double seconds_of_newest(const Series *series, size_t count)
{
    double seconds = 0;
    for (size_t age = 0; age < count; age++) {
        seconds += bucket_aged(series, age).seconds;
    }
    return seconds;
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

typedef struct Levels {
    double floor;
    double peak;
} Levels;

// Of the newest `count` buckets. The peak is one that several reach, so that no lone spike sets it.
static Levels levels_of(const Series *series, size_t count)
{
    ARRAY_OF(double) values = {};
    for (size_t age = 0; age < count; age++) {
        if (!isnan(value_aged(series, age))) {
            ARRAY_PUSH(&values, value_aged(series, age));
        }
    }
    Levels levels = {NAN, NAN};
    if (values.count >= LEAST_BUCKETS) {
        ARRAY_SORT(&values, compare_values);
        levels = (Levels){values.items[(size_t)(QUIET_PART * (double)values.count)],
                          values.items[values.count - LEAST_REGULAR_BURSTS]};
    }
    free(values.items);
    return levels;
}

// The bucket on either side may hold a sliver of it.
static Burst weigh_burst(const Series *series, size_t newest_age, size_t oldest_age, double floor)
{
    Burst burst = {newest_age, oldest_age};
    const size_t first_age = newest_age - (newest_age > 0);
    double ago_seconds = seconds_of_newest(series, first_age);
    for (size_t age = first_age; age <= oldest_age + 1; age++) {
        const Bucket bucket = bucket_aged(series, age);
        const double area = fmax(0, bucket_mean(bucket) - floor) * bucket.seconds;
        burst.area += area;
        burst.ago_seconds += area * (ago_seconds + bucket.seconds / 2);
        ago_seconds += bucket.seconds;
    }
    burst.ago_seconds /= burst.area;
    return burst;
}

static Recurrence find_bursts(const Series *series, size_t count, double least_rise)
{
    const Levels levels = levels_of(series, count);
    const double threshold =
        levels.floor + fmax(least_rise, LEAST_PART_OF_PEAK * (levels.peak - levels.floor));
    Recurrence found = {.floor = levels.floor};
    for (size_t age = 0; age < count; age++) {
        if (value_aged(series, age) >= threshold) {
            const size_t newest_age = age;
            while (age + 1 < count && value_aged(series, age + 1) >= threshold) {
                age++;
            }
            ARRAY_PUSH(&found.bursts, weigh_burst(series, newest_age, age, levels.floor));
        }
    }
    return found;
}

static double mean_gap_seconds(const Burst bursts[], size_t count)
{
    return (bursts[count - 1].ago_seconds - bursts[0].ago_seconds) / (double)(count - 1);
}

// How many of the newest follow each other at even gaps.
static size_t count_regular(const Recurrence *found, double bucket_seconds)
{
    const Burst *bursts = found->bursts.items;
    size_t count = MIN(found->bursts.count, (size_t)2);
    for (; count < found->bursts.count; count++) {
        const double usual = mean_gap_seconds(bursts, count);
        const double gap = bursts[count].ago_seconds - bursts[count - 1].ago_seconds;
        if (fabs(gap - usual) > GAP_TOLERANCE * usual + bucket_seconds / 2) {
            break;
        }
    }
    return count;
}

static void summarise(Recurrence *found, const Series *series)
{
    const Burst *bursts = found->bursts.items;
    const size_t count = found->bursts.count;
    // The centre of one that an end of the series cuts off lies elsewhere.
    const size_t newest = bursts[0].newest_age == 0;
    const size_t whole =
        count - newest - (bursts[count - 1].oldest_age + 1 == series->buckets.count);
    found->period_seconds =
        whole > 1 ? mean_gap_seconds(bursts + newest, whole) : mean_gap_seconds(bursts, count);
    for (size_t index = 0; index < count; index++) {
        found->area += bursts[index].area / (double)count;
    }
    found->span_buckets = MIN(bursts[count - 1].oldest_age + 2, series->buckets.count);
    found->span_seconds = seconds_of_newest(series, found->span_buckets);
}

// They have neither stopped nor run together into a steady load.
static bool goes_on(const Recurrence *found, const Series *series)
{
    return seconds_of_newest(series, found->bursts.items[0].oldest_age + 1) <=
           MOST_PERIODS_AGO * found->period_seconds;
}

static Recurrence find_among_newest(const Series *series, size_t count, double least_rise)
{
    Recurrence found = find_bursts(series, count, least_rise);
    const size_t regular = count_regular(&found, bucket_aged(series, 0).seconds);
    found.is_regular = regular >= LEAST_REGULAR_BURSTS &&
                       (2 * regular > found.bursts.count || regular >= LEAST_IRREGULAR_BURSTS);
    if (found.is_regular) {
        found.bursts.count = regular;
    }
    if (found.is_regular || found.bursts.count >= LEAST_IRREGULAR_BURSTS) {
        summarise(&found, series);
        if (goes_on(&found, series)) {
            return found;
        }
    }
    recurrence_free(&found);
    return found;
}

// The floor may have been another before the bursts began, so it tries ever shorter pasts.
Recurrence recurrence_find(const Series *series, double least_rise)
{
    const Bucket whole = series_whole(series);
    Recurrence found = {};
    if (bucket_highest(whole) - bucket_lowest(whole) >= least_rise) {
        for (size_t count = series->buckets.count;
             count >= LEAST_BUCKETS && found.bursts.count == 0; count = count * 2 / 3) {
            found = find_among_newest(series, count, least_rise);
        }
    }
    return found;
}

void recurrence_free(Recurrence *recurrence)
{
    free(recurrence->bursts.items);
    *recurrence = (Recurrence){};
}

static Bucket joined(const Series *series, size_t newest_age, size_t past_age)
{
    Bucket whole = {};
    for (size_t age = newest_age; age < past_age; age++) {
        const Bucket bucket = bucket_aged(series, age);
        bucket_join(&whole, bucket_of(known_or_zero(bucket_mean(bucket)), bucket.seconds));
    }
    return whole;
}

// Each burst is held against the quiet on both its sides, so that a load which merely began or
// ended meanwhile does not seem to go with them.
Accompaniment recurrence_compare(const Recurrence *recurrence, const Series *other)
{
    const Burst *bursts = recurrence->bursts.items;
    const size_t count = recurrence->bursts.count;
    Accompaniment result = {};
    for (size_t index = 0; index < count; index++) {
        const Burst *burst = &bursts[index];
        const Bucket during = joined(other, burst->newest_age, burst->oldest_age + 1);
        const Bucket after =
            joined(other, index > 0 ? bursts[index - 1].oldest_age + 1 : 0, burst->newest_age);
        const Bucket before =
            joined(other, burst->oldest_age + 1,
                   index + 1 < count ? bursts[index + 1].newest_age : recurrence->span_buckets);
        const double rise = bucket_mean(during) - fmax(bucket_mean(before), bucket_mean(after));
        if (rise > LEAST_PART_OF_PEAK * bucket_mean(during)) {
            result.area += rise * during.seconds / (double)count;
            result.with_count++;
        }
    }
    return result;
}
