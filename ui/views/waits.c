#include "ui/views/waits.h"

#include "model/evaluate.h"
#include "model/format.h"
#include "tables/probes/thief.h"
#include "tables/probes/wait.h"
#include "ui/views/paragraph.h"

static NumberText quantity(const Reading *row, const Field *field)
{
    return format_quantity(field->unit, reading_number(row, field));
}

void waits_append_summary(Buffer *out, const Sample *sample)
{
    const Readings *classes = sample_table(sample, &wait_class_table);
    const char *separator = "Blocked, over all threads: ";
    for (size_t index = 0; index < classes->count; index++) {
        const Reading *row = &classes->items[index];
        if (reading_number(row, &wait_class_count) > 0) {
            buffer_printf(out, "%s%s %s", separator, reading_text(row, &wait_class_class),
                          quantity(row, &wait_class_total_seconds).text);
            separator = ", ";
        }
    }
}

void waits_append_waiter_name(Buffer *out, const Reading *waiter)
{
    NumberText storage;
    buffer_printf(out, "%s (%s): ", reading_text(waiter, &waiter_name),
                  format_field(waiter, &waiter_tid, &storage));
}

void waits_append_waiter(Buffer *out, const Reading *waiter)
{
    waits_append_waiter_name(out, waiter);
    buffer_append_string(out, reading_text(waiter, &waiter_stack));
}

void thieves_append_summary(Buffer *out, const Sample *sample)
{
    const Reading *victim = sample_only(sample, &victim_table);
    buffer_printf(out, "%s on a CPU, %s stolen, ", quantity(victim, &victim_on_cpu_seconds).text,
                  quantity(victim, &victim_stolen_seconds).text);
    append_counted(out, reading_number(victim, &victim_preemptions), "preemption");
    buffer_append_string(out, ", ");
    append_counted(out, reading_number(victim, &victim_migrations), "migration");
}

void thieves_append_spell(Buffer *out, const Reading *spell)
{
    static const char *const titles[] = {
        [SPELL_ON_CPU] = "On the CPU",
        [SPELL_OFF_CPU] = "Off the CPU",
        [SPELL_WAITING] = "Waiting for it",
    };
    buffer_printf(out, "%s: ", reading_choice(spell, SPELL_STATE, titles, SPELL_KINDS));
    append_counted(out, reading_number(spell, &spell_count), "time");
    if (reading_number(spell, &spell_count) > 0) {
        buffer_printf(out, ", median %s, p99 %s, max %s", quantity(spell, &spell_p50_seconds).text,
                      quantity(spell, &spell_p99_seconds).text,
                      quantity(spell, &spell_max_seconds).text);
    }
}
