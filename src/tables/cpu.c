#include "tables/cpu.h"

#include "model/evaluate.h"
#include "tables/define.h"

// The time in one state, with guests taken out of the states that include them.
static double own_seconds(const Reading *reading, ColumnId state)
{
    const double seconds = reading_delta(reading, state);
    if (state != CPU_USER && state != CPU_NICE) {
        return seconds;
    }
    const ColumnId guest = state == CPU_USER ? CPU_GUEST : CPU_GUEST_NICE;
    return at_least_zero(seconds - known_or_zero(reading_delta(reading, guest)));
}

// Shares divide by the CPU's own ticks, not by the interval, so that they add up to the whole.
static double share(const Reading *reading, const Field *field)
{
    double part = own_seconds(reading, field->of.columns[0]);
    for (size_t index = 1; index < field->of.count; index++) {
        part += known_or_zero(own_seconds(reading, field->of.columns[index]));
    }
    double whole = reading_delta(reading, CPU_IDLE);
    for (ColumnId state = CPU_USER; state <= CPU_GUEST_NICE; state++) {
        whole += state == CPU_IDLE ? 0 : known_or_zero(own_seconds(reading, state));
    }
    return divide(part, whole);
}

// Counters leap, fall or stick after a live migration, a hot-plug or a hypervisor's bug. A CPU's
// states should add up to the interval, but for steal, which may overlap idle time.
static bool is_possible(const Reading *reading)
{
    // Ticks are booked late, and a starved reader's own clock is a little off.
    const double slack_seconds = 0.1;
    const double most = 1.5 * reading->seconds + slack_seconds;
    double accounted = 0;
    bool has_fallen = false;
    for (ColumnId state = CPU_USER; state <= CPU_GUEST_NICE; state++) {
        accounted += known_or_zero(own_seconds(reading, state));
        has_fallen |= reading_change(reading, state) < 0;
    }
    const double stolen = known_or_zero(reading_delta(reading, CPU_STEAL));
    // A suspended machine accounts for less, with true shares. One that fell or stuck hides time.
    const double least_part = has_fallen ? 0.9 : reading_delta(reading, CPU_IDLE) == 0 ? 0.25 : 0;
    return reading->seconds == 0 || (stolen <= most && accounted - stolen <= most &&
                                     accounted + slack_seconds >= least_part * reading->seconds);
}

DEFINE_TABLE(cpu, CPU_COLUMNS, CPU_FIELDS, .help = "How each online CPU spent its time.",
             .source = "/proc/stat", .totalled = true, .is_possible = is_possible);
