#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/cpu.h"
#include "tables/irq.h"
#include "tables/system.h"

// The source of that kind which fires most on the CPU, with its rate there.
static Leader busiest_source(const Sample *sample, const Reading *cpu, IrqKind kind)
{
    const Readings *sources = sample_table(sample, &irq_table);
    Leaders leaders = {};
    for (size_t index = 0; index < sources->moved_count; index++) {
        const Reading *source = moved_reading(sources, index);
        if (row_number(source->now, IRQ_KIND) == kind) {
            const Key cell = {source->now->key.major, cpu->now->key.major};
            leaders_offer(
                &leaders, source,
                reading_number(sample_find(sample, &irq_cpu_table, cell), &irq_cpu_count_per_s));
        }
    }
    return leaders.items[0];
}

static void name_sources(const Inquiry *inquiry, Finding *finding, const Reading *cpu)
{
    const Leader device = busiest_source(inquiry->latest, cpu, IRQ_KIND_DEVICE);
    const Leader soft = busiest_source(inquiry->latest, cpu, IRQ_KIND_SOFT);
    if (device.reading != NULL) {
        const char *name = reading_text(device.reading, &irq_device);
        buffer_printf(&finding->summary, " Its busiest device is %s (IRQ %s), at %s.",
                      name != NULL ? name : "unnamed", reading_text(device.reading, &irq_name),
                      QUANTITY(UNIT_PER_SECOND, device.score));
    }
    if (soft.reading != NULL) {
        finding_cite_number(finding, reading_text(soft.reading, &irq_name), UNIT_PER_SECOND,
                            soft.score);
    }
}

void judge_interrupts(const Inquiry *inquiry)
{
    const Readings *cpus = sample_table(inquiry->latest, &cpu_table);
    Leaders worst = {};
    size_t count = 0;
    for (size_t index = 0; index < cpus->moved_count; index++) {
        const Reading *each = moved_reading(cpus, index);
        if (persists(inquiry, KIND_IRQ_OVERLOAD, each, &cpu_interrupt_pct,
                     inquiry->limit->interrupt_pct)) {
            leaders_offer(&worst, each, reading_number(each, &cpu_interrupt_pct));
            count++;
        }
    }
    if (worst.count == 0) {
        return;
    }
    const Reading *cpu = recent_reading(inquiry, worst.items[0].reading);
    const Phrase subject = cpu_called(cpu->now->key.major);
    Finding finding = finding_begin(KIND_IRQ_OVERLOAD, SEVERITY_WARNING, subject.text);
    buffer_printf(&finding.summary, "%s spends %s of its time on interrupts.", subject.text,
                  FIGURE(cpu, cpu_interrupt_pct));
    finding_cite(&finding, "hardware", cpu, &cpu_irq_pct);
    finding_cite(&finding, "software", cpu, &cpu_softirq_pct);
    name_sources(inquiry, &finding, cpu);
    finding_count_others(&finding, count, "CPU");
    finding_cite(&finding, "packet budget overruns",
                 sample_only(recent_period(inquiry), &system_table), &system_squeezes_per_s);
    name_busy_victims(inquiry, &finding, cpu);
    finding.about = cpu;
    finding_suggest(&finding, "See what each source takes from tasks: usetop thieves.");
    finding_advise(&finding, "Spread them over more CPUs "
                             "(smp_affinity, more queues, RPS), or coalesce them (ethtool -C).");
    finding_report(inquiry, &finding);
}
