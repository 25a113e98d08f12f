// CPUs that run slowly, for heat or for power. Intel's count each time that they are slowed. Of
// others only the frequency tells, with the temperature as a hint at the reason.
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cpu.h"
#include "tables/sensor.h"

// The counters and frequencies of many CPUs are read only every 10 s.
static const double LOOK_BACK_SECONDS = 12;
static const double LEAST_BUSY_PCT = 50;
// Turbo boost alone explains a frequency above this part of the highest.
static const double SUSPECT_CLOCK_PCT = 75;
// A chip touches its limit now and then, for some milliseconds.
static const double LEAST_HOT_TIME_PCT = 2;
static const double LEAST_EVENTS = 5;
// A sensor this near to its limit explains a low frequency.
static const double HIGH_MARGIN_CELSIUS = 2;
static const double CRITICAL_MARGIN_CELSIUS = 10;

// In the order of how well they explain it.
typedef enum Slowing {
    SLOWING_NONE,
    SLOWING_UNEXPLAINED,
    SLOWING_CAP,
    SLOWING_HOT_SENSOR,
    SLOWING_POWER_COUNTED,
    SLOWING_HEAT_COUNTED,
} Slowing;

typedef struct SlowCpu {
    const Reading *cpu; // over the time looked back on, once there is a symptom
    Slowing slowing;
    bool hurts;
} SlowCpu;

static double clock_pct(const Reading *cpu, const Field *frequency)
{
    return 100 *
           divide(reading_number(cpu, frequency), reading_number(cpu, &cpu_max_frequency_hertz));
}

static double rise_of(const Reading *cpu, ColumnId core, ColumnId package)
{
    return fmax(reading_delta(cpu, core), reading_delta(cpu, package));
}

static double hot_time_pct(const Reading *cpu)
{
    return 100 * rise_of(cpu, CPU_CORE_HOT_TIME, CPU_PACKAGE_HOT_TIME) / cpu->seconds;
}

static double heat_events(const Reading *cpu)
{
    return rise_of(cpu, CPU_CORE_THROTTLES, CPU_PACKAGE_THROTTLES);
}

static double power_events(const Reading *cpu)
{
    return rise_of(cpu, CPU_CORE_POWER_HITS, CPU_PACKAGE_POWER_HITS);
}

static bool is_cpu_sensor(const Reading *sensor)
{
    static const char *const marks[] = {"coretemp", "k10temp", "zenpower", "pkg_temp",
                                        "cpu",      "soc",     "acpitz"};
    const char *chip = reading_text(sensor, &sensor_chip);
    for (size_t index = 0; chip != NULL && index < LENGTH_OF(marks); index++) {
        if (strcasestr(chip, marks[index]) != NULL) {
            return true;
        }
    }
    return false;
}

// The CPU's sensor that is nearest to its limits, if it is near. Else NULL.
static const Reading *hot_sensor(const Sample *sample)
{
    const Readings *sensors = sample_table(sample, &sensor_table);
    Leaders hottest = {};
    for (size_t index = 0; index < sensors->count; index++) {
        const Reading *each = &sensors->items[index];
        const double limit =
            fmin(reading_number(each, &sensor_high_celsius) - HIGH_MARGIN_CELSIUS,
                 reading_number(each, &sensor_critical_celsius) - CRITICAL_MARGIN_CELSIUS);
        const double celsius = reading_number(each, &sensor_temperature_celsius);
        leaders_offer(&hottest, each, celsius >= limit && is_cpu_sensor(each) ? celsius : 0);
    }
    return hottest.items[0].reading;
}

// An idle CPU slows down by itself, so it must have been busy since its frequency was read.
static bool is_busy_but_slow(const Inquiry *inquiry, const Reading *cpu)
{
    if (!(clock_pct(cpu, &cpu_frequency_hertz) <= SUSPECT_CLOCK_PCT) ||
        !(reading_number(cpu, &cpu_busy_pct) >= inquiry->limit->cpu_busy_pct)) {
        return false;
    }
    const Bucket frequencies = recent_values(inquiry, cpu, &cpu_frequency_hertz);
    Series busy = window_series(inquiry->window, cpu, &cpu_busy_pct,
                                window_count_within(inquiry->window, LOOK_BACK_SECONDS));
    const double least_busy_pct = bucket_lowest(series_whole(&busy));
    series_free(&busy);
    return least_busy_pct >= LEAST_BUSY_PCT &&
           100 * bucket_highest(frequencies) <=
               SUSPECT_CLOCK_PCT * reading_number(cpu, &cpu_max_frequency_hertz);
}

