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

DEFINE_TABLE(cpu, CPU_COLUMNS, CPU_FIELDS, .help = "How each online CPU spent its time.",
             .source = "/proc/stat", .totalled = true);
