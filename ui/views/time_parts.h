// The parts of a local time.
#pragma once

#include "history/times.h"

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
