// What usetop timeline found: how much it recorded, and the longest waits for a CPU.
#pragma once

#include "schema/schema.h"

typedef enum CpuWaitCause {
    CPU_WAIT_FOR_TASKS,
    CPU_WAIT_FOR_QUOTA,
    CPU_WAIT_ON_IDLE_CPU,
    CPU_WAIT_UNEXPLAINED,
    CPU_WAIT_CAUSES
} CpuWaitCause;

// clang-format off
#define TIMELINE_COLUMNS(COLUMN) \
    COLUMN(TIMELINE_RECORDED, "recorded", GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMELINE_SWITCHES, "switches", GAUGE, RAW_PLAIN) \
    COLUMN(TIMELINE_THREADS,  "threads",  GAUGE, RAW_PLAIN) \
    COLUMN(TIMELINE_ON_CPU,   "on_cpu",   GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMELINE_WAITS,    "waits",    GAUGE, RAW_PLAIN) \
    COLUMN(TIMELINE_WAITED,   "waited",   GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMELINE_THROTTLED, "throttled", GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMELINE_UNKNOWN,  "unknown",  GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMELINE_LOST,     "lost",     GAUGE, RAW_PLAIN)

#define TIMELINE_FIELDS(FIELD) \
    FIELD(timeline, recorded_seconds, "RECORDED", UNIT_SECONDS, "The time that the timeline covers.", \
          CURRENT(TIMELINE_RECORDED), .priority = 1) \
    FIELD(timeline, switches, "SWITCHES", UNIT_COUNT, "The context switches that were recorded, on all CPUs.", \
          CURRENT(TIMELINE_SWITCHES), .priority = 1) \
    FIELD(timeline, threads, "THREADS", UNIT_COUNT, "The target's threads that ran or waited for a CPU.", \
          CURRENT(TIMELINE_THREADS), .priority = 1) \
    FIELD(timeline, on_cpu_seconds, "ON-CPU", UNIT_SECONDS, "The time that they ran, interrupts included.", \
          CURRENT(TIMELINE_ON_CPU), .priority = 1) \
    FIELD(timeline, waits, "WAITS", UNIT_COUNT, "How often they waited for a CPU.", \
          CURRENT(TIMELINE_WAITS), .priority = 1) \
    FIELD(timeline, waited_seconds, "WAITED", UNIT_SECONDS, "How long they waited in all.", \
          CURRENT(TIMELINE_WAITED), .priority = 1) \
    FIELD(timeline, throttled_seconds, "THROTTLED", UNIT_SECONDS, "The part of that in which a CPU quota held them back.", \
          CURRENT(TIMELINE_THROTTLED), .priority = 1) \
    FIELD(timeline, unknown_seconds, "UNKNOWN", UNIT_SECONDS, "The CPU time in gaps, of which it is not known who had it.", \
          CURRENT(TIMELINE_UNKNOWN), .priority = 1) \
    FIELD(timeline, lost_events, "LOST", UNIT_COUNT, "The events that are known to be missing.", \
          CURRENT(TIMELINE_LOST), .priority = 1)

#define CPU_WAIT_COLUMNS(COLUMN) \
    COLUMN(CPU_WAIT_WAITED,     "waited",     GAUGE, RAW_NANOSECONDS) \
    COLUMN(CPU_WAIT_START,      "start",      LABEL, RAW_NANOSECONDS) \
    COLUMN(CPU_WAIT_CPU,        "cpu",        LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_PID,        "pid",        LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_TID,        "tid",        LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_NAME,       "name",       TEXT,  RAW_PLAIN) \
    COLUMN(CPU_WAIT_CAUSE,      "cause",      LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_AFTER,      "after",      TEXT,  RAW_PLAIN) \
    COLUMN(CPU_WAIT_WAKER_TID,  "waker_tid",  LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_WAKER,      "waker",      TEXT,  RAW_PLAIN) \
    COLUMN(CPU_WAIT_UNFINISHED, "unfinished", LABEL, RAW_PLAIN) \
    COLUMN(CPU_WAIT_MEANWHILE,  "meanwhile",  ROWS,  RAW_PLAIN)

