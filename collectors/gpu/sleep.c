#include "collectors/gpu/sleep.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"

// Drivers wait some five to ten idle seconds.
static constexpr int64_t rest_nanoseconds = 15 * NANOSECONDS_PER_SECOND;

// "suspended" or "suspending".
bool gpu_is_asleep(KernelFiles *files, const char *device)
{
    Span text;
    return kernel_read(files, &text, "%s/power/runtime_status", device) &&
           span_starts_with(text, "suspend");
}

int64_t gpu_rest_end(const Collection *collection, const char *device)
{
    Span control;
    uint64_t slept_milliseconds = 0;
    const bool can_sleep = kernel_read(collection->files, &control, "%s/power/control", device) &&
                           span_starts_with(control, "auto") &&
                           kernel_read_number(collection->files, &slept_milliseconds,
                                              "%s/power/runtime_suspended_time", device) &&
                           slept_milliseconds > 0;
    return can_sleep ? collection->moment->uptime_nanoseconds + rest_nanoseconds : 0;
}
