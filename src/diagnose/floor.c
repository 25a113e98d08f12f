#include "diagnose/floor.h"

#include <string.h>

static constexpr size_t HISTORY_BUCKETS = 32;
// Each third of the time must bring this part of the rise: one leap is no trend. A fall that takes
// back this part of a rise ends a tooth.
static constexpr double LEAST_STEP = 0.2;
// Below an earlier peak, a rise may be the next tooth of a saw, unless it has lasted this long.
static constexpr double LONGEST_TOOTH_SECONDS = 3600;
// Nor does a peak hide a rise that has lasted this long, and for this part of all that is known.
static constexpr double LONG_RISE_SECONDS = 300;
static constexpr double LONG_RISE_PART = 0.75;
// How often a figure is judged while it is below its peak.
static constexpr double JUDGING_SECONDS = 10;
// A rise so many times as long or as high as the teeth before it is no tooth.
static constexpr double OUTGROWN = 2;

double rise_of_floor(const Series *series, double seconds)
{
    const double end = series_seconds(series);
    const double third = fmin(seconds, end) / 3;
    const Bucket first = series_between(series, end - 3 * third, end - 2 * third);
    const Bucket middle = series_between(series, end - 2 * third, end - third);
    const Bucket last = series_between(series, end - third, end);
    const double rise = bucket_lowest(last) - bucket_lowest(first);
    const double least_step = fmin(fmin(bucket_lowest(middle) - bucket_lowest(first),
                                        bucket_lowest(last) - bucket_lowest(middle)),
                                   bucket_highest(last) - bucket_highest(middle));
    if (!(rise > 0 && least_step >= LEAST_STEP * rise)) {
        return 0;
    }
    // Means tell the rate more exactly, but only the floor's part of it counts.
    return fmin(bucket_mean(last) - bucket_mean(first), 1.5 * rise) / (2 * third);
}

static void follow_teeth(FloorHistory *history, double level)
{
    const Trough here = {history->seconds, level};
    Trough *last = &history->troughs[history->trough_count > 0 ? history->trough_count - 1 : 0];
    const double height = history->tooth_top - last->level;
    if (history->trough_count == 0 || (height <= 0 && level < last->level)) {
        history->trough_count += history->trough_count == 0;
        *last = here;
        history->tooth_top = level;
    } else if (level >= history->tooth_top) {
        history->tooth_top = level;
    } else if (history->tooth_top - level >= LEAST_STEP * height) {
        // The history began anywhere on a tooth, which stands in only until there are two troughs.
        if (history->trough_count == MAX_TROUGHS || ++history->tooth_count == 2) {
            memmove(history->troughs, history->troughs + 1,
                    --history->trough_count * sizeof(Trough));
        }
        history->troughs[history->trough_count++] = here;
        history->last_tooth_height = height;
        history->tooth_top = level;
    }
}

void floor_history_add(FloorHistory *history, double level, double seconds, double rest_seconds)
{
    history->levels.most_buckets = HISTORY_BUCKETS;
    series_add(&history->levels, history->latest, rest_seconds);
    series_add(&history->levels, level, seconds);
    history->seconds += rest_seconds + seconds;
    history->latest = level;
    history->rest_seconds = rest_seconds + seconds;
    follow_teeth(history, level);
}

void floor_history_free(FloorHistory *history)
{
    series_free(&history->levels);
}

bool floor_may_rise(const FloorHistory *history, double least_gain, double unjudged_seconds)
{
    const Bucket life = series_whole(&history->levels);
    return history->levels.buckets.count >= 3 && history->latest - life.lowest >= least_gain &&
           (history->latest >= life.highest ||
            (life.seconds >= LONG_RISE_SECONDS && unjudged_seconds >= JUDGING_SECONDS));
}

// The teeth that a figure keeps making. All is 0 for one that makes none.
typedef struct Saw {
    double seconds; // from the first trough that is known to the last
    double tooth_seconds;
    double floor_per_second;
    double last_trough;
} Saw;

static Saw saw_of(const FloorHistory *history)
{
    if (history->trough_count < 2) {
        return (Saw){};
    }
    const Trough first = history->troughs[0];
    const Trough last = history->troughs[history->trough_count - 1];
    const double seconds = last.at_seconds - first.at_seconds;
    const double tooth_seconds = seconds / (double)(history->trough_count - 1);
    if (history->seconds - last.at_seconds > OUTGROWN * tooth_seconds ||
        history->tooth_top - last.level > OUTGROWN * history->last_tooth_height) {
        return (Saw){};
    }
    return (Saw){seconds, tooth_seconds, (last.level - first.level) / seconds, last.level};
}

// The rate over so many seconds, or 0. The slope of a tooth says nothing of the floor below it, so
// over a few teeth only the troughs count.
static double rate_over(const FloorHistory *history, const Saw *saw, double seconds,
                        double least_gain)
{
    const Series *series = &history->levels;
    double rate = rise_of_floor(series, seconds);
    if (saw->seconds > 0 && seconds <= OUTGROWN * (saw->seconds + saw->tooth_seconds)) {
        rate = fmin(rate, saw->floor_per_second);
    }
    const double start = series_seconds(series) - seconds;
    const double earlier_peak = bucket_highest(
        series_between(series, seconds < LONGEST_TOOTH_SECONDS ? 0 : start, start + seconds / 3));
    const bool is_long = seconds >= fmax(LONG_RISE_SECONDS, LONG_RISE_PART * (start + seconds));
    if (!is_long && history->latest < earlier_peak + LEAST_STEP * rate * seconds) {
        return 0;
    }
    return rate * seconds >= least_gain ? rate : 0;
}

// The shortest time that shows a rise gives its rate, and the longest how sure it is.
Rise floor_rise(const FloorHistory *history, RiseTerms terms)
{
    const double known_seconds = series_seconds(&history->levels);
    const Saw saw = saw_of(history);
    Rise rise = {};
    double wanted = terms.least_seconds;
    while (true) {
        const double seconds = fmin(wanted, known_seconds);
        const double rate = rate_over(history, &saw, seconds, terms.least_gain);
        if (rate > 0) {
            rise.per_second = rise.seconds < terms.settled_seconds ? rate : rise.per_second;
            rise.seconds = seconds;
            rise.gain = rate * seconds;
        }
        if (wanted >= known_seconds) {
            break;
        }
        wanted = wanted < terms.settled_seconds ? terms.settled_seconds : 2 * wanted;
    }
    // A leak under a sawtooth is judged at a peak, and goes on through the fall that follows.
    const Bucket lately =
        series_between(&history->levels, known_seconds - rise.seconds / 4, known_seconds);
    rise.lowest_level =
        fmin(history->latest - rise.per_second * rise.seconds / 4, bucket_lowest(lately));
    rise.lowest_level =
        saw.seconds > 0 ? fmin(rise.lowest_level, saw.last_trough) : rise.lowest_level;
    rise.longest_pause_seconds =
        fmax(rise.seconds / 4, 1.5 * fmax(history->rest_seconds, saw.tooth_seconds));
    return rise;
}
