// Where usetop waits found threads blocked: by class, by stack, and by lock.
#pragma once

#include "schema/schema.h"

typedef enum WaitClass {
    WAIT_ON_LOCK,
    WAIT_ON_DISK,
    WAIT_ON_NETWORK,
    WAIT_ON_SLEEP,
    WAIT_ON_OTHER,
    WAIT_CLASSES
} WaitClass;

extern const char *const wait_class_names[WAIT_CLASSES];

// clang-format off
#define WAITING_COLUMNS(COLUMN, PREFIX) \
    COLUMN(PREFIX##_COUNT,   "count",   GAUGE, RAW_PLAIN) \
    COLUMN(PREFIX##_TIME,    "time",    GAUGE, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_LONGEST, "longest", LABEL, RAW_NANOSECONDS) \
    COLUMN(PREFIX##_NOW,     "now",     GAUGE, RAW_PLAIN)

#define WAITING_FIELDS(FIELD, table, PREFIX) \
    FIELD(table, total_seconds, "BLOCKED", UNIT_SECONDS, "The time from blocking to being woken, summed over threads.", \
          CURRENT(PREFIX##_TIME), .priority = 1) \
    FIELD(table, count, "COUNT", UNIT_COUNT, "The waits, with those that are still going on.", \
          CURRENT(PREFIX##_COUNT), .priority = 2) \
    FIELD(table, max_seconds, "MAX", UNIT_SECONDS, "The longest.", \
          CURRENT(PREFIX##_LONGEST), .priority = 3) \
    FIELD(table, blocked_threads, "NOW", UNIT_COUNT, "The threads that were still blocked at the end.", \
          CURRENT(PREFIX##_NOW), .priority = 4)

#define CLASSED_COLUMNS(COLUMN) \
    COLUMN(CLASSED_CLASS, "class", LABEL, RAW_PLAIN) \
    WAITING_COLUMNS(COLUMN, CLASSED)

#define CLASSED_FIELDS(FIELD) \
    FIELD(wait_class, class, "CLASS", UNIT_TEXT, "One of lock, disk, network, sleep and other.", \
          TEXT_FORMULA(class_name), OF(CLASSED_CLASS), .priority = 1) \
    WAITING_FIELDS(FIELD, wait_class, CLASSED)

#define PLACE_COLUMNS(COLUMN) \
    WAITING_COLUMNS(COLUMN, PLACE) \
    COLUMN(PLACE_WHOLE_RUN, "whole_run", GAUGE, RAW_PLAIN) \
    COLUMN(PLACE_CLASS,     "class",     LABEL, RAW_PLAIN) \
    COLUMN(PLACE_REASON,    "reason",    TEXT,  RAW_PLAIN) \
    COLUMN(PLACE_PID,       "pid",       LABEL, RAW_PLAIN) \
    COLUMN(PLACE_NAME,      "name",      TEXT,  RAW_PLAIN) \
    COLUMN(PLACE_LINE,      "place",     TEXT,  RAW_PLAIN) \
    COLUMN(PLACE_STACK,     "stack",     TEXT,  RAW_PLAIN)

#define PLACE_FIELDS(FIELD) \
    WAITING_FIELDS(FIELD, wait, PLACE) \
    FIELD(wait, whole_run_threads, "STUCK", UNIT_COUNT, "The threads that were blocked here for the whole run.", \
          CURRENT(PLACE_WHOLE_RUN), .priority = 2) \
    FIELD(wait, class, "CLASS", UNIT_TEXT, "One of lock, disk, network, sleep and other.", \
          TEXT_FORMULA(class_name), OF(PLACE_CLASS), .priority = 1) \
    FIELD(wait, reason, "REASON", UNIT_TEXT, "More closely: mutex, poll, pipe and the like, or else the kernel's function.", \
          CURRENT(PLACE_REASON), .priority = 2) \
    FIELD(wait, pid, "PID", UNIT_ID, "The threads' process; unknown for several.", \
          CURRENT(PLACE_PID), .priority = 3) \
    FIELD(wait, name, "NAME", UNIT_TEXT, "The name of the threads.", \
          CURRENT(PLACE_NAME), .priority = 1) \
    FIELD(wait, place, "PLACE", UNIT_TEXT, "The program's source file and line, in Python, Ruby and Java.", \
          CURRENT(PLACE_LINE), .priority = 2) \
    FIELD(wait, stack, "STACK", UNIT_TEXT, "The user's functions, innermost first; of a kernel thread, the kernel's.", \
          CURRENT(PLACE_STACK), .priority = 1)

#define CONTENDED_COLUMNS(COLUMN) \
    WAITING_COLUMNS(COLUMN, CONTENDED) \
    COLUMN(CONTENDED_THREADS, "threads", GAUGE, RAW_PLAIN) \
    COLUMN(CONTENDED_PID,     "pid",     LABEL, RAW_PLAIN) \
    COLUMN(CONTENDED_HOLDER,  "holder",  LABEL, RAW_PLAIN) \
    COLUMN(CONTENDED_KIND,    "kind",    TEXT,  RAW_PLAIN) \
    COLUMN(CONTENDED_ADDRESS, "address", TEXT,  RAW_PLAIN) \
    COLUMN(CONTENDED_WAITERS, "waiters", ROWS,  RAW_PLAIN)

#define CONTENDED_FIELDS(FIELD) \
    WAITING_FIELDS(FIELD, lock, CONTENDED) \
    FIELD(lock, threads, "THREADS", UNIT_COUNT, "How many different threads waited for it.", \
          CURRENT(CONTENDED_THREADS), .priority = 2) \
    FIELD(lock, pid, "PID", UNIT_ID, "The process whose address it is; unknown for the kernel's.", \
          CURRENT(CONTENDED_PID), .priority = 2) \
    FIELD(lock, holder_tid, "HOLDER", UNIT_ID, "The thread that held a glibc mutex at the end, if another waited.", \
          CURRENT(CONTENDED_HOLDER), .priority = 2) \
    FIELD(lock, kind, "KIND", UNIT_TEXT, "Such as mutex, rwlock, semaphore, monitor, futex or kernel lock.", \
          CURRENT(CONTENDED_KIND), .priority = 2) \
    FIELD(lock, address, "LOCK", UNIT_TEXT, "Its address, in hexadecimal; unknown for the monitors of a JVM.", \
          CURRENT(CONTENDED_ADDRESS), .priority = 1) \
    FIELD(lock, waiters, "WAITERS", UNIT_ROWS, "The threads that waited for it, the longest first.", \
          CURRENT(CONTENDED_WAITERS))

#define WAITER_COLUMNS(COLUMN) \
    WAITING_COLUMNS(COLUMN, WAITER) \
    COLUMN(WAITER_TID,   "tid",   LABEL, RAW_PLAIN) \
    COLUMN(WAITER_NAME,  "name",  TEXT,  RAW_PLAIN) \
    COLUMN(WAITER_STACK, "stack", TEXT,  RAW_PLAIN)

#define WAITER_FIELDS(FIELD) \
    WAITING_FIELDS(FIELD, waiter, WAITER) \
    FIELD(waiter, tid, "TID", UNIT_ID, "The thread's id.", \
          CURRENT(WAITER_TID), .priority = 1) \
    FIELD(waiter, name, "NAME", UNIT_TEXT, "Its name.", \
          CURRENT(WAITER_NAME), .priority = 1) \
    FIELD(waiter, stack, "STACK", UNIT_TEXT, "Where its longest wait was.", \
          CURRENT(WAITER_STACK), .priority = 1)
// clang-format on

// The places of those columns, from the first.
enum { WAITING_COLUMNS(SCHEMA_COLUMN_ID, WAITING) };

DECLARE_TABLE(wait_class, CLASSED_COLUMNS, CLASSED_FIELDS);
DECLARE_TABLE(wait, PLACE_COLUMNS, PLACE_FIELDS);
DECLARE_TABLE(lock, CONTENDED_COLUMNS, CONTENDED_FIELDS);
DECLARE_TABLE(waiter, WAITER_COLUMNS, WAITER_FIELDS);
