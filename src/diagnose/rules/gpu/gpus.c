// GPUs that are full, or are slowed down.
#include "diagnose/rules/gpu/gpu_rules.h"

// One with so little shares the machine's memory, and goes on there.
static constexpr double LEAST_OWN_MEMORY_BYTES = 2 * GIB;
static constexpr double LEAST_BUSY_PCT = 50;
// Every GPU at full work meets its power cap, and gives up some of its boost.
static constexpr double CAPPED_CLOCK_PCT = 50;

Tally tally_gpu_users(const Reading *gpu, const Field *field)
{
    const Readings *users = sample_table(gpu->sample, &gpu_user_table);
    Tally tally = {};
    for (size_t index = readings_lower_bound(users, gpu->now->key);
         index < users->count && users->items[index].now->key.major == gpu->now->key.major;
         index++) {
        const Reading *user = &users->items[index];
        const Reading *process = process_of_row(user);
        if (process != NULL) {
            tally_add(&tally, process, reading_number(user, field));
        }
    }
    return tally;
}

void name_gpu_users(Finding *finding, const Reading *gpu)
{
    Tally users = tally_gpu_users(gpu, &gpu_user_memory_bytes);
    name_victims(finding, &users);
}

static void judge_memory_use(const Inquiry *inquiry, const Reading *gpu)
{
    const double used_pct = reading_number(gpu, &gpu_memory_pct);
    if (!(used_pct >= inquiry->limit->gpu_memory_used_pct)) {
        return;
    }
    const bool is_own = reading_number(gpu, &gpu_memory_total_bytes) > LEAST_OWN_MEMORY_BYTES;
    Finding finding = finding_begin_about(
        KIND_GPU_MEMORY_FULL, is_own ? SEVERITY_WARNING : SEVERITY_NOTE, gpu, &gpu_name);
    finding.magnitude = used_pct;
    buffer_printf(&finding.summary, "GPU %s is nearly out of memory: %s of %s is in use.",
                  buffer_string(&finding.subject), FIGURE(gpu, gpu_memory_used_bytes),
                  FIGURE(gpu, gpu_memory_total_bytes));
    const double used_bytes = reading_number(gpu, &gpu_memory_used_bytes);
    Tally holders = tally_gpu_users(gpu, &gpu_user_memory_bytes);
    // What the holders in sight leave unexplained may be a larger one's.
    tally_drop_unless_explains(&holders, used_bytes);
    holders.is_inferred = 2 * holders.total < used_bytes;
    holders.total = fmax(holders.total, used_bytes);
    blame_for_share(&finding, &holders, "that");
    finding_cite(&finding, "in use", gpu, &gpu_memory_pct);
    finding_cite(&finding, "busy", gpu, &gpu_busy_pct);
    finding_advise(&finding, "Use smaller batches or another GPU. Some frameworks set nearly all "
                             "memory aside on purpose, and then only newcomers fail.");
    finding_report(inquiry, &finding);
}

// AMD's driver does not say that it throttles, only at which temperature it would.
static GpuThrottle throttle_of(const Reading *gpu)
{
    const bool is_too_hot = reading_number(gpu, &gpu_temperature_celsius) >=
                            reading_number(gpu, &gpu_temperature_limit_celsius);
    return is_too_hot ? GPU_THROTTLE_HEAT : (GpuThrottle)row_number(gpu->now, GPU_THROTTLE);
}

static void judge_throttling(const Inquiry *inquiry, const Reading *gpu)
{
    static const char *const reasons[] = {
        [GPU_THROTTLE_POWER_CAP] = "its power cap",
        [GPU_THROTTLE_HARDWARE] = "a signal from its power supply or board",
        [GPU_THROTTLE_HEAT] = "heat",
    };
    const GpuThrottle throttle = throttle_of(gpu);
    const double clock_pct = 100 * divide(reading_number(gpu, &gpu_clock_hertz),
                                          reading_number(gpu, &gpu_max_clock_hertz));
    const bool is_busy = reading_number(gpu, &gpu_busy_pct) >= LEAST_BUSY_PCT;
    if (throttle == GPU_THROTTLE_NONE || throttle >= LENGTH_OF(reasons) ||
        (throttle == GPU_THROTTLE_POWER_CAP && !(is_busy && clock_pct <= CAPPED_CLOCK_PCT))) {
        return;
    }
    Finding finding = finding_begin_about(
        KIND_GPU_THROTTLED, is_busy ? SEVERITY_WARNING : SEVERITY_NOTE, gpu, &gpu_name);
    buffer_printf(&finding.summary, "GPU %s is %sthrottled by %s", buffer_string(&finding.subject),
                  throttle == row_number(gpu->now, GPU_THROTTLE) ? "" : "probably ",
                  reasons[throttle]);
    if (is_busy && clock_pct < 100) {
        buffer_printf(&finding.summary, ": it runs at %s of its %s", FIGURE(gpu, gpu_clock_hertz),
                      FIGURE(gpu, gpu_max_clock_hertz));
    }
    buffer_append_byte(&finding.summary, '.');
    name_gpu_users(&finding, gpu);
    finding_cite(&finding, "busy", gpu, &gpu_busy_pct);
    finding_cite(&finding, "temperature", gpu, &gpu_temperature_celsius);
    finding_cite(&finding, "of at most", gpu, &gpu_temperature_limit_celsius);
    finding_cite(&finding, "power", gpu, &gpu_power_watts);
    finding_cite(&finding, "of at most", gpu, &gpu_power_limit_watts);
    finding_advise(&finding, throttle == GPU_THROTTLE_POWER_CAP
                                 ? "Raise its power limit, if the supply allows."
                                 : "Check the cooling and the power supply.");
    finding_report(inquiry, &finding);
}

void judge_gpus(const Inquiry *inquiry)
{
    const Readings *gpus = sample_table(inquiry->latest, &gpu_table);
    for (size_t index = 0; index < gpus->count; index++) {
        const Reading *gpu = &gpus->items[index];
        judge_gpu_errors(inquiry, gpu);
        judge_memory_use(inquiry, gpu);
        judge_throttling(inquiry, gpu);
        judge_gpu_starvation(inquiry, gpu);
    }
    judge_gpu_messages(inquiry);
}
