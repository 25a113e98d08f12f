#include "tables/irq.h"

#include "model/sample.h"
#include "tables/birth.h"
#include "tables/define.h"

static const char *kind_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [IRQ_KIND_DEVICE] = "device",
        [IRQ_KIND_SYSTEM] = "system",
        [IRQ_KIND_SOFT] = "soft",
    };
    return reading_choice(reading, IRQ_KIND, names, LENGTH_OF(names));
}

// NULL if the source did not fire.
static const Reading *busiest_cell(const Reading *source)
{
    const Readings *cells = sample_table(source->sample, &irq_cpu_table);
    const Key key = source->now->key;
    const Reading *busiest = NULL;
    double most = 0;
    for (size_t index = readings_lower_bound(cells, key);
         index < cells->count && cells->items[index].now->key.major == key.major; index++) {
        const double count = reading_delta(&cells->items[index], IRQ_CPU_COUNT);
        if (count > most) {
            most = count;
            busiest = &cells->items[index];
        }
    }
    return busiest;
}

static double busiest_cpu(const Reading *reading, const Field *)
{
    return reading_current(busiest_cell(reading), IRQ_CPU_NUMBER);
}

static double busiest_cpu_share(const Reading *reading, const Field *)
{
    return divide(reading_delta(busiest_cell(reading), IRQ_CPU_COUNT),
                  reading_delta(reading, IRQ_COUNT));
}

// A cell counts from when usetop first saw it, and gets its row when it first rises.
DEFINE_TABLE(irq, IRQ_COLUMNS, IRQ_FIELDS, .help = "Each source of interrupts and softirqs.",
             .source = "/proc/interrupts, /proc/softirqs", .falls_when_remade = true);

DEFINE_TABLE(irq_cpu, IRQ_CPU_COLUMNS, IRQ_CPU_FIELDS,
             .help = "Each source of interrupts on each CPU, where it fired.",
             .source = "/proc/interrupts, /proc/softirqs", .sparse = true,
             .starts_from_zero = is_always_born_at_zero);
