#include "diagnose/storage/steady.h"

#include "diagnose/parties.h"
#include "tables/disk.h"
#include "tables/finding.h"
#include "tables/task.h"

static const double LOOK_BACK_SECONDS = 60;
// New load of this part of the whole is what has tipped the disk over.
static const double LEAST_NEW_PART = 0.25;
// Figures within this factor are the same.
static const double STEADY_FACTOR = 1.25;
// One with less than this part of the load is not named anyway.
static const double LEAST_PART = 0.05;

static Series past_of(const Inquiry *inquiry, const Reading *row, const Field *field)
{
    return window_series(inquiry->window, row, field,
                         window_count_within(inquiry->window, LOOK_BACK_SECONDS));
}

static double value_at(const Series *series, size_t index)
{
    return known_or_zero(bucket_mean(series_at(series, index)));
}

// The mean over the intervals in which the queue was less than half as long. NAN without any.
// Frees the values.
static double while_at_ease(const Inquiry *inquiry, const Reading *disk, Series *values)
{
    Series queues = past_of(inquiry, disk, &disk_queue_length);
    Bucket usual = {};
    for (size_t index = 0; index < queues.buckets.count; index++) {
        if (2 * bucket_mean(series_at(&queues, index)) < reading_number(disk, &disk_queue_length)) {
            bucket_join(&usual, series_at(values, index));
        }
    }
    series_free(&queues);
    series_free(values);
    return bucket_mean(usual);
}

// What the disk did not carry went elsewhere, or stayed in the cache.
static double usual_bytes_of(const Inquiry *inquiry, const Reading *disk, const Reading *process)
{
    Series reads = past_of(inquiry, process, &task_read_bytes_per_s);
    Series writes = past_of(inquiry, process, &task_write_bytes_per_s);
    Series carried = past_of(inquiry, disk, &disk_io_bytes_per_s);
    Series own = {};
    for (size_t index = 0; index < carried.buckets.count; index++) {
        const double bytes = value_at(&reads, index) + value_at(&writes, index);
        series_add(&own, fmin(bytes, value_at(&carried, index)),
                   series_at(&carried, index).seconds);
    }
    series_free(&reads);
    series_free(&writes);
    series_free(&carried);
    return while_at_ease(inquiry, disk, &own);
}

static double amount_of(const Tally *tally, const Reading *process)
{
    double amount = 0;
    for (size_t index = 0; index < tally->entries.count; index++) {
        const Leader *entry = &tally->entries.items[index];
        amount += key_equals(entry->reading->now->key, process->now->key) ? entry->score : 0;
    }
    return amount;
}

// Once the time of ease is too long ago, one that has been a victim stays one.
static bool is_steady(const Inquiry *inquiry, const Reading *disk, const Reading *process,
                      double bytes_now)
{
    const double usual = usual_bytes_of(inquiry, disk, process);
    if (!isnan(usual)) {
        return usual > 0 && usual * STEADY_FACTOR >= bytes_now;
    }
    const Episode *episode = episode_about(inquiry->episodes, KIND_DISK_SATURATED, disk);
    return episode != NULL && parties_include_pid(row_children(episode->latest, FINDING_VICTIMS),
                                                  row_signed(process->now, TASK_PID));
}

static bool has_fallen(const Inquiry *inquiry, const Reading *disk, const Field *rate)
{
    Series past = past_of(inquiry, disk, rate);
    return reading_number(disk, rate) * STEADY_FACTOR < while_at_ease(inquiry, disk, &past);
}

static void tell_of_slower_disk(Finding *finding)
{
    finding->is_inferred = true;
    buffer_append_string(&finding->summary, " Its load has not grown, so it has probably become "
                                            "slower itself.");
    finding_advise(finding, "Check the device, and a cloud volume's burst credits.");
}

bool spare_steady_users(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                        Tally *suspects, const Tally *bytes)
{
    tally_settle(suspects);
    Tally rest = {.total = suspects->total, .is_inferred = suspects->is_inferred};
    double new_amount = suspects->total;
    for (size_t index = 0; index < suspects->entries.count; index++) {
        const Leader user = suspects->entries.items[index];
        if (user.score >= LEAST_PART * suspects->total &&
            is_steady(inquiry, disk, user.reading, amount_of(bytes, user.reading))) {
            new_amount -= user.score;
        } else {
            ARRAY_PUSH(&rest.entries, user);
        }
    }
    if (new_amount >= LEAST_NEW_PART * suspects->total) {
        tally_free(suspects);
        *suspects = rest;
        return false;
    }
    tally_free(&rest);
    const bool is_slower = has_fallen(inquiry, disk, &disk_io_bytes_per_s) &&
                           has_fallen(inquiry, disk, &disk_requests_per_s);
    if (is_slower) {
        tally_free(suspects);
        tell_of_slower_disk(finding);
    }
    return is_slower;
}
