// From the scheduler's events to slices and waits.
#pragma once

#include "collectors/probes/timeline/event_log.h"

// It puts the log in the order of time. Release with schedule_free().
Schedule schedule_retrace(EventLog *log);