static SlowCpu judge_by_counters(const Inquiry *inquiry, const Reading *now)
{
    const Reading *cpu =
        sample_find(last_period(inquiry, LOOK_BACK_SECONDS), &cpu_table, now->now->key);
    const double events = fmax(heat_events(cpu), power_events(cpu));
    if (cpu == NULL || !(events > 0)) {
        return (SlowCpu){};
    }
    const bool is_heat = heat_events(cpu) > 0;
    const bool is_much = is_heat && !isnan(hot_time_pct(cpu))
                             ? hot_time_pct(cpu) >= LEAST_HOT_TIME_PCT
                             : events >= LEAST_EVENTS;
    return (SlowCpu){cpu, is_heat ? SLOWING_HEAT_COUNTED : SLOWING_POWER_COUNTED,
                     reading_number(recent_reading(inquiry, now), &cpu_busy_pct) >=
                             LEAST_BUSY_PCT &&
                         (is_much || clock_pct(now, &cpu_frequency_hertz) <= SUSPECT_CLOCK_PCT)};
}

static SlowCpu judge_by_frequency(const Inquiry *inquiry, const Reading *cpu)
{
    if (!is_busy_but_slow(inquiry, cpu)) {
        return (SlowCpu){};
    }
    call_for(inquiry, STEP_OVERALL, (Request){table_bit(&sensor_table)});
    const double slow_pct = inquiry->limit->cpu_slow_clock_pct;
    const Slowing slowing = hot_sensor(inquiry->latest) != NULL               ? SLOWING_HOT_SENSOR
                            : clock_pct(cpu, &cpu_frequency_hertz) > slow_pct ? SLOWING_NONE
                            : clock_pct(cpu, &cpu_frequency_limit_hertz) <= SUSPECT_CLOCK_PCT
                                ? SLOWING_CAP
                                : SLOWING_UNEXPLAINED;
    return (SlowCpu){cpu, slowing, slowing != SLOWING_NONE};
}

static void report(const Inquiry *inquiry, const SlowCpu *worst, size_t count)
{
    static const char *const reasons[] = {
        [SLOWING_UNEXPLAINED] = "is throttled, probably by a power limit or its governor",
        [SLOWING_CAP] = "is throttled by a cap on its frequency (scaling_max_freq)",
        [SLOWING_HOT_SENSOR] = "is throttled, probably by heat",
        [SLOWING_POWER_COUNTED] = "is throttled by a power limit",
        [SLOWING_HEAT_COUNTED] = "is throttled by heat",
    };
    const Reading *cpu = worst->cpu;
    const Reading *now = sample_find(inquiry->latest, &cpu_table, cpu->now->key);
    const Phrase subject = cpu_called(cpu->now->key.major);
    Finding finding = finding_begin(KIND_CPU_THERMAL,
                                    worst->hurts ? SEVERITY_WARNING : SEVERITY_NOTE, subject.text);
    buffer_printf(&finding.summary, "%s %s", subject.text, reasons[worst->slowing]);
    if (worst->hurts && clock_pct(now, &cpu_frequency_hertz) <= SUSPECT_CLOCK_PCT) {
        buffer_printf(&finding.summary, ": it runs at %s of its %s",
                      FIGURE(now, cpu_frequency_hertz), FIGURE(now, cpu_max_frequency_hertz));
    }
    buffer_append_string(&finding.summary,
                         worst->hurts ? "." : ", but too little to slow its work.");
    finding_count_others(&finding, count, "CPU");
    finding_cite(&finding, "busy", recent_reading(inquiry, now), &cpu_busy_pct);
    finding_cite_number(&finding, "thermal throttles", UNIT_COUNT, heat_events(cpu));
    finding_cite_number(&finding, "time too hot", UNIT_PERCENT, at_most(hot_time_pct(cpu), 100));
    finding_cite_number(&finding, "power throttles", UNIT_COUNT, power_events(cpu));
    finding_cite(&finding, "temperature", hot_sensor(inquiry->latest), &sensor_temperature_celsius);
    if (worst->hurts) {
        call_for(inquiry, STEP_OVERALL, (Request){table_bit(&sensor_table)});
        name_busy_victims(inquiry, &finding, count > 1 ? NULL : cpu);
    }
    finding_suggest(&finding, "See the temperatures and fans: usetop -b --tables sensor.");
    finding_advise(&finding,
                   "Check the cooling, the power supply and the firmware's power profile.");
    finding_report(inquiry, &finding);
}

void judge_clock(const Inquiry *inquiry)
{
    const Readings *cpus = sample_table(inquiry->latest, &cpu_table);
    const bool stands = episodes_have(inquiry->episodes, KIND_CPU_THERMAL);
    SlowCpu worst = {};
    size_t count = 0;
    for (size_t index = 0; index < cpus->moved_count; index++) {
        const Reading *cpu = moved_reading(cpus, index);
        SlowCpu slow = stands || heat_events(cpu) > 0 || power_events(cpu) > 0
                           ? judge_by_counters(inquiry, cpu)
                           : (SlowCpu){};
        slow = slow.slowing != SLOWING_NONE ? slow : judge_by_frequency(inquiry, cpu);
        count += slow.slowing != SLOWING_NONE;
        if (slow.hurts != worst.hurts ? slow.hurts : slow.slowing > worst.slowing) {
            worst = slow;
        }
    }
    if (worst.cpu != NULL) {
        report(inquiry, &worst, count);
    }
}
