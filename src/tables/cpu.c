#include "tables/cpu.h"

#include "model/sample.h"
#include "tables/define.h"

// The ticks that a CPU spent in each state, with guests taken out of the states that include them.
typedef struct StateTicks {
    double in[CPU_GUEST_NICE + 1]; // by column
    double whole;                  // of those that are known
} StateTicks;

static StateTicks ticks_of(const Reading *reading)
{
    StateTicks ticks = {};
    for (ColumnId state = CPU_USER; state <= CPU_GUEST_NICE; state++) {
        uint64_t delta = 0;
        ticks.in[state] = reading_raw_delta(reading, state, &delta) ? (double)delta : NAN;
    }
    ticks.in[CPU_USER] = at_least_zero(ticks.in[CPU_USER] - known_or_zero(ticks.in[CPU_GUEST]));
    ticks.in[CPU_NICE] =
        at_least_zero(ticks.in[CPU_NICE] - known_or_zero(ticks.in[CPU_GUEST_NICE]));
    for (ColumnId state = CPU_USER; state <= CPU_GUEST_NICE; state++) {
        ticks.whole += known_or_zero(ticks.in[state]);
    }
    return ticks;
}

// Shares divide by the CPU's own ticks, not by the interval, so that they add up to the whole.
static double share(const Reading *reading, const Field *field)
{
    const StateTicks ticks = ticks_of(reading);
    double part = ticks.in[field->of.columns[0]];
    for (size_t index = 1; index < field->of.count; index++) {
        part += known_or_zero(ticks.in[field->of.columns[index]]);
    }
    return isnan(ticks.in[CPU_IDLE]) ? NAN : divide(part, ticks.whole);
}

static bool has_fallen(const Reading *reading)
{
    for (ColumnId state = CPU_USER; state <= CPU_GUEST_NICE; state++) {
        if (row_knows(reading->now, state) &&
            row_number(reading->now, state) < row_number(reading->before, state)) {
            return true;
        }
    }
    return false;
}

// Counters leap, fall or stick after a live migration, a hot-plug or a hypervisor's bug. A CPU's
// states should add up to the interval, but for steal, which may overlap idle time.
static bool is_possible(const Reading *reading)
{
    // Ticks are booked late, and a starved reader's own clock is a little off.
    const double slack_seconds = 0.1;
    const double most = 1.5 * reading->seconds + slack_seconds;
    const StateTicks ticks = ticks_of(reading);
    const double per_second = sample_moment(reading->sample)->ticks_per_second;
    const double accounted = ticks.whole / per_second;
    const double stolen = known_or_zero(ticks.in[CPU_STEAL]) / per_second;
    // A suspended machine accounts for less, with true shares. One that fell or stuck hides time.
    const double least_part = has_fallen(reading) ? 0.9 : ticks.in[CPU_IDLE] == 0 ? 0.25 : 0;
    return reading->seconds == 0 || (stolen <= most && accounted - stolen <= most &&
                                     accounted + slack_seconds >= least_part * reading->seconds);
}

DEFINE_TABLE(cpu, CPU_COLUMNS, CPU_FIELDS, .help = "How each online CPU spent its time.",
             .source = "/proc/stat", .totalled = true, .is_possible = is_possible);
