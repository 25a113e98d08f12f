// Times as people type and read them, in the local time zone.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "history/codec/frame.h"
#include "model/sample.h"

typedef struct TimeText {
    char text[32];
} TimeText;

// "2027-01-01 03:12:05"
TimeText time_text(int64_t wall_nanoseconds);
// "2027-01-01"
TimeText date_text(int64_t wall_nanoseconds);
// "01-01"
TimeText day_text(int64_t wall_nanoseconds);
// "03:12:05"
TimeText clock_text(int64_t wall_nanoseconds);
// "CET"
TimeText zone_text(int64_t wall_nanoseconds);

bool is_one_day(TimeRange period);
bool is_today(int64_t wall_nanoseconds);
// "2027-01-01 03:00:00 to 04:00:00"
void append_period(Buffer *out, TimeRange period);

// The sample's interval on the wall clock.
TimeRange sample_period(const Sample *sample);

// What a typed time is relative to.
typedef struct TimeSetting {
    int64_t now_nanoseconds; // "now", "today", "yesterday", "15m ago"
    TimeRange recorded;      // "03:12" is the latest one in it, and "-15m" counts from its end
    bool is_end_unknown;
    bool counts_from_now; // "03:12" is the latest one up to now, and a sign counts from now
    // The start of the period whose end is being typed: "+10m" counts from it, and "03:20" is the
    // next one after it. Without one, "+10m" counts from the start of the recording.
    bool has_start;
    int64_t start_nanoseconds;
    int64_t boot_nanoseconds; // "[ 1234.5]" counts from it; 0 where it is unknown
} TimeSetting;

// Whether it counts from the boot, as "[ 1234.567890]" in dmesg does. Takes NULL.
bool is_time_since_boot(const char *text);
// When that moment's machine booted, or 0.
int64_t boot_nanoseconds_of(const Moment *moment);

// Gives all that the text covers: a date is a whole day, and "03:12:05" a whole second.
bool time_parse(const char *text, const TimeSetting *setting, TimeRange *meant, Error *error);

// Reads --from and --to, either of which may be NULL for no limit.
bool period_parse(const char *from, const char *to, TimeSetting setting, TimeRange *period,
                  Error *error);
