// What usetop thieves found: how the target fared, its spells on and off the CPU, and who had its
// CPU meanwhile.
#pragma once

#include "tables/probes/durations.h"
#include "tables/probes/thief_kinds.h"

// clang-format off
#define VICTIM_COLUMNS(COLUMN) \
    COLUMN(VICTIM_ON_CPU,      "on_cpu",      GAUGE, RAW_NANOSECONDS) \
    COLUMN(VICTIM_STOLEN,      "stolen",      GAUGE, RAW_NANOSECONDS) \
    COLUMN(VICTIM_PREEMPTIONS, "preemptions", GAUGE, RAW_PLAIN) \
    COLUMN(VICTIM_MIGRATIONS,  "migrations",  GAUGE, RAW_PLAIN)

#define VICTIM_FIELDS(FIELD) \
    FIELD(victim, on_cpu_seconds, "ON-CPU", UNIT_SECONDS, "The time that its threads were on a CPU, interrupts included.", \
          CURRENT(VICTIM_ON_CPU), .priority = 1) \
    FIELD(victim, stolen_seconds, "STOLEN", UNIT_SECONDS, "The time that they wanted a CPU and another had it.", \
          CURRENT(VICTIM_STOLEN), .priority = 1) \
    FIELD(victim, preemptions, "PREEMPTED", UNIT_COUNT, "How often one left a CPU although it could have run on.", \
          CURRENT(VICTIM_PREEMPTIONS), .priority = 1) \
    FIELD(victim, migrations, "MIGRATED", UNIT_COUNT, "How often one was moved to another CPU.", \
          CURRENT(VICTIM_MIGRATIONS), .priority = 1)

#define SPELL_COLUMNS(COLUMN) \
    COLUMN(SPELL_STATE, "state", LABEL, RAW_PLAIN) \
    DURATION_COLUMNS(COLUMN, SPELL)

#define SPELL_FIELDS(FIELD) \
    FIELD(spell, state, "STATE", UNIT_TEXT, "One of on_cpu, off_cpu and waiting, which is off the CPU but runnable.", \
          TEXT_FORMULA(state_name), OF(SPELL_STATE), .priority = 1) \
    DURATION_FIELDS(FIELD, spell, SPELL)

#define THIEF_COLUMNS(COLUMN) \
    COLUMN(THIEF_KIND,       "kind",       LABEL, RAW_PLAIN) \
    COLUMN(THIEF_PID,        "pid",        LABEL, RAW_PLAIN) \
    COLUMN(THIEF_IRQ,        "irq",        LABEL, RAW_PLAIN) \
    COLUMN(THIEF_NAME,       "name",       TEXT,  RAW_PLAIN) \
    COLUMN(THIEF_COUNT,      "count",      GAUGE, RAW_PLAIN) \
    COLUMN(THIEF_STOLEN,     "stolen",     GAUGE, RAW_NANOSECONDS) \
    COLUMN(THIEF_ALL_STOLEN, "all_stolen", LABEL, RAW_NANOSECONDS)

#define THIEF_FIELDS(FIELD) \
    FIELD(thief, stolen_seconds, "STOLEN", UNIT_SECONDS, "Its time on a CPU that the target wanted, once for each thread that did.", \
          CURRENT(THIEF_STOLEN), .priority = 1) \
    FIELD(thief, share_pct, "SHARE%", UNIT_PERCENT, "Its share of all the stolen time.", \
          RATIO(THIEF_STOLEN), PER(THIEF_ALL_STOLEN), .priority = 2) \
    FIELD(thief, count, "COUNT", UNIT_COUNT, "How often it ran while the target wanted to.", \
          CURRENT(THIEF_COUNT), .priority = 1) \
    FIELD(thief, mean_seconds, "MEAN", UNIT_SECONDS, "What it took each time, on average.", \
          RATIO(THIEF_STOLEN), PER(THIEF_COUNT), .priority = 3) \
    FIELD(thief, kind, "KIND", UNIT_TEXT, "One of task, irq and softirq.", \
          TEXT_FORMULA(kind_name), OF(THIEF_KIND), .priority = 1) \
    FIELD(thief, pid, "PID", UNIT_ID, "A task's process.", \
          CURRENT(THIEF_PID), .priority = 1) \
    FIELD(thief, irq, "IRQ", UNIT_ID, "The number of a device's interrupt.", \
          CURRENT(THIEF_IRQ), .priority = 3) \
    FIELD(thief, name, "NAME", UNIT_TEXT, "The name of the threads, the interrupt or the softirq; [idle] for an idle CPU, [cgroup limit] for throttling.", \
          CURRENT(THIEF_NAME), .priority = 1)
// clang-format on

DECLARE_TABLE(victim, VICTIM_COLUMNS, VICTIM_FIELDS);
DECLARE_TABLE(spell, SPELL_COLUMNS, SPELL_FIELDS);
DECLARE_TABLE(thief, THIEF_COLUMNS, THIEF_FIELDS);