#define CPU_WAIT_FIELDS(FIELD) \
    FIELD(cpu_wait, waited_seconds, "WAITED", UNIT_SECONDS, "How long the thread was runnable and did not run.", \
          CURRENT(CPU_WAIT_WAITED), .priority = 1) \
    FIELD(cpu_wait, start_seconds, "AT", UNIT_SECONDS, "When that began, from the start of the timeline.", \
          CURRENT(CPU_WAIT_START), .priority = 2) \
    FIELD(cpu_wait, cpu, "CPU", UNIT_ID, "The CPU in whose queue it stood longest.", \
          CURRENT(CPU_WAIT_CPU), .priority = 2) \
    FIELD(cpu_wait, cause, "CAUSE", UNIT_TEXT, "What filled most of the wait: tasks, quota, idle or unknown.", \
          TEXT_FORMULA(cause_name), OF(CPU_WAIT_CAUSE), .priority = 1) \
    FIELD(cpu_wait, pid, "PID", UNIT_ID, "The thread's process.", \
          CURRENT(CPU_WAIT_PID), .priority = 3) \
    FIELD(cpu_wait, tid, "TID", UNIT_ID, "The thread that waited.", \
          CURRENT(CPU_WAIT_TID), .priority = 1) \
    FIELD(cpu_wait, name, "NAME", UNIT_TEXT, "Its name.", \
          CURRENT(CPU_WAIT_NAME), .priority = 1) \
    FIELD(cpu_wait, after, "AFTER", UNIT_TEXT, "What began the wait: wakeup, fork or preemption. Unknown if it began earlier.", \
          CURRENT(CPU_WAIT_AFTER)) \
    FIELD(cpu_wait, waker_tid, "WAKER-TID", UNIT_ID, "The thread that woke or started it, if a thread did.", \
          CURRENT(CPU_WAIT_WAKER_TID)) \
    FIELD(cpu_wait, waker, "WAKER", UNIT_TEXT, "The name of that thread, or of the timer, interrupt or softirq that woke it.", \
          CURRENT(CPU_WAIT_WAKER)) \
    FIELD(cpu_wait, unfinished, "UNFINISHED", UNIT_BOOLEAN, "Whether it still waited at the end.", \
          CURRENT(CPU_WAIT_UNFINISHED)) \
    FIELD(cpu_wait, meanwhile, "MEANWHILE", UNIT_ROWS, "What had its CPU meanwhile, the longest first.", \
          CURRENT(CPU_WAIT_MEANWHILE))

#define MEANWHILE_COLUMNS(COLUMN) \
    COLUMN(MEANWHILE_TIME, "time", GAUGE, RAW_NANOSECONDS) \
    COLUMN(MEANWHILE_PID,  "pid",  LABEL, RAW_PLAIN) \
    COLUMN(MEANWHILE_TID,  "tid",  LABEL, RAW_PLAIN) \
    COLUMN(MEANWHILE_NAME, "name", TEXT,  RAW_PLAIN)

#define MEANWHILE_FIELDS(FIELD) \
    FIELD(meanwhile, total_seconds, "TIME", UNIT_SECONDS, "Its part of the wait.", \
          CURRENT(MEANWHILE_TIME), .priority = 1) \
    FIELD(meanwhile, pid, "PID", UNIT_ID, "The thread's process.", \
          CURRENT(MEANWHILE_PID), .priority = 1) \
    FIELD(meanwhile, tid, "TID", UNIT_ID, "The thread that ran.", \
          CURRENT(MEANWHILE_TID), .priority = 1) \
    FIELD(meanwhile, name, "NAME", UNIT_TEXT, "Its name, or [cgroup limit], [idle], [unknown] for a gap, or [others] for the rest.", \
          CURRENT(MEANWHILE_NAME), .priority = 1)
// clang-format on

DECLARE_TABLE(timeline, TIMELINE_COLUMNS, TIMELINE_FIELDS);
DECLARE_TABLE(cpu_wait, CPU_WAIT_COLUMNS, CPU_WAIT_FIELDS);
DECLARE_TABLE(meanwhile, MEANWHILE_COLUMNS, MEANWHILE_FIELDS);
