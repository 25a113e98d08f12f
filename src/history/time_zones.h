// Time zones: the local one, and those that dates in logs name.
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

struct tm local_fields(int64_t wall_nanoseconds);

// How far east of UTC an abbreviation such as "cet" is, at about that time.
bool zone_seconds_of(Span name, int64_t nearby_nanoseconds, int *seconds, Error *error);
