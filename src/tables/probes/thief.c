#include "tables/probes/thief.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *state_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {
        [SPELL_ON_CPU] = "on_cpu",
        [SPELL_OFF_CPU] = "off_cpu",
        [SPELL_WAITING] = "waiting",
    };
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

static const char *kind_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {
        [THIEF_IS_TASK] = "task",
        [THIEF_IS_IRQ] = "irq",
        [THIEF_IS_SOFTIRQ] = "softirq",
    };
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

DEFINE_TABLE(victim, VICTIM_COLUMNS, VICTIM_FIELDS, .help = "How the target fared for CPU time.",
             .source = "usetop thieves", .shape = TABLE_OF_ONE, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(spell, SPELL_COLUMNS, SPELL_FIELDS,
             .help = "How long the target's threads stayed on and off the CPU at a time.",
             .source = "usetop thieves", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(thief, THIEF_COLUMNS, THIEF_FIELDS,
             .help = "What ran on the target's CPU while it wanted to, the longest first.",
             .source = "usetop thieves", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
