#include "diagnose/growth.h"

#include "base/clock.h"
#include "tables/task.h"

#include <stdlib.h>

static constexpr size_t HISTORY_BUCKETS = 32;
// Each third of the time must bring this part of the rise: one leap is no trend.
static constexpr double LEAST_STEP = 0.2;
// Below an earlier peak, a rise may be the next tooth of a saw, unless it has lasted this long.
static constexpr double LONGEST_TOOTH_SECONDS = 3600;
// Nor does a peak hide a rise that has lasted this long, and for this part of all that is known.
static constexpr double LONG_RISE_SECONDS = 300;
static constexpr double LONG_RISE_PART = 0.75;
// How often a process is judged while it is below its peak.
static constexpr double JUDGING_SECONDS = 10;

typedef struct MemoryHistory {
    Key process;
    Series own_bytes; // from its first change to its last
    double latest_bytes;
    int64_t changed_nanoseconds;
    int64_t judged_nanoseconds;
} MemoryHistory;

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

// The rate over so many seconds, if it is worth telling.
static double growth_over(const MemoryHistory *history, double seconds, const Thresholds *limit)
{
    const Series *series = &history->own_bytes;
    const double rate = rise_of_floor(series, seconds);
    const double start = series_seconds(series) - seconds;
    const double earlier_peak = bucket_highest(
        series_between(series, seconds < LONGEST_TOOTH_SECONDS ? 0 : start, start + seconds / 3));
    const bool is_long = seconds >= fmax(LONG_RISE_SECONDS, LONG_RISE_PART * (start + seconds));
    if (!is_long && history->latest_bytes < earlier_peak + LEAST_STEP * rate * seconds) {
        return 0;
    }
    return rate >= limit->growth_bytes_per_s || rate * seconds >= limit->growth_bytes ? rate : 0;
}

// The shortest time that shows growth gives its rate, and the longest how sure it is.
static GrowingProcess judge_history(const MemoryHistory *history, const Sample *sample,
                                    const Thresholds *limit)
{
    const double known_seconds = series_seconds(&history->own_bytes);
    const double least_seconds = fmax(limit->recent_seconds, 3 * sample_seconds(sample));
    GrowingProcess growing = {history->process};
    if (history->own_bytes.buckets.count < 3) {
        return growing;
    }
    double wanted = least_seconds;
    while (true) {
        const double seconds = fmin(wanted, known_seconds);
        const double rate = growth_over(history, seconds, limit);
        if (rate > 0) {
            growing.bytes_per_s =
                growing.seconds < limit->growth_seconds ? rate : growing.bytes_per_s;
            growing.seconds = seconds;
        }
        if (wanted >= known_seconds) {
            break;
        }
        wanted = wanted < limit->growth_seconds ? limit->growth_seconds : 2 * wanted;
    }
    // A leak under a sawtooth is judged at a peak, and goes on through the fall that follows.
    const Bucket lately =
        series_between(&history->own_bytes, known_seconds - growing.seconds / 4, known_seconds);
    growing.floor_bytes = fmin(history->latest_bytes - growing.bytes_per_s * growing.seconds / 4,
                               bucket_lowest(lately));
    growing.expires_nanoseconds =
        history->changed_nanoseconds + nanoseconds_from_seconds(growing.seconds / 4);
    return growing;
}

static void put_grower(Growth *growth, GrowingProcess growing)
{
    for (size_t index = 0; index < growth->growing.count; index++) {
        if (key_equals(growth->growing.items[index].process, growing.process)) {
            growth->growing.items[index] = growing;
            return;
        }
    }
    ARRAY_PUSH(&growth->growing, growing);
}

static MemoryHistory *extend_history(Growth *growth, const Reading *process, double bytes)
{
    const int64_t now = sample_moment(process->sample)->uptime_nanoseconds;
    MemoryHistory *history = key_map_get(&growth->histories, process->now->key);
    if (history == NULL) {
        history = NEW(MemoryHistory);
        *history = (MemoryHistory){process->now->key, {HISTORY_BUCKETS}};
        key_map_put(&growth->histories, history->process, history);
    } else {
        const double rest_seconds =
            seconds_from_nanoseconds(now - history->changed_nanoseconds) - process->seconds;
        series_add(&history->own_bytes, history->latest_bytes,
                   rest_seconds > process->seconds / 2 ? rest_seconds : 0);
    }
    series_add(&history->own_bytes, bytes, process->seconds);
    history->latest_bytes = bytes;
    history->changed_nanoseconds = now;
    return history;
}

static void follow_process(Growth *growth, const Reading *process, const Thresholds *limit)
{
    const double change = reading_change(process, TASK_RESIDENT) -
                          known_or_zero(reading_change(process, TASK_SHARED));
    if (isnan(change) || change == 0 || row_signed(process->now, TASK_EXITED) != 0) {
        return;
    }
    MemoryHistory *history =
        extend_history(growth, process, reading_number(process, &task_own_bytes));
    const Bucket life = series_whole(&history->own_bytes);
    const double unjudged_seconds =
        seconds_from_nanoseconds(history->changed_nanoseconds - history->judged_nanoseconds);
    const bool is_due = history->latest_bytes >= life.highest ||
                        (life.seconds >= LONG_RISE_SECONDS && unjudged_seconds >= JUDGING_SECONDS);
    if (is_due && history->latest_bytes - life.lowest >=
                      fmin(limit->growth_bytes_per_s, limit->growth_bytes)) {
        history->judged_nanoseconds = history->changed_nanoseconds;
        const GrowingProcess growing = judge_history(history, process->sample, limit);
        if (growing.bytes_per_s > 0) {
            put_grower(growth, growing);
        }
    }
}

static void free_history(void *history)
{
    series_free(&((MemoryHistory *)history)->own_bytes);
    free(history);
}

static void forget_ended_processes(Growth *growth, const Sample *sample)
{
    KeyMap kept = {};
    size_t cursor = 0;
    for (MemoryHistory *history; (history = key_map_next(&growth->histories, &cursor)) != NULL;) {
        if (sample_find(sample, &process_table, history->process) != NULL) {
            key_map_put(&kept, history->process, history);
        } else {
            free_history(history);
        }
    }
    key_map_free(&growth->histories, NULL);
    growth->histories = kept;
    growth->histories_after_sweep = kept.count;
}

static void forget_who_stopped_growing(Growth *growth, const Sample *sample)
{
    size_t kept = 0;
    for (size_t index = 0; index < growth->growing.count; index++) {
        const GrowingProcess growing = growth->growing.items[index];
        const Reading *process = sample_find(sample, &process_table, growing.process);
        if (growing.expires_nanoseconds >= sample_moment(sample)->uptime_nanoseconds &&
            reading_number(process, &task_own_bytes) >= growing.floor_bytes) {
            growth->growing.items[kept++] = growing;
        }
    }
    growth->growing.count = kept;
}

void growth_update(Growth *growth, const Sample *sample, const Thresholds *limit)
{
    const Readings *processes = sample_table(sample, &process_table);
    if (!sample_has_interval(sample)) {
        growth_clear(growth);
    }
    if (!readings_are_fresh(processes)) {
        return;
    }
    for (size_t index = 0; index < processes->moved_count; index++) {
        follow_process(growth, moved_reading(processes, index), limit);
    }
    forget_who_stopped_growing(growth, sample);
    if (growth->histories.count > 2 * growth->histories_after_sweep) {
        forget_ended_processes(growth, sample);
    }
}

void growth_clear(Growth *growth)
{
    key_map_free(&growth->histories, free_history);
    free(growth->growing.items);
    *growth = (Growth){};
}
