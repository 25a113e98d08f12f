// Interrupts: `irq` has a row for each source, and `irq_cpu` one for each source and CPU that has
// fired since usetop started.
//
// A source's key is {a number that sorts device interrupts by their own, then the architecture's
// by name, then softirqs}. A cell's key is {that same number, its CPU}.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum IrqKind {
    IRQ_KIND_DEVICE = 0,
    IRQ_KIND_SYSTEM = 1, // timers, signals between CPUs and the like
    IRQ_KIND_SOFT = 2,
} IrqKind;

// clang-format off
#define IRQ_COLUMNS(COLUMN) \
    COLUMN(IRQ_NAME,       "name",       TEXT,    RAW_PLAIN) \
    COLUMN(IRQ_KIND,       "kind",       LABEL,   RAW_PLAIN) \
    COLUMN(IRQ_COUNT,      "count",      COUNTER, RAW_PLAIN) \
    COLUMN(IRQ_DEVICE,     "device",     TEXT,    RAW_PLAIN) \
    COLUMN(IRQ_CONTROLLER, "controller", TEXT,    RAW_PLAIN) \
    COLUMN(IRQ_AFFINITY,   "affinity",   TEXT,    RAW_PLAIN)

#define IRQ_FIELDS(FIELD) \
    FIELD(irq, name, "IRQ", UNIT_TEXT, "The interrupt's number or label, or the softirq's name.", \
          CURRENT(IRQ_NAME), .priority = 1, .alias = "INTR") \
    FIELD(irq, kind, "KIND", UNIT_TEXT, "One of device, system (timers, signals between CPUs) and soft.", \
          TEXT_FORMULA(kind_name), .priority = 4) \
    FIELD(irq, count_per_s, "COUNT/s", UNIT_PER_SECOND, "How often it fired, on all CPUs.", \
          RATE(IRQ_COUNT), .priority = 1, .role = USE_UTILIZATION, .alias = "intr/s") \
    FIELD(irq, busiest_cpu, "TOPCPU", UNIT_ID, "The CPU on which it fired most.", \
          FORMULA(busiest_cpu), .priority = 3) \
    FIELD(irq, busiest_cpu_pct, "TOP%", UNIT_PERCENT, "The share of its count that this CPU took.", \
          FORMULA(busiest_cpu_share), .priority = 3) \
    FIELD(irq, affinity, "AFFINITY", UNIT_TEXT, "The CPUs to which a device's interrupt may go.", \
          CURRENT(IRQ_AFFINITY), .priority = 2, .source = "/proc/irq/N/smp_affinity_list") \
    FIELD(irq, controller, "CONTROLLER", UNIT_TEXT, "The interrupt controller, its line and its trigger.", \
          CURRENT(IRQ_CONTROLLER)) \
    FIELD(irq, device, "DEVICE", UNIT_TEXT, "The devices that raise it, or what it is for.", \
          CURRENT(IRQ_DEVICE), .priority = 1)

#define IRQ_CPU_COLUMNS(COLUMN) \
    COLUMN(IRQ_CPU_NAME,   "name",  TEXT,    RAW_PLAIN) \
    COLUMN(IRQ_CPU_NUMBER, "cpu",   LABEL,   RAW_PLAIN) \
    COLUMN(IRQ_CPU_COUNT,  "count", COUNTER, RAW_PLAIN)

#define IRQ_CPU_FIELDS(FIELD) \
    FIELD(irq_cpu, name, "IRQ", UNIT_TEXT, "The source, as the irq table names it.", \
          CURRENT(IRQ_CPU_NAME), .priority = 1) \
    FIELD(irq_cpu, cpu, "CPU", UNIT_ID, "The CPU's number.", \
          CURRENT(IRQ_CPU_NUMBER), .priority = 1) \
    FIELD(irq_cpu, count_per_s, "COUNT/s", UNIT_PER_SECOND, "How often it fired on this CPU.", \
          RATE(IRQ_CPU_COUNT), .priority = 1, .role = USE_UTILIZATION)
// clang-format on

DECLARE_TABLE(irq, IRQ_COLUMNS, IRQ_FIELDS);
DECLARE_TABLE(irq_cpu, IRQ_CPU_COLUMNS, IRQ_CPU_FIELDS);
