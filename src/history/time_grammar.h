// The forms in which people type times and programs print them. Each function takes a whole text
// in lower case, and returns whether it has that form.
#pragma once

#include "history/times.h"

#include <time.h>

// A date and a time of day, as far as they were typed.
typedef struct Typed {
    struct tm fields;
    bool has_date;
    bool lacks_year; // as the date in syslog does
    bool has_time;
    bool has_zone;
    int zone_seconds; // east of UTC
    Span zone_name;   // still to be looked up, unless it `has_zone`
    int64_t fraction_nanoseconds;
    int64_t precision_nanoseconds;
} Typed;

bool parse_date_and_time(Span rest, int64_t now_nanoseconds, Typed *typed);
// "-15m", "now-1h", "2 hours ago"
bool parse_relative(Span rest, const TimeSetting *setting, int64_t *instant);
// "@1800000000" as date(1) takes it, or without the @ as logs have it, also in milliseconds.
bool parse_epoch(Span rest, TimeRange *meant);
// "1234.567890", which journalctl may follow with "<0.000123>". The range counts from the boot.
bool parse_since_boot(Span rest, TimeRange *meant);
// "15m", "1.5h", "1h30m", "2 hours"
bool parse_duration(Span rest, int64_t *nanoseconds);
