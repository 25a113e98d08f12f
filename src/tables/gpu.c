#include "tables/gpu.h"

#include "model/evaluate.h"
#include "tables/define.h"

bool take_pci_address(Span *rest, uint64_t *address)
{
    uint64_t domain = 0;
    uint64_t bus = 0;
    uint64_t device = 0;
    uint64_t function = 0;
    if (!span_take_hex(rest, &domain) || !span_take_prefix(rest, ":") ||
        !span_take_hex(rest, &bus) || !span_take_prefix(rest, ":") ||
        !span_take_hex(rest, &device) ||
        (span_take_prefix(rest, ".") && !span_take_hex(rest, &function))) {
        return false;
    }
    *address = domain << 16 | bus << 8 | device << 3 | function;
    return true;
}

static double busy_share(const Reading *reading, const Field *)
{
    const double share =
        divide(reading_delta(reading, GPU_BUSY_TIME), reading_delta(reading, GPU_WATCHED_TIME));
    return isnan(share) ? reading_current(reading, GPU_BUSY) : share;
}

static const char *throttle_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {"none", "power", "hardware", "heat"};
    return reading_choice(reading, GPU_THROTTLE, names, LENGTH_OF(names));
}

// A GPU may count only some of these.
static double all_errors(const Reading *reading, const Field *)
{
    const double memory_errors = reading_delta(reading, GPU_CORRECTED_ERRORS) +
                                 reading_delta(reading, GPU_UNCORRECTED_ERRORS);
    const double faults = reading_delta(reading, GPU_XID_ERRORS);
    return isnan(memory_errors) ? faults : memory_errors + known_or_zero(faults);
}

DEFINE_TABLE(gpu, GPU_COLUMNS, GPU_FIELDS, .help = "Each GPU.", .source = "/sys/class/drm, NVML",
             .falls_when_remade = true);

DEFINE_TABLE(gpu_user, GPU_USER_COLUMNS, GPU_USER_FIELDS,
             .help = "What each process uses of each GPU.", .source = "/proc/PID/fdinfo, NVML",
             .falls_when_remade = true);
